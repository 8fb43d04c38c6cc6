package store

import (
	"errors"
	"fmt"

	"github.com/dustin/go-humanize"
)

// Badger writes through memory maps, so a full disk would kill the process instead of failing a write.
const (
	// commitRoom leaves space for flushes and a compaction.
	commitRoom = 96 << 20
	// leastRoom is enough to open the store and delete from it.
	leastRoom = 32 << 20
)

var errDiskFull = errors.New("the disk is full")

// Writable returns why Commit would be refused for lack of space, or nil.
func (s *Store) Writable() error { return s.needRoom(commitRoom) }

func (s *Store) needRoom(room uint64) error {
	if freeBytes(s.dir) < room {
		return fmt.Errorf("%w: the store needs %s free in %s", errDiskFull, humanize.IBytes(room), s.dir)
	}
	return nil
}
