// Package lossy is the seeded benchmark of locating loss. It builds a fat tree, has links and switches lose packets, and compares
// what the engine names with what it injected. The plan of probes and the engine are real. The fabric and the agents are simulated.
package lossy

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/rdmawatch/rdmawatch/analyzer"
	"github.com/rdmawatch/rdmawatch/model"
	"github.com/rdmawatch/rdmawatch/model/probe"
	"github.com/rdmawatch/rdmawatch/rules"
)

const (
	device  = "mlx5_0"
	sweeper = "admin"
	// The timers and intervals are the agent's.
	ackTimer       = 537 * time.Millisecond
	tries          = 3
	reportInterval = 10 * time.Second
	sweepInterval  = time.Minute
	tick           = 250 * time.Millisecond
)

// Routing is how switches choose among the shortest ways.
type Routing string

// The kinds of routing.
const (
	Static   Routing = "static"   // by tables that the sweep reads
	Adaptive Routing = "adaptive" // anew for each packet, while the tables show one way
	ECMP     Routing = "ecmp"     // by a hash of the flow, with no tables to read
)

// path is one that an agent probes.
type path struct {
	from, to *host
	flow     uint64
	nextAt   time.Duration
	failures int
	hasLost  bool
	// unreported holds the times of its slow probes since reportedAt.
	unreported []time.Duration
	reportedAt time.Duration
}

func (p *path) isDead() bool { return p.failures >= 2 }

func (p *path) route() model.Route {
	return model.Route{Device: device, Port: 1, Peer: p.to.name, PeerDevice: device, PeerPort: 1}
}

type world struct {
	*tree
	routing Routing
	// interval is the time between two probes of a path.
	interval time.Duration
	// random decides the scenario, and luck the fate of packets. So the same faults come whatever tests the engine asks for.
	random, luck *rand.Rand
	replay       *analyzer.Replay
	start        time.Time
	now          time.Duration
	// noise is the share of all packets that is lost.
	noise float64
	// isSound is set while nothing else loses any, which saves following them.
	isSound bool
	byName  map[string]*host
	admin   *host
	agenda  []appointment
	blip    blip
	// probes and aimed count writes.
	probes, aimed int
}

// blip is a link or switch that loses all packets for a moment.
type blip struct {
	loss  *float64
	until time.Duration
}

func (b blip) setAt(now time.Duration) {
	switch {
	case b.loss == nil:
	case now < b.until:
		*b.loss = 1
	default:
		*b.loss = 0
	}
}

type appointment struct {
	at time.Duration
	do func()
}

func newWorld(catalogue *rules.Catalogue, shape Shape, routing Routing, interval time.Duration, random *rand.Rand) *world {
	w := &world{tree: newTree(shape, random), routing: routing, interval: interval, random: random, byName: map[string]*host{}, admin: &host{name: sweeper}}
	w.luck = rand.New(rand.NewPCG(random.Uint64(), 0))
	w.start = time.Date(2026, time.March, 1, 0, 0, 0, 0, time.UTC)
	w.replay = analyzer.NewReplay(catalogue, w.start)
	offers := map[string][]probe.Port{}
	var cables []model.Cable
	for _, h := range w.hosts {
		w.byName[h.name] = h
		offers[h.name] = []probe.Port{{Device: device, Number: 1, Address: h.guid(), Subnet: "all"}}
		port := model.Port{Device: device, Number: 1, GUID: h.guid(), LID: h.lid(), State: model.StateActive, Layer: model.InfiniBand}
		w.send(h, model.Event{Host: &model.Host{Ports: []model.Port{port}}})
		cables = append(cables, w.hostCable(h))
	}
	for _, l := range w.links {
		cables = append(cables, l.cable())
	}
	w.sendCables(cables)
	if routing != ECMP {
		w.sendTables()
	}
	plans := w.replay.PlanProbes(offers)
	for _, h := range w.hosts {
		for _, route := range plans[h.name] {
			offset := time.Duration(random.Int64N(int64(interval)))
			h.paths = append(h.paths, &path{from: h, to: w.byName[route.Peer], flow: random.Uint64(), nextAt: offset, reportedAt: -reportInterval})
		}
		w.sendPaths(h)
	}
	return w
}

func (w *world) send(h *host, event model.Event) {
	h.seq++
	event.Seq = h.seq
	event.Time = w.start.Add(w.now)
	w.replay.Deliver(model.Batch{Node: h.name, Epoch: "simulated", Events: []model.Event{event}})
}

func (w *world) sendCables(cables []model.Cable) {
	for chunk := range slices.Chunk(cables, 100) {
		w.send(w.admin, model.Event{Fabric: &model.Fabric{Cables: chunk, Interval: sweepInterval}})
	}
}

func (w *world) sendTables() {
	for _, s := range w.switches {
		w.send(w.admin, model.Event{Fabric: &model.Fabric{Table: w.forwardingTable(s)}})
	}
}

func (w *world) sendPaths(h *host) {
	paths := &model.Paths{Interval: w.interval}
	for _, p := range h.paths {
		state := model.Path{Route: p.route()}
		if p.isDead() {
			state.Failure = "transport retry counter exceeded"
		}
		paths.Paths = append(paths.Paths, state)
	}
	w.send(h, model.Event{Paths: paths})
}

