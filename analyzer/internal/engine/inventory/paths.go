package inventory

import (
	"iter"
	"slices"
	"time"

	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/state"
	"github.com/rdmawatch/rdmawatch/model"
)

const (
	maxPaths = 256
	// pathsPerPort is how many a node remembers before it drops those that it no longer probes.
	pathsPerPort = 6
)

// Path is a route that a node probes, or used to. A fleet has hundreds of thousands, so it is small.
type Path struct {
	Peer string    `json:"peer"`
	Ends *PathEnds `json:"ends"`
	// Probed is set while Declared and Failure are current. Worked is remembered when they are not.
	Probed   bool         `json:"probed,omitempty"`
	Declared bool         `json:"declared,omitempty"`
	Worked   bool         `json:"worked,omitempty"`
	Failure  *PathFailure `json:"failure,omitempty"`
}

// PathEnds is shared among paths, and never changed.
type PathEnds struct {
	Device     string `json:"device,omitempty"`
	Port       int    `json:"port,omitempty"`
	PeerDevice string `json:"peer_device,omitempty"`
	PeerPort   int    `json:"peer_port,omitempty"`
}

// PathFailure says how probes fail. Status is the failed completion's, if there was one.
type PathFailure struct {
	Text   string `json:"text"`
	Status int    `json:"status,omitempty"`
}

// Route returns the path's route.
func (p Path) Route() model.Route {
	return model.Route{Device: p.Ends.Device, Port: p.Ends.Port, Peer: p.Peer, PeerDevice: p.Ends.PeerDevice, PeerPort: p.Ends.PeerPort}
}

// IsDead reports whether probes fail on the path now.
func (p Path) IsDead() bool { return p.Probed && p.Failure != nil }

func (p Path) follows(route model.Route) bool { return p.Peer == route.Peer && p.Route() == route }

// IsUsableRoute reports whether an agent could have sent a route.
func IsUsableRoute(route model.Route) bool {
	return model.ValidNodeName(route.Peer) && route.Device == state.Tidy(route.Device) && route.PeerDevice == state.Tidy(route.PeerDevice)
}

const (
	day = 24 * time.Hour
	// usualInterval is taken for an agent that does not tell its own.
	usualInterval = time.Second
	minInterval   = time.Millisecond
)

type nodePaths struct {
	Paths []Path `json:"paths"`
	// Interval is the time between two probes of a path, or 0 if the agent has not told it.
	Interval time.Duration `json:"interval,omitempty"`
}

// probesPerDay is how often each path is probed. Whole numbers add up to the same in any order.
func (n *nodePaths) probesPerDay() int64 {
	if n == nil || n.Interval <= 0 {
		return int64(day / usualInterval)
	}
	return int64(day / min(max(n.Interval, minInterval), day))
}

func (*nodePaths) MoveTimes(state.Mover) {}

func (n *nodePaths) deadPeers() (peers []string) {
	for _, path := range n.Paths {
		if path.IsDead() {
			peers = append(peers, path.Peer)
		}
	}
	return peers
}

func (n *nodePaths) probedCount() (count int) {
	if n == nil {
		return 0
	}
	for _, path := range n.Paths {
		if path.Probed {
			count++
		}
	}
	return count
}

// Paths holds what each node's probes find.
type Paths struct {
	table      *state.Table[string, nodePaths]
	byDeadPeer state.Index[string, string]
	// byTrouble lists the nodes that have a dead path, under true.
	byTrouble state.Index[bool, string]
	// probed counts the fleet's paths, and probesPerDay the probes on all of them.
	probed       int
	probesPerDay int64
}

func newPaths(db *state.DB, nodes *Nodes, shared *sharedValues) *Paths {
	table := state.NewTableBeside[string, nodePaths](db, "paths", nodes.Records())
	table.CompactWith(shared.compactPaths)
	p := &Paths{table: table, byDeadPeer: state.NewMultiIndex(table, (*nodePaths).deadPeers)}
	p.byTrouble = state.NewIndex(table, func(n *nodePaths) (bool, bool) { return true, slices.ContainsFunc(n.Paths, Path.IsDead) })
	table.AddIndex(func(_ string, before, after *nodePaths) {
		was, is := before.probedCount(), after.probedCount()
		p.probed += is - was
		p.probesPerDay += int64(is)*after.probesPerDay() - int64(was)*before.probesPerDay()
	})
	return p
}

// Troubled returns the nodes that have a dead path.
func (p *Paths) Troubled() []string { return p.byTrouble.Sorted(true) }

// ProbedCount returns how many paths the fleet probes.
func (p *Paths) ProbedCount() int { return p.probed }

