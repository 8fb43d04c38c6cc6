package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/rdmawatch/rdmawatch/agent/internal/spool"
	"github.com/rdmawatch/rdmawatch/internal/clock"
	"github.com/rdmawatch/rdmawatch/model"
)

const (
	// Files are polled, because NFS has no inotify: busy ones often, and all at each search.
	pollInterval   = 100 * time.Millisecond
	searchInterval = time.Second
	busyFor        = time.Minute
	// lingerFor is how long a file is still read after it was rotated or deleted; its writer may not know yet.
	lingerFor = 30 * time.Second
	stalledAt = 30 * time.Second
	// mostReads bounds one file's turn, so that a flood in it does not starve the others.
	mostReads = 8

	// FilesName is the name of the source that reports on all files together.
	FilesName    = "logs"
	filePrefix   = "file "
	targetPrefix = "target "
)

// Owner is the user whose rights a file is opened with.
type Owner struct {
	UID, GID int
	Groups   []int
}

// Target is a glob or, with Job set, the path of a job's output.
type Target struct {
	Path    string
	Trusted bool
	Job     string
	Owner   *Owner
}

// SourceName returns the name under which the target's state is reported.
func (t Target) SourceName() string { return "log " + t.Path }

// Files follows log files through rotation, truncation and deletion.
type Files struct {
	// Targets is asked again and again, since jobs come and go.
	Targets func() []Target
	Proc    Proc
	// Started is when the process started. A file created since then is new, however late the first search.
	Started time.Time
	// IsOwnKernelLine, if set, picks the lines of a syslog file that kmsg has given already.
	IsOwnKernelLine func(host string) bool

	sink      Sink
	bootID    string
	followers []*follower
	// saved holds the stored cursors that no follower has taken yet.
	saved map[string]fileCursor
	// begun lists the globs that have been searched at least once, ever.
	begun   map[string]bool
	pending spool.Cursors
	savedAt time.Time
}

// Run follows until ctx ends, and then reads what is left.
func (t *Files) Run(ctx context.Context, sink Sink) {
	t.load(sink)
	defer func() {
		for _, f := range t.followers {
			f.close()
		}
	}()
	for searchedAt := (time.Time{}); ; {
		stopping := ctx.Err() != nil
		// A dead NFS server blocks any call for good.
		watchdog := time.AfterFunc(stalledAt, func() {
			sink.Report(ctx, failure(FilesName, errors.New("a file system does not answer, or the spool is full")))
		})
		searching := stopping || time.Since(searchedAt) >= searchInterval
		if searching {
			t.search(ctx)
			searchedAt = time.Now()
		}
		wait, err := t.poll(ctx, searching, stopping)
		if watchdog.Stop(); err != nil || t.save(ctx, stopping) != nil || stopping {
			return
		}
		sink.Report(ctx, model.Source{Name: FilesName, State: model.SourceOK})
		clock.Sleep(ctx, wait)
	}
}

func (t *Files) load(sink Sink) {
	t.sink, t.bootID = sink, t.Proc.BootID()
	t.saved, t.begun, t.pending = map[string]fileCursor{}, map[string]bool{}, spool.Cursors{}
	cursors := sink.Cursors()
	for key := range cursors {
		if cursor, ok := loadCursor[fileCursor](cursors, key); ok && strings.HasPrefix(key, filePrefix) {
			t.saved[key] = cursor
		} else if glob, ok := strings.CutPrefix(key, targetPrefix); ok {
			t.begun[glob] = true
		}
	}
}

// save stores at once which files are followed, and mere progress only now and then.
func (t *Files) save(ctx context.Context, now bool) error {
	if len(t.pending) == 0 && !now && time.Since(t.savedAt) < cursorInterval {
		return nil
	}
	for _, f := range t.followers {
		if f.unsaved {
			maps.Copy(t.pending, cursorOf(f.key, f.fileCursor))
			f.unsaved = false
		}
	}
	pending := t.pending
	if t.pending, t.savedAt = (spool.Cursors{}), time.Now(); len(pending) == 0 {
		return nil
	}
	return t.sink.Emit(ctx, nil, pending)
}

