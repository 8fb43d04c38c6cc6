// Package prober probes the routes that the analyzer plans, answers other
// agents' probes and runs tests on demand. Its verbs calls are a verbsworker's.
package prober

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/rdmawatch/rdmawatch/agent/internal/spool"
	"github.com/rdmawatch/rdmawatch/agent/internal/verbsworker"
	"github.com/rdmawatch/rdmawatch/internal/clock"
	"github.com/rdmawatch/rdmawatch/model"
	"github.com/rdmawatch/rdmawatch/model/probe"
	"github.com/rdmawatch/rdmawatch/rdma/verbs"
)

// Name is the source's.
const Name = model.ProbesSource

// Ports is the agent's source of port readings. Its methods are safe for concurrent use.
type Ports interface {
	// Latest returns the last reading, and Baselines the ports that the analyzer remembers.
	Latest() []model.Port
	Baselines() []model.Baseline
	// SetWatched names the devices whose events are passed to Notify.
	SetWatched(devices []string)
	Notify(verbs.Event)
	// CounterTotals returns how much a port's counters had risen at their last reading. RefreshCounters reads them now.
	CounterTotals(device string, number int) map[string]uint64
	RefreshCounters(device string, number int)
	// BeginProbe announces operations on a port. end takes the number of time-outs that they may have caused.
	BeginProbe(device string, number int) (end func(timeouts int))
}

// Options is what a Prober needs.
type Options struct {
	Node string
	// Sysfs, DeviceDir and NCCLConfig are normally /sys, /dev/infiniband and /etc/nccl.conf.
	Sysfs, DeviceDir, NCCLConfig string
	// Command runs verbsworker.Serve.
	Command []string
	// Interval is the time between two probes of a route. Waits after failures are multiples of it.
	Interval time.Duration
	Settings Settings
	Ports    Ports
	// SendHandshake sends a handshake to another node's agent.
	SendHandshake func(ctx context.Context, node string, handshake probe.Handshake) (probe.Answer, error)
	Sink          Sink
}

// Sink takes the prober's events and its state.
type Sink interface {
	Emit(ctx context.Context, events []model.Event, cursors spool.Cursors) error
	Report(ctx context.Context, state model.Source)
}

// Prober is one node's. Its methods are safe for concurrent use.
type Prober struct {
	options Options
	checks  *portChecks
	leases  leases
	// wake hastens Run's next round, and offered tells that the offer has changed.
	wake, offered chan struct{}

	mutex sync.Mutex
	// plan is nil until the analyzer has answered. It may have paused this node, so no device is opened before.
	plan    *probe.Plan
	ready   readiness
	resend  bool
	watches map[model.Route]*watch
}

// New returns a prober that does nothing until Run.
func New(options Options) *Prober {
	return &Prober{
		options: options, checks: newPortChecks(options.Interval), leases: leases{held: map[string]lease{}},
		wake: make(chan struct{}, 1), offered: make(chan struct{}, 1), watches: map[model.Route]*watch{},
	}
}

func signal(channel chan<- struct{}) {
	select {
	case channel <- struct{}{}:
	default:
	}
}

// Follow takes the analyzer's plan.
func (p *Prober) Follow(plan probe.Plan) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.plan = &plan
	signal(p.wake)
}

// Offer returns what the next heartbeat should say.
func (p *Prober) Offer() probe.Offer {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	offer := probe.Offer{Released: p.ready.released}
	for _, port := range p.ready.ports {
		offer.Ports = append(offer.Ports, port.Port)
	}
	return offer
}

// Offered yields when Offer has changed.
func (p *Prober) Offered() <-chan struct{} { return p.offered }

// Resend has the paths' states sent even if nothing has changed.
func (p *Prober) Resend() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.resend = true
}

// port returns a port that is ready for probes, and the worker that has it open.
func (p *Prober) port(device string, number int) (localPort, *verbsworker.Worker, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	// The latest reading knows of a port that has just gone down before the next round does.
	active := slices.ContainsFunc(p.options.Ports.Latest(), func(port model.Port) bool {
		return port.Device == device && port.Number == number && port.State == model.StateActive
	})
	for _, port := range p.ready.ports {
		if active && port.Device == device && port.Number == number {
			return port, p.ready.worker, nil
		}
	}
	return localPort{}, nil, fmt.Errorf("%s is not ready for probes", model.Place(p.options.Node, device, number))
}

