package source

import (
	"context"
	"time"

	"github.com/rdmawatch/rdmawatch/agent/internal/spool"
	"github.com/rdmawatch/rdmawatch/internal/clock"
	"github.com/rdmawatch/rdmawatch/model"
)

// outlet is the way from kmsg or the journal to the sink. It folds repeats, keeps
// the pace, and stores a cursor without events only now and then.
type outlet struct {
	sink     Sink
	folder   folder
	unsaved  spool.Cursors
	storedAt time.Time
}

func newOutlet(sink Sink) *outlet { return &outlet{sink: sink, folder: folder{pace: &pace{}}} }

func (o *outlet) emit(ctx context.Context, events []model.Event, cursors spool.Cursors) error {
	events, o.unsaved = o.folder.fold(events, o.sink.RoleOf, time.Now()), cursors
	if len(events) == 0 && (o.folder.holds() || time.Since(o.storedAt) < cursorInterval) {
		return nil
	}
	err := o.store(ctx, events)
	if rest := o.folder.pace.rest(len(events)); rest > 0 {
		clock.Sleep(ctx, rest)
	}
	return err
}

func (o *outlet) store(ctx context.Context, events []model.Event) error {
	cursors := o.unsaved
	o.unsaved, o.storedAt = nil, time.Now()
	return o.sink.Emit(ctx, events, cursors)
}

// flush stores all that is held back.
func (o *outlet) flush(ctx context.Context) error {
	if o.unsaved == nil {
		return nil
	}
	return o.store(ctx, o.folder.release())
}

// gather hands on what arrives in runs that end at a short pause, so that a
// message of several lines is seen whole. It ends when input is closed.
func gather[T any](ctx context.Context, input <-chan T, out *outlet, handle func([]T) error) error {
	for {
		var due <-chan time.Time
		if out.folder.holds() && len(input) == 0 {
			due = time.After(time.Until(out.folder.dueAt()))
		}
		var err error
		select {
		case first, open := <-input:
			if !open {
				return out.flush(ctx)
			}
			err = handle(runFrom(first, input))
		case <-due:
			err = out.flush(ctx)
		}
		if err != nil {
			return err
		}
	}
}

func runFrom[T any](first T, input <-chan T) []T {
	const pause, longest, most = 20 * time.Millisecond, 100 * time.Millisecond, 500
	run, started, timer := []T{first}, time.Now(), time.NewTimer(pause)
	defer timer.Stop()
	for len(run) < most && time.Since(started) < longest {
		select {
		case item, open := <-input:
			if !open {
				return run
			}
			run = append(run, item)
			timer.Reset(pause)
		case <-timer.C:
			return run
		}
	}
	return run
}
