//go:build !linux

package source

import (
	"context"
	"io/fs"
	"os"
	"os/exec"
	"time"

	"github.com/rdmawatch/rdmawatch/internal/clock"
)

func dieWithParent(*exec.Cmd) {}

// identify finds no inode here. Files are then known by their paths.
func identify(fs.FileInfo) fileID { return fileID{} }

func isLocal(*os.File) bool { return true }

func (*Owner) as(open func() (*os.File, error)) (*os.File, error) { return open() }

func openRegular(path string, _ Target) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, errNotRegular
	}
	return os.Open(path)
}

func createdAt(*os.File) time.Time { return time.Time{} }

func dataFrom(_ *os.File, offset int64) int64 { return offset }

// notifier tells of nothing here, so files are polled.
type notifier struct{}

func newNotifier() *notifier             { return nil }
func (*notifier) watchFile(*os.File) int { return 0 }
func (*notifier) watchPath(string) int   { return 0 }
func (*notifier) watchDirectory(string)  {}
func (*notifier) crowded() bool          { return false }
func (*notifier) unwatch(int)            {}
func (*notifier) close()                 {}

func (*notifier) wait(ctx context.Context, longest time.Duration) notices {
	clock.Sleep(ctx, longest)
	return notices{}
}