// Run probes until ctx ends.
func (p *Prober) Run(ctx context.Context) {
	supervisor := &supervisor{options: p.options, notify: p.handleEvent, checks: p.checks}
	var group sync.WaitGroup
	defer group.Wait()
	defer supervisor.stop()
	var sent []model.Path
	for ctx.Err() == nil {
		p.mutex.Lock()
		plan := p.plan
		resend := p.resend
		p.resend = false
		p.mutex.Unlock()

		if ports := p.options.Ports.Latest(); ports != nil {
			p.setReady(ctx, supervisor.prepare(ports, plan))
		}
		if plan != nil {
			p.arrange(ctx, *plan, &group)
		}
		p.leases.expire(time.Now())
		if paths := p.pathStates(); !slices.Equal(paths, sent) || resend && len(paths) > 0 {
			sent = paths
			p.emit(ctx, model.Event{Paths: &model.Paths{Paths: paths, Interval: p.options.Interval}})
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Until(clock.Next(min(p.options.Interval, time.Second)))):
		case <-p.wake:
		}
	}
}

// handleEvent takes a device's event from the worker.
func (p *Prober) handleEvent(event verbs.Event) {
	p.options.Ports.Notify(event)
	if event.Kind == verbs.PortChanged || event.Kind == verbs.PortActive {
		p.checks.doubt(event.Device, event.Port)
		p.retryDead(func(route model.Route) bool { return route.Device == event.Device && route.Port == event.Port })
	}
	signal(p.wake)
}

// retryDead ends the waits of some dead routes, for which there is new hope.
func (p *Prober) retryDead(chosen func(model.Route) bool) {
	for _, w := range p.currentWatches() {
		if path, _ := w.state(); path.Failure != "" && chosen(w.route) {
			signal(w.retry)
		}
	}
}

// currentWatches returns the watches in a fixed order.
func (p *Prober) currentWatches() []*watch {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return slices.SortedFunc(maps.Values(p.watches), func(a, b *watch) int {
		x, y := a.route, b.route
		return cmp.Or(cmp.Compare(x.Device, y.Device), x.Port-y.Port, cmp.Compare(x.Peer, y.Peer), cmp.Compare(x.PeerDevice, y.PeerDevice), x.PeerPort-y.PeerPort)
	})
}

func (p *Prober) setReady(ctx context.Context, ready readiness) {
	p.mutex.Lock()
	if ready.released != p.ready.released || !slices.Equal(ready.ports, p.ready.ports) {
		signal(p.offered)
	}
	p.ready = ready
	p.mutex.Unlock()
	if ready.state == nil {
		return
	}
	state := *ready.state
	for _, w := range p.currentWatches() {
		if err := w.lastingError(); err != nil && state.State == model.SourceOK {
			state.State = model.SourceFailed
			state.Detail = model.Place("", w.route.Device, w.route.Port) + ": " + err.Error()
		}
	}
	p.options.Sink.Report(ctx, state)
}

func (p *Prober) emit(ctx context.Context, event model.Event) {
	event.Time = time.Now()
	_ = p.options.Sink.Emit(ctx, []model.Event{event}, nil) // it fails only at shutdown
}

// arrange starts and ends watches. One that finds its route dead outlives the
// plan, or a change elsewhere in the ring would pass for a repair.
func (p *Prober) arrange(ctx context.Context, plan probe.Plan, group *sync.WaitGroup) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for route, w := range p.watches {
		if plan.Paused || !slices.Contains(plan.Routes, route) && !w.hasBroken() {
			w.cancel()
			delete(p.watches, route)
		}
	}
	for _, route := range plan.Routes {
		if p.watches[route] == nil && !plan.Paused {
			watchCtx, cancel := context.WithCancel(ctx)
			w := &watch{prober: p, route: route, cancel: cancel, retry: make(chan struct{}, 1), flow: newFlow()}
			p.watches[route] = w
			group.Go(func() { w.run(watchCtx) })
		}
	}
}

func (p *Prober) pathStates() []model.Path {
	paths := []model.Path{}
	for _, w := range p.currentWatches() {
		if path, known := w.state(); known {
			paths = append(paths, path)
		}
	}
	return paths
}

func asPathError(err error) *verbsworker.PathError {
	failure, _ := errors.AsType[*verbsworker.PathError](err)
	return failure
}