// ProbesPerSecond returns how often a node probes each of its paths.
func (p *Paths) ProbesPerSecond(node string) float64 {
	return float64(p.table.Peek(node).probesPerDay()) / day.Seconds()
}

// MeanProbesPerSecond returns how often the fleet probes a path on average.
func (p *Paths) MeanProbesPerSecond() float64 {
	if p.probed == 0 {
		return 1 / usualInterval.Seconds()
	}
	return float64(p.probesPerDay) / float64(p.probed) / day.Seconds()
}

// IsProbing reports whether a port probes any path.
func (p *Paths) IsProbing(node, device string, port int) bool {
	return slices.ContainsFunc(p.Of(node), func(path Path) bool { return path.Probed && path.Ends.Device == device && path.Ends.Port == port })
}

// Probed yields the probed paths with their nodes, in no particular order.
func (p *Paths) Probed() iter.Seq2[string, Path] {
	return func(yield func(string, Path) bool) {
		for node, record := range p.table.All() {
			for _, path := range record.Paths {
				if path.Probed && !yield(node, path) {
					return
				}
			}
		}
	}
}

// Of returns a node's paths, in a list that the caller must not change.
func (p *Paths) Of(node string) []Path {
	record, _ := p.table.Get(node)
	return record.Paths
}

// Import adds paths from a store of an earlier format.
func (p *Paths) Import(node string, paths []Path) { p.table.Put(node, nodePaths{Paths: paths}) }

// Apply takes the state of all that a node with so many ports probes. It reports whether a path is dead, or was.
func (p *Paths) Apply(node string, report *model.Paths, ports int) (troubled bool) {
	before := p.Of(node)
	paths := slices.Clone(before)
	for i := range paths {
		paths[i].Probed = false
	}
	for _, reported := range report.Paths {
		i := slices.IndexFunc(paths, func(known Path) bool { return known.follows(reported.Route) })
		if i < 0 && IsUsableRoute(reported.Route) {
			i = len(paths)
			paths = append(paths, Path{Peer: reported.Peer, Ends: &PathEnds{reported.Device, reported.Port, reported.PeerDevice, reported.PeerPort}})
		}
		if i >= 0 {
			paths[i].setState(reported)
		}
	}
	excess := len(paths) - min(maxPaths, pathsPerPort*ports)
	paths = slices.DeleteFunc(paths, func(path Path) bool {
		if path.Probed || excess <= 0 {
			return false
		}
		excess--
		return true
	})
	p.table.Put(node, nodePaths{paths, report.Interval})
	return slices.ContainsFunc(before, Path.IsDead) || slices.ContainsFunc(paths, Path.IsDead)
}

func (p *Path) setState(reported model.Path) {
	p.Probed = true
	p.Declared = reported.Declared
	p.Failure = nil
	if text := state.Tidy(reported.Failure); text != "" {
		p.Failure = &PathFailure{text, reported.Status}
	} else {
		p.Worked = true
	}
}

func (p *Paths) forgetStates(node string) {
	p.table.Update(node, func(record *nodePaths) {
		record.Paths = slices.Clone(record.Paths)
		for i := range record.Paths {
			record.Paths[i].Probed = false
		}
	})
}

// forget drops a node's paths, and those of others that are dead because it is gone.
func (p *Paths) forget(node string) {
	p.table.Delete(node)
	for _, other := range p.CannotReach(node) {
		p.table.Update(other, func(record *nodePaths) {
			record.Paths = slices.DeleteFunc(slices.Clone(record.Paths), func(path Path) bool { return path.Peer == node })
		})
	}
}

// CannotReach returns the nodes that have a dead path to one.
func (p *Paths) CannotReach(peer string) []string { return p.byDeadPeer.Sorted(peer) }

// Reached counts the nodes, other than one, that a port's probes reach.
func (p *Paths) Reached(node, device string, port int, except string) (count int) {
	for _, path := range p.Of(node) {
		if path.Probed && !path.IsDead() && path.Ends.Device == device && path.Ends.Port == port && path.Peer != except {
			count++
		}
	}
	return count
}

// HasWorked reports whether a node's route has ever worked, in either direction.
func (p *Paths) HasWorked(node string, route model.Route) bool {
	back := model.Route{Device: route.PeerDevice, Port: route.PeerPort, Peer: node, PeerDevice: route.Device, PeerPort: route.Port}
	return slices.ContainsFunc(p.Of(node), func(path Path) bool { return path.Worked && path.follows(route) }) ||
		slices.ContainsFunc(p.Of(route.Peer), func(path Path) bool { return path.Worked && path.follows(back) })
}
