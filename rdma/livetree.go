package rdma

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync/atomic"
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
	// routine lists the files that this pass has read and the next will too, and ahead holds those read in advance.
	routine []string
	ahead   map[string]readResult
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
	t := &liveTree{root: root, waiting: map[string]pendingRead{}, failed: map[string]error{}, ahead: map[string]readResult{}}
	if remember {
		t.lastGood = map[string]string{}
	}
	return t
}

func (t *liveTree) read(name string) string {
	t.routine = append(t.routine, name)
	result, answered := t.ahead[name]
	if !answered {
		result, answered = t.readWithPatience(name)
	}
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

// beginPass reads the last pass's routine in advance, on one goroutine. One for each file would cost more than the reads.
func (t *liveTree) beginPass() {
	clear(t.ahead)
	names := t.routine
	if t.routine = make([]string, 0, len(names)); len(names) == 0 || len(t.waiting) > 0 {
		return
	}
	results, finished, abandoned := make(chan readResult, len(names)), make(chan struct{}), new(atomic.Bool)
	go func() {
		defer close(finished)
		for i := 0; i < len(names) && !abandoned.Load(); i++ {
			results <- readSmallFile(t.root + "/" + names[i])
		}
	}()
	patience := time.NewTicker(readPatience)
	defer patience.Stop()
	for taken := 0; taken < len(names); {
		select {
		case <-finished:
		case <-patience.C:
		}
		if len(results) == 0 {
			abandoned.Store(true)
			t.waiting[names[taken]] = pendingRead{time.Now(), results}
			return
		}
		for ; len(results) > 0; taken++ {
			t.ahead[names[taken]] = <-results
		}
	}
}

// seldom keeps what read reads out of the routine.
func (t *liveTree) seldom(read func()) {
	routine := len(t.routine)
	read()
	t.routine = t.routine[:routine]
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
