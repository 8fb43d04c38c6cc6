package analyzer

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/rdmawatch/rdmawatch/internal/bus"
	"github.com/rdmawatch/rdmawatch/internal/control"
	"github.com/rdmawatch/rdmawatch/internal/plain"
	"github.com/rdmawatch/rdmawatch/internal/probe"
)

const (
	presencePerMessage = 200
	schedulerInterval  = time.Minute
)

// presence holds when each agent was last heard.
type presence struct {
	mutex sync.Mutex
	seen  map[string]sighting
}

type sighting struct {
	at      time.Time
	backlog uint64
	stuck   string
}

func (p *presence) see(node string, backlog uint64, stuck string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.seen[node] = sighting{time.Now(), backlog, stuck}
}

func (p *presence) all() map[string]sighting {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return maps.Clone(p.seen)
}

// brief answers a heartbeat.
func (s *Service) brief(heartbeat bus.Heartbeat) bus.Briefing {
	s.presence.see(heartbeat.Node, heartbeat.Backlog, plain.Truncate(plain.Line(heartbeat.Stuck), 200))
	s.offers.set(heartbeat.Node, heartbeat.Probes)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	briefing := bus.Briefing{Generation: fmt.Sprintf("%s/%d", s.options.Store.ID(), s.engine.Totals().Gaps)}
	if !s.caughtUp {
		return briefing
	}
	if plan := s.planFor(heartbeat.Node); plan.Digest != heartbeat.PlanDigest {
		briefing.Probes = plan
	}
	if catalogue := s.engine.Catalogue(); s.ruledBy != catalogue {
		s.ruledBy, s.ruleSet = catalogue, &bus.RuleSet{Patterns: catalogue.Patterns(), Site: catalogue.SiteFiles()}
		s.ruleSet.Digest = digest(s.ruleSet)
	}
	if heartbeat.RulesDigest != s.ruleSet.Digest {
		briefing.Rules = s.ruleSet
	}
	history := s.engine.History(heartbeat.Node)
	learned := bus.Learned{
		Expected: s.engine.Expectation(heartbeat.Node), Baselines: history.Baselines, Accepted: history.Accepted, SharedFault: history.SharedFault,
	}
	if learned.Digest = digest(learned); learned.Digest != heartbeat.LearnedDigest {
		briefing.Learned = &learned
	}
	return briefing
}

// watchPresence tells the engine, through the stream, which agents have fallen silent or come back.
func (s *Service) watchPresence(ctx context.Context) {
	limit := s.options.SilentAfter
	ticker := time.NewTicker(min(time.Second, limit/4))
	defer ticker.Stop()
	scheduler := schedulerView{ask: s.options.PoweredDown}
	attentiveSince, lastRound := time.Now(), time.Now()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		// A pause of our own is no silence of theirs.
		if time.Since(lastRound) > limit/2+time.Second {
			attentiveSince = time.Now()
		}
		lastRound = time.Now()
		listening := min(time.Since(attentiveSince), s.options.Conn.ConnectedFor())
		for chunk := range slices.Chunk(s.presenceChanges(ctx, listening, &scheduler), presencePerMessage) {
			if err := s.publishAndWait(ctx, control.Message{Presence: chunk}); err != nil {
				break // the next round finds the same changes
			}
			lastRound = time.Now()
		}
	}
}

func (s *Service) presenceChanges(ctx context.Context, listening time.Duration, scheduler *schedulerView) (changes []control.Presence) {
	var known map[string]control.Presence
	s.locked(func() {
		if s.caughtUp {
			known = s.engine.Presence()
		}
	})
	seen, started := s.presence.all(), time.Now()
	for _, node := range slices.Sorted(maps.Keys(known)) {
		now := control.Presence{Node: node, Stuck: seen[node].stuck}
		if started.Sub(seen[node].at) > s.options.SilentAfter {
			if listening < s.options.SilentAfter {
				continue
			}
			s.offers.set(node, probe.Offer{})
			// A node that has just gone may have been powered down since the scheduler was last asked.
			askedSince := started.Add(-schedulerInterval)
			if !known[node].Silent {
				askedSince = started
			}
			now.Silent, now.PoweredDown = true, scheduler.isDown(ctx, node, askedSince, s)
		}
		if now != known[node] {
			changes = append(changes, now)
		}
	}
	return changes
}

// schedulerView asks the scheduler only while some node is silent, to spare its controller.
type schedulerView struct {
	ask     func(context.Context) (map[string]bool, error)
	down    map[string]bool
	askedAt time.Time
}

func (v *schedulerView) isDown(ctx context.Context, node string, askedSince time.Time, s *Service) bool {
	if v.ask != nil && v.askedAt.Before(askedSince) {
		down, err := v.ask(ctx)
		if v.askedAt = time.Now(); err == nil {
			v.down = down
		} else {
			s.options.Logger.Warn("cannot ask the scheduler which nodes are down", "reason", err)
		}
	}
	return v.down[node]
}
