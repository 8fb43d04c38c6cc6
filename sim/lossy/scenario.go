package lossy

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/rdmawatch/rdmawatch/model"
	"github.com/rdmawatch/rdmawatch/rules"
)

const (
	signature = "fabric.path-loss"
	// Deadline is how soon after its start a fault has to be named.
	Deadline = 30 * time.Second
	// By then the next sweep has brought the counters.
	afterSweep = 90 * time.Second
)

// Shapes returns the trees that scenarios choose from, the smallest first.
func Shapes() []Shape {
	return []Shape{
		{1, 4, 2, 0, 8}, {1, 8, 4, 0, 8}, {4, 4, 4, 4, 4}, {1, 16, 8, 0, 16}, {1, 32, 16, 0, 16},
		{8, 8, 4, 4, 12}, {1, 64, 32, 0, 32}, {16, 16, 16, 16, 16},
	}
}

// Fault is one that a scenario has injected, and what the engine made of it.
type Fault struct {
	Kind, Place string
	// Loss is the share of packets that it drops.
	Loss float64
	// Named is set if an incident named it and nothing else at the deadline, and InGroup if one named a group or set that holds it.
	Named, InGroup bool
	// NamedLater is Named after the next sweep.
	NamedLater bool

	link   *link
	device *fabricSwitch
}

// Outcome is one scenario's.
type Outcome struct {
	Shape   Shape
	Routing Routing
	Faults  []*Fault
	// IsHealthy is set if there is not even a look-alike, and at most one packet in a million is lost.
	IsHealthy bool
	// Told holds the open incidents' summaries at the deadline. Wrong holds those, of then or the end, that miss every fault.
	Told, Wrong []string
	// Alerts holds the messages that have opened an incident of any kind.
	Alerts []string
	// Probes counts the writes of the regular probes, and Aimed those of the tests that the engine has asked for.
	Probes, Aimed int
}

// IsRight reports whether a fault was named in time. Where packets may take any member of a group, the group counts.
func (o Outcome) IsRight(f *Fault) bool { return f.Named || f.InGroup && o.Routing != Static }

// Run plays a scenario on one of some shapes. One in four has no fault between the switches, and one in four has two.
func Run(catalogue *rules.Catalogue, shapes []Shape, seed uint64) Outcome {
	random := rand.New(rand.NewPCG(seed, 19))
	outcome := Outcome{Shape: pick(random, shapes...), Routing: pick(random, Static, Static, Adaptive, ECMP)}
	w := newWorld(catalogue, outcome.Shape, outcome.Routing, time.Second, random)
	w.noise = pick(random, 0, 1e-6, 1e-5, 5e-5)
	count := pick(random, 0, 1, 1, 2)
	outcome.IsHealthy = count == 0 && w.noise <= 1e-6 && random.IntN(4) > 0
	w.later(time.Duration(random.Int64N(int64(sweepInterval))), w.sweep)
	w.isSound = true
	w.play(time.Minute)
	w.isSound = outcome.IsHealthy
	for len(outcome.Faults) < count {
		if f := w.inject(); f != nil {
			outcome.Faults = append(outcome.Faults, f)
		}
	}
	if len(outcome.Faults) == 0 && !outcome.IsHealthy {
		w.playLookAlikes()
	}
	w.play(Deadline)
	for _, incident := range w.located() {
		outcome.Told = append(outcome.Told, incident.Summary)
		for _, f := range outcome.Faults {
			f.Named = f.Named || f.isNamedBy(incident)
			f.InGroup = f.InGroup || w.isAmong(f, incident)
		}
	}
	outcome.noteWrong(w, w.located())
	w.play(afterSweep - Deadline)
	for _, f := range outcome.Faults {
		f.NamedLater = slices.ContainsFunc(w.located(), func(incident model.Incident) bool { return f.isListedBy(incident) && !isVague(incident) })
	}
	outcome.noteWrong(w, w.replay.Incidents())
	for _, alert := range w.replay.Alerts() {
		if alert.Change == model.ChangeOpened {
			outcome.Alerts = append(outcome.Alerts, alert.Incident.Signature+": "+alert.Incident.Summary)
		}
	}
	outcome.Probes, outcome.Aimed = w.probes, w.aimed
	return outcome
}

func (o *Outcome) noteWrong(w *world, incidents []model.Incident) {
	for _, incident := range incidents {
		holdsOne := slices.ContainsFunc(o.Faults, func(f *Fault) bool { return w.isAmong(f, incident) })
		if incident.Signature == signature && !holdsOne && !slices.Contains(o.Wrong, incident.Summary) {
			o.Wrong = append(o.Wrong, incident.Summary)
		}
	}
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// inject returns nil if it has hit on a part that is bad already.
func (w *world) inject() *Fault {
	f := &Fault{Loss: pick(w.random, 0.01, 0.03, 0.1, 0.3, 1, 1)}
	if w.random.IntN(4) == 0 {
		f.device = pick(w.random, w.switches...)
		if f.device.loss > 0 {
			return nil
		}
		f.Kind, f.Place = "switch", "the switch "+f.device.name
		f.device.loss = f.Loss
		return f
	}
	f.link = pick(w.random, w.links...)
	if f.link.loss > 0 {
		return nil
	}
	f.Kind = "link"
	f.Place = fmt.Sprintf("the link %s port %d ↔ %s port %d", f.link.ends[0].name, f.link.ports[0], f.link.ends[1].name, f.link.ports[1])
	f.link.loss = f.Loss
	// A third of the bad links count nothing.
	f.link.isSilent = w.random.IntN(3) == 0
	return f
}

// playLookAlikes has things happen that lose packets, and are no fault of a switch or a link between two.
func (w *world) playLookAlikes() {
	for range w.random.IntN(3) {
		pick(w.random, w.hosts...).loss = pick(w.random, 0.01, 0.1, 1)
	}
	for range 3 {
		// While a cable is pulled or routes are written, packets are lost for a moment.
		hit := &pick(w.random, w.links...).loss
		if w.random.IntN(2) == 0 {
			hit = &pick(w.random, w.switches...).loss
		}
		w.blip = blip{hit, w.now + tick + pick(w.random, tick, time.Second)}
		w.play(time.Duration(20+w.random.IntN(60)) * time.Second)
	}
}

func (w *world) located() []model.Incident {
	return slices.DeleteFunc(w.replay.Incidents(), func(i model.Incident) bool { return i.Signature != signature || !i.Ongoing })
}

func isVague(incident model.Incident) bool { return strings.Contains(incident.Summary, "cannot tell") }

func (f *Fault) isListedBy(incident model.Incident) bool {
	return strings.Contains(strings.ReplaceAll(incident.Summary, ";", " ")+" ", f.Place+" ")
}

func (f *Fault) isNamedBy(incident model.Incident) bool {
	return f.isListedBy(incident) && !isVague(incident)
}

// isAmong reports whether an incident lists a fault, or the group that it is a member of. A group is known by its first switch.
func (w *world) isAmong(f *Fault, incident model.Incident) bool {
	if f.device != nil {
		return f.isListedBy(incident) || strings.Contains(incident.Summary, "one of the switches "+f.device.firstOfGroup)
	}
	return f.isListedBy(incident) || strings.Contains(incident.Summary, "uplinks of "+f.link.ends[0].firstOfGroup)
}
