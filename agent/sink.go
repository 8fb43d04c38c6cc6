package agent

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rdmawatch/rdmawatch/agent/internal/source"
	"github.com/rdmawatch/rdmawatch/agent/internal/spool"
	"github.com/rdmawatch/rdmawatch/internal/clock"
	"github.com/rdmawatch/rdmawatch/internal/plain"
	"github.com/rdmawatch/rdmawatch/model"
	"github.com/rdmawatch/rdmawatch/rules"
)

// sink takes what the sources find.
type sink struct {
	spool   *spool.Spool
	logger  *slog.Logger
	matcher atomic.Pointer[rules.Matcher]
	// stuck holds why the spool takes nothing, while it does not.
	stuck atomic.Pointer[string]

	mutex  sync.Mutex
	states map[string]model.Source
}

func (s *sink) Matcher() *rules.Matcher { return s.matcher.Load() }
func (s *sink) Cursors() spool.Cursors  { return s.spool.Cursors() }

// Emit holds its source back while the spool is full. Files and the journal keep their lines meanwhile.
func (s *sink) Emit(ctx context.Context, events []model.Event, cursors spool.Cursors) error {
	for {
		err := s.spool.Append(events, cursors)
		if err == nil {
			if len(events) > 0 {
				s.stuck.Store(nil)
			}
			return nil
		}
		if s.stuck.Swap(new(err.Error())) == nil {
			s.logger.Error("cannot store events, so reading waits", "reason", err)
		}
		if !clock.Sleep(ctx, 200*time.Millisecond) {
			return err
		}
	}
}

func (s *sink) Report(ctx context.Context, state model.Source) {
	state.Detail = plain.Truncate(plain.Line(state.Detail), 500)
	s.mutex.Lock()
	changed := s.states[state.Name] != state
	s.states[state.Name] = state
	s.mutex.Unlock()
	if !changed || ctx.Err() != nil {
		return
	}
	level, verb := slog.LevelInfo, "watching "
	switch state.State {
	case model.SourceFailed:
		level, verb = slog.LevelWarn, "cannot read "
	case model.SourceAbsent:
		verb = "going without "
	case model.SourceOK:
	}
	if state.Detail == "" && state.State == model.SourceOK && (state.Name == source.FilesName || state.Name == source.CountersName) {
		level = slog.LevelDebug // the globs and the ports have said it
	}
	if state.Detail != "" {
		s.logger.Log(ctx, level, verb+state.Name+": "+state.Detail)
	} else {
		s.logger.Log(ctx, level, verb+state.Name)
	}
	_ = s.Emit(ctx, []model.Event{{Time: time.Now(), Source: &state}}, nil) // it fails only at shutdown
}

func (s *sink) sources() []model.Source {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var states []model.Source
	for _, name := range slices.Sorted(maps.Keys(s.states)) {
		states = append(states, s.states[name])
	}
	return states
}

// settledState waits for a source's first report.
func (s *sink) settledState(ctx context.Context, name string) model.SourceState {
	for {
		s.mutex.Lock()
		state := s.states[name].State
		s.mutex.Unlock()
		if state != "" || ctx.Err() != nil {
			return state
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// waitingSink lets sources take their places at once, but matches nothing
// until the site's rules have had their chance to arrive.
type waitingSink struct {
	*sink
	briefed <-chan struct{}
}

func (s waitingSink) Matcher() *rules.Matcher {
	<-s.briefed
	return s.sink.Matcher()
}
