package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/rdmawatch/rdmawatch/internal/control"
	"github.com/rdmawatch/rdmawatch/internal/facts"
	"github.com/rdmawatch/rdmawatch/model"
	"github.com/rdmawatch/rdmawatch/rules"
)

const (
	mostPaths   = 256
	probeSource = "probe"
)

// path is a route that a node probes, or used to.
type path struct {
	model.Path
	// Probed is set while Path is current. The rest is remembered when it is not.
	Probed   bool      `json:"probed,omitempty"`
	Worked   bool      `json:"worked,omitempty"`
	Outliers []outlier `json:"outliers,omitempty"`
}

func (p *path) dead() bool  { return p.Probed && p.Failure != "" }
func (p *path) works() bool { return p.Probed && p.Failure == "" }

// path returns nil if the route is unusable, or one too many.
func (n *node) path(route model.Route) *path {
	if i := slices.IndexFunc(n.Paths, func(p *path) bool { return p.Route == route }); i >= 0 {
		return n.Paths[i]
	}
	if i := slices.IndexFunc(n.Paths, func(p *path) bool { return !p.Probed }); i >= 0 && len(n.Paths) >= min(mostPaths, 6*len(n.Slots)) {
		n.Paths = slices.Delete(n.Paths, i, i+1)
	}
	if len(n.Paths) >= mostPaths || !model.ValidNodeName(route.Peer) || route.Device != tidy(route.Device) || route.PeerDevice != tidy(route.PeerDevice) {
		return nil
	}
	n.Paths = append(n.Paths, &path{Path: model.Path{Route: route}})
	return n.Paths[len(n.Paths)-1]
}

func (n *node) forgetPathStates() {
	for _, p := range n.Paths {
		p.Probed = false
	}
}

func (e *Engine) applyPaths(n *node, paths *model.Paths, at time.Time) {
	troubled := slices.ContainsFunc(n.Paths, (*path).dead)
	e.indexPaths(n, false)
	// A path that is still listed must not make room for a new one.
	for _, p := range n.Paths {
		p.Probed = slices.ContainsFunc(paths.Paths, func(state model.Path) bool { return state.Route == p.Route })
	}
	for _, state := range paths.Paths {
		if p := n.path(state.Route); p != nil {
			share(e.words, &p.Device, &p.PeerDevice)
			state.Route, state.Failure = p.Route, tidy(state.Failure)
			p.Path, p.Probed, p.Worked = state, true, p.Worked || state.Failure == ""
		}
	}
	e.indexPaths(n, true)
	e.changes.mark(nodeKind, n.Name)
	if !troubled && !slices.ContainsFunc(n.Paths, (*path).dead) {
		return
	}
	e.changeNode(n, at, func() {})
	// Whether this node reaches others is part of the verdict of those that cannot reach it.
	for other := range e.deadTo[n.Name] {
		e.reassessAt(e.nodes[other], e.meta.Now)
	}
}

// indexPaths enters a node's dead paths in deadTo, or takes them out.
func (e *Engine) indexPaths(n *node, enter bool) {
	for _, p := range n.Paths {
		switch {
		case !p.dead():
		case !enter:
			if delete(e.deadTo[p.Peer], n.Name); len(e.deadTo[p.Peer]) == 0 {
				delete(e.deadTo, p.Peer)
			}
		case e.deadTo[p.Peer] == nil:
			e.deadTo[p.Peer] = map[string]bool{n.Name: true}
		default:
			e.deadTo[p.Peer][n.Name] = true
		}
	}
}

// slotAt returns the slot of a port that is there now, or nil.
func (n *node) slotAt(device string, number int) *slot {
	if n != nil {
		if i := slices.IndexFunc(n.Slots, func(s *slot) bool { return !s.Missing && s.Port.Device == device && s.Port.Number == number }); i >= 0 {
			return n.Slots[i]
		}
	}
	return nil
}

// subjectOfRoute gives the peer's port by its GUID, since a LID may repeat on another subnet.
func (e *Engine) subjectOfRoute(rule *rules.Rule, n *node, route model.Route) subject {
	about := subjectOf(rule, n.Name, n.slotAt(route.Device, route.Port))
	if rule.Subject == rules.SubjectPair && route.Peer != "" {
		about.Peer, about.PeerAddress = route.Peer, route.Peer
		if s := e.nodes[route.Peer].slotAt(route.PeerDevice, route.PeerPort); s != nil {
			about.PeerAddress = cmp.Or(s.Port.GUID, route.Peer)
		}
	}
	return about
}

