package files

import (
	"io/fs"
	"os"
)

// Stamp notices, without reading them, that files have been written, replaced, created or removed.
type Stamp struct{ seen []fs.FileInfo }

// Changed reports whether any of the files differs from what the last call saw. The first call reports true.
func (s *Stamp) Changed(paths ...string) bool {
	changed := len(s.seen) != len(paths)
	if changed {
		s.seen = make([]fs.FileInfo, len(paths))
	}
	for i, path := range paths {
		now, _ := os.Stat(path) // nil stands for a file that is not there
		before := s.seen[i]
		if now == nil || before == nil {
			changed = changed || (now == nil) != (before == nil)
		} else if !os.SameFile(now, before) || !now.ModTime().Equal(before.ModTime()) || now.Size() != before.Size() {
			changed = true
		}
		s.seen[i] = now
	}
	return changed
}
