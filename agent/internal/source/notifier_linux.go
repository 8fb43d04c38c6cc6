package source

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rdmawatch/rdmawatch/internal/clock"
)

// mostWatches leaves most of the limit, which all of root's programs share, to the others.
const mostWatches = 2048

// notifier hastens the look at a file that was written on this node. Nothing depends
// on it: what it misses, the next search finds. A nil one tells of nothing.
type notifier struct {
	fd     int
	file   *os.File
	buffer []byte
	toldAt time.Time
	files  int
}

func newNotifier() *notifier {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil
	}
	return &notifier{fd: fd, file: os.NewFile(uintptr(fd), "inotify"), buffer: make([]byte, 32<<10)}
}

func (n *notifier) add(path string, mask uint32) int {
	if n == nil {
		return 0
	}
	watch, _ := unix.InotifyAddWatch(n.fd, path, mask)
	return max(watch, 0)
}

// watchFile returns 0 if it cannot.
func (n *notifier) watchFile(file *os.File) (watch int) {
	if n != nil && n.files < mostWatches {
		if watch = n.watchPath(fmt.Sprintf("/proc/self/fd/%d", file.Fd())); watch != 0 {
			n.files++
		}
	}
	return watch
}

// crowded reports whether idle files should give up their watches.
func (n *notifier) crowded() bool { return n != nil && n.files > mostWatches/2 }

func (n *notifier) watchPath(path string) int { return n.add(path, unix.IN_MODIFY) }

func (n *notifier) watchDirectory(path string) {
	n.add(path, unix.IN_CREATE|unix.IN_MOVED_TO|unix.IN_ONLYDIR)
}

func (n *notifier) unwatch(watch int) {
	if n != nil && watch != 0 {
		n.files--
		_, _ = unix.InotifyRmWatch(n.fd, uint32(watch)) // a deleted file's has gone already
	}
}

func (n *notifier) close() {
	if n != nil {
		_ = n.file.Close() // it was only read
	}
}

// wait returns when there are notices, after longest, or when ctx ends.
func (n *notifier) wait(ctx context.Context, longest time.Duration) (news notices) {
	if n == nil {
		clock.Sleep(ctx, longest)
		return news
	}
	// A job that writes without pause must not wake us for each line.
	until := time.Now().Add(longest)
	time.Sleep(min(longest, settleTime/2-time.Since(n.toldAt)))
	size, _ := unix.Read(n.fd, n.buffer)
	if size <= 0 {
		_ = n.file.SetReadDeadline(until)
		defer context.AfterFunc(ctx, func() { _ = n.file.SetReadDeadline(time.Now()) })()
		size, _ = n.file.Read(n.buffer)
	}
	if size > 0 {
		n.toldAt, news.written = time.Now(), map[int]bool{}
	}
	for data := n.buffer[:size]; len(data) >= unix.SizeofInotifyEvent; {
		watch, end := int32(binary.NativeEndian.Uint32(data)), unix.SizeofInotifyEvent+binary.NativeEndian.Uint32(data[12:])
		if name := bytes.TrimRight(data[unix.SizeofInotifyEvent:end], "\x00"); len(name) > 0 {
			news.created = append(news.created, string(name))
		} else {
			news.written[int(watch)] = true
		}
		data = data[end:]
	}
	return news
}
