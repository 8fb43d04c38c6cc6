package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// Lock creates a directory and claims it for one process, which is called owner in the error.
// When root unlocks another user's directory, all that it has put there goes to that user.
func Lock(dir, owner string) (unlock func() error, err error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, fmt.Errorf("data directory: %w; choose another with --data-dir", err)
	}
	lock, err := newLock(filepath.Join(dir, "lock"))
	locked := false
	if err == nil {
		locked, err = lock.TryLock()
	}
	if err != nil {
		return nil, fmt.Errorf("data directory: %w; choose another with --data-dir", err)
	}
	if !locked {
		return nil, fmt.Errorf("another %s is already using %s; stop it, or choose another --data-dir", owner, dir)
	}
	return func() error { return errors.Join(handOverTree(dir), lock.Unlock()) }, nil
}

// Await takes the lock at a path, and waits while another process has it.
func Await(path string) (unlock func() error, err error) {
	lock, err := newLock(path)
	if err != nil {
		return nil, err
	}
	return lock.Unlock, lock.Lock()
}

// newLock creates the file itself, so that it gets the right owner and no symbolic link can place it elsewhere.
func newLock(path string) (*flock.Flock, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		err = errors.Join(handOver(file), file.Close())
	} else if errors.Is(err, fs.ErrExist) {
		err = nil
	}
	return flock.New(path, flock.SetFlag(os.O_RDWR)), err
}