// arrives sends one packet.
func (w *world) arrives(from, to *host, flow uint64) bool {
	if w.isSound {
		return w.luck.Float64() >= w.noise
	}
	chance := w.survives(from, to, func(at *fabricSwitch) *link {
		ways := at.toward[to.leaf]
		switch w.routing {
		case Adaptive:
			return ways[w.luck.IntN(len(ways))]
		case ECMP:
			return ways[rand.NewPCG(flow, uint64(at.index*len(w.hosts)+to.index)).Uint64()%uint64(len(ways))]
		default:
			return at.table[to.index]
		}
	})
	return w.luck.Float64() < chance*(1-w.noise)
}

// write does one operation after a delay, and returns how long it has waited for the retransmit timer.
func (w *world) write(p *path, delay time.Duration) (waited time.Duration, worked bool) {
	for range tries {
		w.blip.setAt(w.now + delay + waited)
		if w.arrives(p.from, p.to, p.flow) && w.arrives(p.to, p.from, p.flow) {
			return waited, true
		}
		waited += ackTimer
	}
	return waited, false
}

// probe does what an agent does with a path when its time has come.
func (w *world) probe(p *path) {
	w.probes++
	wasDead := p.isDead()
	waited, worked := w.write(p, 0)
	p.hasLost = p.hasLost || waited > 0
	p.nextAt += waited + w.interval
	switch {
	case worked && p.failures == 1:
		waited += tries * ackTimer
	case !worked && p.failures == 0:
		p.nextAt -= w.interval
	case !worked:
		p.nextAt += time.Duration(min(p.failures, 4)) * w.interval
	}
	p.failures++
	if worked {
		p.failures = 0
	}
	if worked && waited > 0 {
		p.unreported = append(p.unreported, waited)
	}
	if worked && len(p.unreported) > 0 && w.now-p.reportedAt > reportInterval {
		w.send(p.from, model.Event{Latency: new(latencyOf(p, len(p.unreported), p.unreported))})
		p.unreported = nil
		p.reportedAt = w.now
	}
	if p.isDead() != wasDead {
		w.later(waited, func() { w.sendPaths(p.from) })
	}
}

func latencyOf(p *path, samples int, slow []time.Duration) model.Latency {
	latency := model.Latency{Route: p.route(), Op: model.OpWrite, Samples: samples, Typical: 5 * time.Microsecond, AckTimer: ackTimer, OutlierCount: len(slow)}
	slices.SortFunc(slow, func(a, b time.Duration) int { return cmp.Compare(b, a) })
	latency.Outliers = slow[:min(len(slow), 16)]
	if len(slow) > 0 {
		latency.Worst = slow[0]
	}
	return latency
}

// test runs one on demand, and reports it when it would have ended.
func (w *world) test(aimed analyzer.AimedTest) {
	p := &path{from: w.byName[aimed.Node], to: w.byName[aimed.Route.Peer], flow: w.luck.Uint64()}
	for _, probed := range p.from.paths {
		if probed.to == p.to && probed.hasLost {
			p.flow = probed.flow
		}
	}
	result := model.ProbeResult{Node: aimed.Node, Wanted: aimed.Count, Aimed: true}
	var slow []time.Duration
	took, done := tick, 0
	for done < aimed.Count && len(slow) < probe.AimedLosses && took < probe.MaxTestTime && result.Failure == "" {
		waited, worked := w.write(p, took-tick)
		took += waited
		switch {
		case !worked:
			result.Failure = "transport retry counter exceeded"
			continue
		case waited > 0:
			slow = append(slow, waited)
		}
		done++
	}
	w.aimed += done
	result.Latency = latencyOf(p, done, slow)
	w.later(took, func() { w.replay.DeliverResult(result) })
}

// sweep reports the errors that jobs' traffic has run up on lossy links, and a few on healthy ones.
func (w *world) sweep() {
	const packetsPerSweep, strays = 1e6, 0.02
	// One more within an hour is link.bit-errors, and so no healthy link's.
	const maxStrays = 9
	var cables []model.Cable
	for _, l := range w.links {
		rise := uint64(l.countedLoss() * packetsPerSweep)
		if w.random.Float64() < strays {
			rise += min(1+w.random.Uint64N(5), maxStrays-min(l.errors, maxStrays))
		}
		if rise > 0 {
			l.errors += rise
			cables = append(cables, l.cable())
		}
	}
	w.sendCables(cables)
	w.later(sweepInterval, w.sweep)
}

func (w *world) later(delay time.Duration, do func()) {
	w.agenda = append(w.agenda, appointment{w.now + delay, do})
}

func (w *world) play(length time.Duration) {
	for end := w.now + length; w.now < end; {
		w.now += tick
		w.replay.AdvanceTo(w.start.Add(w.now))
		for _, aimed := range w.replay.TakeTests() {
			w.test(aimed)
		}
		waiting := w.agenda
		w.agenda = nil
		for _, next := range waiting {
			if next.at <= w.now {
				next.do()
			} else {
				w.agenda = append(w.agenda, next)
			}
		}
		for _, h := range w.hosts {
			for _, p := range h.paths {
				if p.nextAt <= w.now {
					w.probe(p)
				}
			}
		}
	}
}
