// Package analyzer turns the agents' events into incidents. Its Service feeds
// the engine from the stream and keeps the result in the store; Snapshot and
// Replay run the same engine with neither.
package analyzer

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine"
	"github.com/rdmawatch/rdmawatch/internal/bus"
	"github.com/rdmawatch/rdmawatch/internal/clock"
	"github.com/rdmawatch/rdmawatch/internal/control"
	"github.com/rdmawatch/rdmawatch/internal/notify"
	"github.com/rdmawatch/rdmawatch/internal/probe"
	"github.com/rdmawatch/rdmawatch/rules"
	"github.com/rdmawatch/rdmawatch/store"
)

const garbageInterval = 10 * time.Minute

// Options is what a Service needs.
type Options struct {
	Store    *store.Store
	Conn     *bus.Conn
	Settings control.Settings
	Senders  []*notify.Sender
	// SilentAfter is how long an agent may go without a heartbeat.
	SilentAfter time.Duration
	// PoweredDown returns the nodes that the scheduler has down or off. It may be nil.
	PoweredDown func(context.Context) (map[string]bool, error)
	Logger      *slog.Logger
}

// Service is the live analyzer. Its methods are safe for concurrent use.
type Service struct {
	options  Options
	presence presence
	offers   offers
	// suspects holds the pairs that wait for a test.
	suspects chan [2]string

	// mutex guards the rest. Whenever it is free, the engine holds what the store holds.
	mutex      sync.Mutex
	engine     *engine.Engine
	checkpoint store.Checkpoint
	// wanted is what the settings should be; the engine learns of it through the stream.
	wanted   control.Settings
	ruleSet  *bus.RuleSet
	ruledBy  *rules.Catalogue
	caughtUp bool
	lag      uint64
	// suspected holds when each pair was last put among the suspects.
	suspected map[[2]string]time.Time
	// committed is closed, and replaced, at each commit.
	committed chan struct{}
}

// New loads the stored state.
func New(options Options) (*Service, error) {
	s := &Service{options: options, wanted: options.Settings, committed: make(chan struct{})}
	s.presence.seen = map[string]sighting{}
	s.offers.directory, s.offers.released = probe.NewDirectory(), map[string]bool{}
	s.suspects, s.suspected = make(chan [2]string, mostSuspects), map[[2]string]time.Time{}
	return s, s.reload()
}

func (s *Service) reload() error {
	catalogue, err := rules.New(nil)
	if err != nil {
		return err
	}
	checkpoint, state, err := s.options.Store.Load()
	if err != nil {
		return fmt.Errorf("load the store: %w", err)
	}
	restored := engine.New(catalogue)
	if err := restored.Restore(state); err != nil {
		return fmt.Errorf("load the store: %w", err)
	}
	s.engine, s.checkpoint = restored, checkpoint
	return nil
}

// Run works until ctx ends. While NATS is away or the disk is full, it waits and tries again.
func (s *Service) Run(ctx context.Context) error {
	stop, err := s.options.Conn.ServeHeartbeats(s.brief)
	if err != nil {
		return err
	}
	var group sync.WaitGroup
	group.Go(func() { s.watchPresence(ctx) })
	group.Go(func() { s.testSuspects(ctx) })
	group.Go(func() { s.collectGarbage(ctx) })
	for _, sender := range s.options.Senders {
		group.Go(func() { sender.Run(ctx, outbox{s}) })
	}
	complaint := ""
	for ctx.Err() == nil {
		err := s.follow(ctx)
		s.locked(func() { s.caughtUp = false })
		if ctx.Err() == nil && err.Error() != complaint && s.options.Conn.ConnectedFor() > 0 {
			complaint = err.Error()
			s.options.Logger.Warn("the analyzer has paused, and will try again", "reason", err)
		}
		clock.Sleep(ctx, 250*time.Millisecond)
	}
	group.Wait()
	_ = stop() // it fails only if the connection is closed already
	return nil
}

func (s *Service) locked(do func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	do()
}

// SetSettings changes the rules and expectations, for the analyzer and its agents.
func (s *Service) SetSettings(settings control.Settings) { s.locked(func() { s.wanted = settings }) }

func (s *Service) collectGarbage(ctx context.Context) {
	for clock.Sleep(ctx, garbageInterval) {
		if err := s.options.Store.CollectGarbage(); err != nil {
			s.options.Logger.Warn("the store's garbage collection failed", "reason", err)
		}
	}
}
