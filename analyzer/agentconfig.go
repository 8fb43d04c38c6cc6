package analyzer

import (
	"bytes"
	"context"
	"sync"
	"time"

	"github.com/rdmawatch/rdmawatch/internal/bus"
	"github.com/rdmawatch/rdmawatch/internal/clock"
	"github.com/rdmawatch/rdmawatch/rules"
)

// heartbeatBatchInterval gathers heartbeats, which come by the thousand.
const heartbeatBatchInterval = 10 * time.Millisecond

// briefer takes the agents' heartbeats, and answers those that show an agent to be out of date.
type briefer struct {
	service    *Service
	heartbeats *heartbeatQueue
	// ruleSet is ruleSetSource as agents get it.
	ruleSet       *bus.RuleSet
	ruleSetSource *rules.Catalogue
	digestBuffer  bytes.Buffer
}

func newBriefer(s *Service) *briefer { return &briefer{service: s, heartbeats: newHeartbeatQueue()} }

// heartbeatQueue holds each node's latest heartbeat until it is answered.
type heartbeatQueue struct {
	mutex   sync.Mutex
	waiting map[string]*configRequest
	arrived chan struct{}
}

// configRequest is a heartbeat, and what the engine has for its node.
type configRequest struct {
	heartbeat    bus.Heartbeat
	generation   string
	probesPaused bool
	learned      bus.Learned
}

func newHeartbeatQueue() *heartbeatQueue {
	return &heartbeatQueue{waiting: map[string]*configRequest{}, arrived: make(chan struct{}, 1)}
}

func (q *heartbeatQueue) add(heartbeat bus.Heartbeat) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.waiting[heartbeat.Node] = &configRequest{heartbeat: heartbeat}
	select {
	case q.arrived <- struct{}{}:
	default:
	}
}

func (q *heartbeatQueue) takeAll() map[string]*configRequest {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	waiting := q.waiting
	q.waiting = map[string]*configRequest{}
	return waiting
}

// handleHeartbeat never waits for the engine, or a busy analyzer would take the whole fleet for silent.
func (b *briefer) handleHeartbeat(heartbeat bus.Heartbeat) {
	b.service.agents.recordHeartbeat(heartbeat, b.service.options.SilentAfter)
	b.service.probes.setOffer(heartbeat.Node, heartbeat.Probes)
	b.heartbeats.add(heartbeat)
}

// answerHeartbeats sends a config to each agent whose heartbeat is out of date. It locks the engine once for all that wait.
func (b *briefer) answerHeartbeats(ctx context.Context, send func(node string, config bus.AgentConfig)) {
	for clock.Sleep(ctx, heartbeatBatchInterval) {
		select {
		case <-ctx.Done():
			return
		case <-b.heartbeats.arrived:
		}
		requests := b.heartbeats.takeAll()
		ruleSet, active := b.lookUpConfigs(requests)
		if !active {
			continue // a standby only listens, so that it knows the fleet when it takes over
		}
		for node, request := range requests {
			config := b.agentConfig(request, ruleSet)
			if config != (bus.AgentConfig{Generation: request.heartbeat.Generation}) {
				send(node, config)
			}
		}
	}
}

// lookUpConfigs fills in what the engine has for each node. The rule set is nil while that may be out of date.
func (b *briefer) lookUpConfigs(requests map[string]*configRequest) (ruleSet *bus.RuleSet, active bool) {
	s := b.service
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !s.holdsLease() {
		return nil, false
	}
	now := time.Now()
	for node, request := range requests {
		history := s.engine.History(node)
		request.generation = s.engine.Generation(node)
		request.probesPaused = s.engine.ProbesPaused(node, now)
		request.learned = bus.Learned{Expected: s.engine.Expectation(node), Baselines: history.Baselines, Accepted: history.Accepted, SharedFault: history.SharedFault}
		request.learned.Faults = faultsOf(s.engine.OpenIncidents(node), s.engine.Catalogue())
		request.learned.Repairs = s.engine.Repairs(node)
		request.learned.PassedAt = s.engine.PassedAt(node)
		if len(request.learned.Faults) > 0 || request.learned.SharedFault {
			request.learned.Renewed = now.UTC().Truncate(bus.RenewalInterval)
		}
	}
	if !s.caughtUp || s.settingsChanged() {
		return nil, true
	}
	if catalogue := s.engine.Catalogue(); b.ruleSetSource != catalogue {
		b.ruleSetSource = catalogue
		b.ruleSet = bus.NewRuleSet(catalogue.Patterns(), catalogue.SiteFiles())
	}
	return b.ruleSet, true
}

// agentConfig leaves out what the agent has.
func (b *briefer) agentConfig(request *configRequest, ruleSet *bus.RuleSet) bus.AgentConfig {
	config := bus.AgentConfig{Generation: request.generation}
	if ruleSet == nil {
		return config
	}
	has := request.heartbeat
	if ruleSet.Digest != has.RulesDigest {
		config.Rules = ruleSet
	}
	config.Probes = b.service.probes.plan(has.Node, request.probesPaused, has.PlanDigest)
	request.learned.Digest = bus.Digest(&request.learned, &b.digestBuffer)
	if request.learned.Digest != has.LearnedDigest {
		config.Learned = &request.learned
	}
	return config
}
