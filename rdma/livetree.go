package rdma

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/rdmawatch/rdmawatch/rdma/internal/decode"
)

const (
	// readPatience is how long a pass waits for one file before it goes on without.
	readPatience = 250 * time.Millisecond
	// stallAfter is when a file that has not answered is reported.
	stallAfter = 5 * time.Second
	// mostStalled bounds the reads left waiting on one device. On mlx5 each is a
	// firmware command, and hung firmware must not collect one for every file.
	mostStalled  = 3
	maxFileBytes = 32 << 10
)

// liveTree reads one device's files so that one that hangs or fails costs only
// its own value. It is not safe for concurrent use.
type liveTree struct {
	root    string
	waiting map[string]pendingRead
	// lastGood stands in for files that stop answering, so that a fault does
	// not seem to clear when it merely cannot be seen. It is nil for counters.
	lastGood map[string]string
	failed   map[string]error
}

type pendingRead struct {
	since time.Time
	done  chan readResult
}

type readResult struct {
	text string
	err  error
}

func newLiveTree(root string, remember bool) *liveTree {
	t := &liveTree{root: root, waiting: map[string]pendingRead{}, failed: map[string]error{}}
	if remember {
		t.lastGood = map[string]string{}
	}
	return t
}

func (t *liveTree) read(name string) string {
	result, answered := t.readWithPatience(name)
	if !answered {
		return t.lastGood[name]
	}
	delete(t.failed, name)
	switch {
	case result.err == nil && result.text != "":
		if t.lastGood != nil {
			t.lastGood[name] = result.text
		}
		return result.text
	// EINVAL is how sysfs says that a value does not apply just now.
	case errors.Is(result.err, syscall.EINVAL), errors.Is(result.err, fs.ErrNotExist) && !isEssential(name):
		delete(t.lastGood, name)
	case result.err != nil && isEssential(name) && (t.lastGood[name] != "" || !errors.Is(result.err, fs.ErrNotExist)):
		t.failed[name] = result.err
	}
	return t.lastGood[name]
}

func isEssential(name string) bool {
	return slices.Contains([]string{"state", "phys_state", "rate", "link_layer"}, path.Base(name))
}

func (t *liveTree) readWithPatience(name string) (result readResult, answered bool) {
	t.collect(name)
	if pending, ok := t.waiting[name]; ok {
		select {
		case result = <-pending.done:
			delete(t.waiting, name)
			return result, true
		default:
			return result, false
		}
	}
	if len(t.waiting) >= mostStalled {
		return result, false
	}
	done := make(chan readResult, 1)
	go func() { done <- readSmallFile(filepath.Join(t.root, name)) }()
	patience := time.NewTimer(readPatience)
	defer patience.Stop()
	select {
	case result = <-done:
		return result, true
	case <-patience.C:
		t.waiting[name] = pendingRead{time.Now(), done}
		return result, false
	}
}

// collect frees the places of reads, other than of one file, that have come back.
func (t *liveTree) collect(except string) {
	for name, pending := range t.waiting {
		if name != except && len(pending.done) > 0 {
			if result := <-pending.done; result.err == nil && t.lastGood != nil {
				t.lastGood[name] = result.text
			}
			delete(t.waiting, name)
		}
	}
}

func readSmallFile(name string) readResult {
	file, err := os.Open(name)
	if err != nil {
		return readResult{err: err}
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileBytes))
	return readResult{strings.TrimSpace(string(data)), err}
}

func (t *liveTree) list(dir string) []string {
	entries, _ := os.ReadDir(filepath.Join(t.root, dir))
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names
}

func (t *liveTree) pci(device string) string {
	target, _ := filepath.EvalSymlinks(filepath.Join(t.root, deviceDir(device), "device"))
	return decode.PCI(filepath.Base(target))
}

// problems lists the files that fail, or that have not answered for so long.
func (t *liveTree) problems(stalledFor time.Duration) []error {
	t.collect("")
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(t.failed)) {
		problems = append(problems, t.failed[name])
	}
	for _, name := range slices.Sorted(maps.Keys(t.waiting)) {
		if time.Since(t.waiting[name].since) >= stalledFor {
			problems = append(problems, fmt.Errorf("%s does not answer", filepath.Join(t.root, name)))
		}
	}
	return problems
}
