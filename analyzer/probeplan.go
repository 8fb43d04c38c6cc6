package analyzer

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/rdmawatch/rdmawatch/analyzer/internal/probeplan"
	"github.com/rdmawatch/rdmawatch/internal/bus"
	"github.com/rdmawatch/rdmawatch/model/control"
	"github.com/rdmawatch/rdmawatch/model/probe"
)

// releaseTimeout covers a few heartbeats at their usual interval.
const releaseTimeout = 20 * time.Second

// planGapPerNode spaces a node's plans by the fleet's size, 30 s at 10,000 nodes.
// As nodes come and go, their neighbours' plans would otherwise change at every heartbeat.
const planGapPerNode = 3 * time.Millisecond

// plansPerSecond leaves the stream room for other news: an agent answers each plan with a batch.
const plansPerSecond = 500

// probePlanner holds what heartbeats say about probes. It is no part of the engine's state: agents repeat it all the time.
type probePlanner struct {
	mutex     sync.Mutex
	directory *probeplan.Directory
	growth    probeplan.Growth
	// version counts the changes of the ports in the directory.
	version  int
	released map[string]bool
	// digests holds that of each node's plan, until the directory changes.
	digests map[string]string
	// sentAt holds when each node was last given new routes.
	sentAt       map[string]time.Time
	pace         *rate.Limiter
	digestBuffer bytes.Buffer
}

func newProbePlanner() *probePlanner {
	return &probePlanner{
		directory: probeplan.NewDirectory(), released: map[string]bool{}, digests: map[string]string{}, sentAt: map[string]time.Time{},
		pace: rate.NewLimiter(plansPerSecond, plansPerSecond),
	}
}

func (p *probePlanner) locked(do func()) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	do()
}

func (p *probePlanner) setOffer(node string, offer probe.Offer) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.released[node] = offer.Released
	changed := p.directory.Set(node, offer.Ports)
	if changed {
		p.version++
		p.growth.Observe(p.directory, time.Now())
		p.digests = map[string]string{}
	}
}

func (p *probePlanner) remove(node string) {
	p.setOffer(node, probe.Offer{})
	p.locked(func() {
		delete(p.released, node)
		delete(p.digests, node)
		delete(p.sentAt, node)
	})
}

// plan returns a node's plan, or nil if it is to keep the one whose digest it has.
func (p *probePlanner) plan(node string, paused bool, has string) *probe.Plan {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if paused {
		plan := &probe.Plan{Paused: true}
		plan.Digest = bus.Digest(plan, &p.digestBuffer)
		if plan.Digest == has {
			return nil
		}
		p.sentAt[node] = time.Time{} // the plan that ends the pause needs no gap
		return plan
	}
	// An agent offers no port until it has a plan, so one without routes must never wait.
	hasPorts := p.directory.Has(node)
	if hasPorts && (p.growth.IsUnderWay(time.Now()) || p.pace.Tokens() < 1) {
		return nil
	}
	gap := time.Duration(len(p.sentAt)) * planGapPerNode
	if has != "" && (p.digests[node] == has || time.Since(p.sentAt[node]) < gap) {
		return nil
	}
	plan := &probe.Plan{Routes: p.directory.Routes(node)}
	plan.Digest = bus.Digest(plan, &p.digestBuffer)
	p.digests[node] = plan.Digest
	if plan.Digest == has {
		return nil
	}
	if hasPorts {
		p.sentAt[node] = time.Now()
		p.pace.Reserve()
	}
	return plan
}

// PauseProbes has the nodes of a host list close their devices for a while or, with 0, probe again.
// It returns those nodes, and the ones among them that have not confirmed a pause in time.
func (s *Service) PauseProbes(ctx context.Context, hosts string, length time.Duration) (nodes, unconfirmed []string, err error) {
	s.locked(func() { nodes = s.engine.AgentsIn(hosts) })
	if len(nodes) == 0 {
		return nil, nil, fmt.Errorf("%w: no node is known among %s", ErrRefused, hosts)
	}
	err = s.publishAndWait(ctx, control.Message{Pause: &control.Pause{Hosts: hosts, For: length}})
	if err != nil || length == 0 {
		return nodes, nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, releaseTimeout)
	defer cancel()
	unconfirmed = slices.Clone(nodes)
	for len(unconfirmed) > 0 && ctx.Err() == nil {
		s.probes.locked(func() {
			unconfirmed = slices.DeleteFunc(unconfirmed, func(node string) bool { return s.probes.released[node] })
		})
		time.Sleep(pollInterval)
	}
	return nodes, unconfirmed, nil
}