// reached counts the nodes, other than one, that a port's probes reach.
func (n *node) reached(device string, port int, except string) (count int) {
	if n == nil {
		return 0
	}
	for _, p := range n.Paths {
		if p.works() && p.Device == device && p.Port == port && p.Peer != except {
			count++
		}
	}
	return count
}

// judgePaths adds the conditions that hold for a node's dead paths.
func (e *Engine) judgePaths(found map[string]state, env *facts.Env, n *node, at time.Time) {
	for _, p := range n.Paths {
		if !p.dead() {
			continue
		}
		peer := e.nodes[p.Peer]
		back := model.Route{Device: p.PeerDevice, Port: p.PeerPort, Peer: n.Name, PeerDevice: p.Device, PeerPort: p.Port}
		e.aim(env, n, n.slotAt(p.Device, p.Port))
		env.Path = facts.Path{
			Status: p.Status, Declared: p.Declared,
			Worked:  p.Worked || peer != nil && slices.ContainsFunc(peer.Paths, func(q *path) bool { return q.Worked && q.Route == back }),
			Reached: n.reached(p.Device, p.Port, p.Peer), PeerReached: peer.reached(p.PeerDevice, p.PeerPort, n.Name),
		}
		for _, rc := range e.conditions[rules.OnPath] {
			condition := rc.firstTrue(env)
			if condition == nil {
				continue
			}
			st := newState(rc.rule, condition, e.subjectOfRoute(rc.rule, n, p.Route), env, n, at)
			st.State, st.Vars = "dead", e.varsOf(st.about, env, vars{"failure": p.Failure})
			st.Evidence = []model.Evidence{{Time: at, Node: n.Name, Source: probeSource, Text: tidy(p.Describe(n.Name) + ": " + p.Failure)}}
			n.noteState(found, st)
		}
	}
}

// applyProbed adds the results of a test to the open incidents of its pair.
func (e *Engine) applyProbed(results []model.ProbeResult) {
	for _, result := range results {
		evidence := model.Evidence{Time: e.meta.Now, Node: result.Node, Source: probeSource, Text: tidy(result.Describe())}
		for _, ends := range [][2]string{{result.Node, result.Peer}, {result.Peer, result.Node}} {
			for _, t := range e.sortedTracksOf(ends[0]) {
				if t.isOpen() && t.About.Peer == ends[1] {
					addEvidence(t.Incident, evidence)
					e.save(t)
				}
			}
		}
	}
}

// suspects returns the pairs of nodes, each in order, that a fresh log line has made an incident of since TakeChanges.
func (e *Engine) suspects() (pairs [][2]string) {
	for _, incident := range sortedValues(e.changes.incidents) {
		t := e.incidents[incident.ID]
		if t == nil || !t.isOpen() || t.active() || t.About.Node == t.About.Peer || e.nodes[t.About.Node] == nil || e.nodes[t.About.Peer] == nil {
			continue
		}
		if last := len(incident.Evidence) - 1; last >= 0 && incident.Evidence[last].Source != probeSource && e.meta.Now.Sub(incident.LastSeen) < causeReach {
			pairs = append(pairs, [2]string{min(t.About.Node, t.About.Peer), max(t.About.Node, t.About.Peer)})
		}
	}
	return pairs
}

func (e *Engine) applyPause(pause control.Pause) {
	for _, n := range e.nodesIn(pause.Hosts) {
		if n.PausedUntil = (time.Time{}); pause.For > 0 {
			n.PausedUntil = e.meta.Now.Add(pause.For)
		}
		e.changes.mark(nodeKind, n.Name)
	}
}

// ProbesPaused reports whether an operator has paused a node's probes.
func (e *Engine) ProbesPaused(name string, now time.Time) bool {
	return e.nodes[name] != nil && now.Before(e.nodes[name].PausedUntil)
}

// AgentsIn returns the nodes of a host list that have an agent.
func (e *Engine) AgentsIn(hosts string) (names []string) {
	for _, n := range e.nodesIn(hosts) {
		if !n.Agentless {
			names = append(names, n.Name)
		}
	}
	return names
}