// poll reads what is new, and returns how long to wait before the next round.
func (t *Files) poll(ctx context.Context, all, stopping bool) (time.Duration, error) {
	wait := searchInterval
	for i := 0; i < len(t.followers); i++ { //nolint:intrange // a truncation adds a follower
		f := t.followers[i]
		busy := time.Since(f.grewAt) < busyFor
		if f.file == nil || !busy && !all {
			continue
		}
		more, err := t.read(ctx, f, stopping)
		if err != nil {
			return 0, err
		}
		if more {
			wait = 0
		} else if busy {
			wait = min(wait, pollInterval)
		}
	}
	t.followers = slices.DeleteFunc(t.followers, func(f *follower) bool {
		drained := f.file == nil || f.Offset >= f.settled
		if drained && !f.goneSince.IsZero() && time.Since(f.goneSince) > lingerFor && time.Since(f.grewAt) > lingerFor {
			f.close()
			t.pending[f.key] = nil
			return true
		}
		if drained && f.goneSince.IsZero() && time.Since(f.grewAt) > 10*busyFor {
			f.close()
		}
		return false
	})
	return wait, nil
}

// read reports whether the file has more. It fails only if the sink does.
func (t *Files) read(ctx context.Context, f *follower, stopping bool) (more bool, err error) {
	info, err := f.file.Stat()
	if err != nil { // on NFS, a file that another node deleted
		f.close()
		return false, nil
	}
	limit := min(f.settled, info.Size())
	if info.Size() != f.settled || !info.ModTime().Equal(f.modified) {
		f.settled, f.modified, f.grewAt = info.Size(), info.ModTime(), time.Now()
	} else if f.Offset >= limit {
		return false, nil
	}
	if !f.intactIn(f.file) {
		t.restart(f)
	}
	if stopping || info.Size()-f.Offset > readBytes {
		limit = info.Size()
	}
	// A job that is killed may never end its last line.
	final := time.Since(f.grewAt) > busyFor || !f.goneSince.IsZero() && time.Since(f.grewAt) > lingerFor/10
	for range mostReads {
		events, progressed, err := f.next(t.sink.Matcher(), t.bootID, limit, final)
		if err != nil {
			t.sink.Report(ctx, failure(f.target.SourceName(), err))
			f.close()
		}
		if !progressed {
			return false, nil
		}
		events = slices.DeleteFunc(events, func(e model.Event) bool {
			return e.Log.Kernel && e.Log.Host != "" && t.IsOwnKernelLine != nil && t.IsOwnKernelLine(e.Log.Host)
		})
		if len(events) > 0 {
			// With what is pending, or a crash now could leave two cursors for one file.
			maps.Copy(t.pending, cursorOf(f.key, f.fileCursor))
			if err := t.sink.Emit(ctx, events, t.pending); err != nil {
				return false, err
			}
			t.pending, f.unsaved = spool.Cursors{}, false
		}
	}
	return true, nil
}

// restart reads a truncated file from its beginning. If it was copied first, the copy has the lines that we missed.
func (t *Files) restart(f *follower) {
	t.findElsewhere(f.fileCursor, f.target)
	f.From, f.Lines = 0, 0
	f.moveTo(0)
}

func (t *Files) add(file *os.File, info fs.FileInfo, path string, target Target, cursor fileCursor) *follower {
	f := &follower{fileCursor: cursor, target: target, id: identify(info), file: file, modified: info.ModTime(), grewAt: time.Now()}
	f.Path, f.Target, f.Inode = path, target.Path, f.id.inode
	f.key = fmt.Sprintf("%s%d %s", filePrefix, f.Inode, path)
	f.moveTo(min(f.Offset, info.Size()))
	t.followers = append(t.followers, f)
	maps.Copy(t.pending, cursorOf(f.key, f.fileCursor))
	return f
}
