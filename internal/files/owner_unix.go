//go:build unix

package files

import (
	"errors"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

// handOver gives a file that root has just made to the owner of its directory, unless all may write there.
func handOver(file *os.File) error {
	if os.Geteuid() != 0 {
		return nil
	}
	dir, err := os.Stat(filepath.Dir(file.Name()))
	if err != nil {
		return err
	}
	made, err := file.Stat()
	if err != nil {
		return err
	}
	owner := dir.Sys().(*syscall.Stat_t)
	if owner.Uid == made.Sys().(*syscall.Stat_t).Uid || dir.Mode().Perm()&0o002 != 0 {
		return nil
	}
	return file.Chown(int(owner.Uid), int(owner.Gid))
}

// ownLike gives a new file the owner and group of another.
func ownLike(file *os.File, other fs.FileInfo) error {
	owner := other.Sys().(*syscall.Stat_t)
	err := file.Chown(int(owner.Uid), int(owner.Gid))
	// A user's own file stays readable to them, whatever its group.
	if int(owner.Uid) == os.Geteuid() && owner.Uid != 0 {
		return nil
	}
	return err
}

// Mine reports whether a path belongs to this process's user.
func Mine(path string) bool {
	info, err := os.Stat(path)
	return err == nil && int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid()
}

// handOverTree is handOver for all that root has below a directory. No link leads it outside.
func handOverTree(dir string) error {
	top, err := os.Stat(dir)
	if err != nil || os.Geteuid() != 0 || top.Sys().(*syscall.Stat_t).Uid == 0 || top.Mode().Perm()&0o002 != 0 {
		return nil
	}
	owner := top.Sys().(*syscall.Stat_t)
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return fs.WalkDir(root.FS(), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() && !entry.Type().IsRegular() {
			return err
		}
		file, err := root.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if err != nil {
			return err
		}
		defer file.Close()
		info, err := file.Stat()
		if err != nil {
			return err
		}
		if stat := info.Sys().(*syscall.Stat_t); stat.Uid != 0 || !info.IsDir() && stat.Nlink > 1 {
			return nil
		}
		return file.Chown(int(owner.Uid), int(owner.Gid))
	})
}

// MakePrivateDir creates a directory if there is none. One that root creates belongs to its
// parent's owner or, if that is root too, to the account, where there is one of that name.
func MakePrivateDir(path, account string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := os.Mkdir(path, 0o700); errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil || os.Geteuid() != 0 {
		return err
	}
	dir, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return err
	}
	defer dir.Close()
	if found, err := user.Lookup(account); err == nil {
		uid, _ := strconv.Atoi(found.Uid)
		gid, _ := strconv.Atoi(found.Gid)
		if parent, err := os.Stat(filepath.Dir(path)); err == nil && parent.Sys().(*syscall.Stat_t).Uid == 0 {
			return dir.Chown(uid, gid)
		}
	}
	return handOver(dir)
}
