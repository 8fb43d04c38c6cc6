//go:build !linux

package source

import (
	"io/fs"
	"os"
	"os/exec"
	"time"
)

func dieWithParent(*exec.Cmd) {}

// identify finds no inode here. Files are then known by their paths.
func identify(fs.FileInfo) fileID { return fileID{} }

func isLocal(*os.File) bool { return true }

func (*Owner) as(open func() (*os.File, error)) (*os.File, error) { return open() }

func openRegular(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, errNotRegular
	}
	return os.Open(path)
}

func createdAt(*os.File) time.Time { return time.Time{} }
