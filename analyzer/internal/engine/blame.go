package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/rdmawatch/rdmawatch/model"
	"github.com/rdmawatch/rdmawatch/rules"
)

// pair is an error in which one node names another.
type pair struct {
	*track
	reporter, peer string
	// peerSlot is the peer's port, if the address told.
	peerSlot string
}

func (p *pass) pairs() []pair {
	var pairs []pair
	for _, t := range p.symptoms {
		if p.rule(t.Rule).Subject != rules.SubjectPair {
			continue
		}
		found := pair{track: t, reporter: t.About.Node, peer: t.About.Peer}
		// The address may have become known since the line was read.
		if n, slot := p.owner(t.About.PeerAddress, t.Ended); n != nil && t.About.PeerAddress != "" {
			found.peer, found.peerSlot = n.Name, slot
		}
		if t.About.PeerAddress == "" || found.peer == found.reporter {
			found.peer = ""
		}
		pairs = append(pairs, found)
	}
	return pairs
}

// countAccusers tells each silent node how many others get no answer from it.
func (p *pass) countAccusers(pairs []pair) {
	accusers := map[string][]string{}
	for _, pr := range pairs {
		if n := p.nodes[pr.peer]; n != nil && n.Presence.Silent && pr.isOpen() && p.meta.Now.Sub(pr.Ended) < causeReach {
			accusers[pr.peer] = addSorted(accusers[pr.peer], 100, pr.reporter)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(accusers)) {
		if n := p.nodes[name]; n.Accusers < len(accusers[name]) {
			n.Accusers = len(accusers[name])
			p.reassessAt(n, p.meta.Now)
		}
	}
}

// blame finds the culprit of errors between nodes. A fault on the peer or the
// reporter comes first. Otherwise it is the node that most of the errors have in
// common, and errors among that node's victims are the same job coming apart.
func (p *pass) blame(pairs []pair) {
	for _, pr := range pairs {
		own := p.parents[pr.track]
		if pr.peer == "" {
			continue
		}
		cause := p.bestCause(pr.track, pr.peer, pr.peerSlot)
		if cause != nil && (own == nil || p.rule(own.Rule).Subject == rules.SubjectPair || compareCauses(cause, own, "") < 0) {
			p.adopt(pr.track, cause)
		}
	}
	for _, episode := range episodes(pairs, func(pr pair) (time.Time, time.Time) { return pr.Began, pr.Ended }, causeReach) {
		p.blameWithin(episode)
	}
	// A hub that was opened before the real fault became known is that fault's symptom.
	for _, t := range p.sharedRoots() {
		if !p.settled(t) && t.About.Node != "" {
			p.adopt(t, p.bestCause(t, t.About.Node, t.About.Slot))
			p.symptoms = append(p.symptoms, t)
		}
	}
}

// episodes splits items, which are in order of their beginnings, wherever a gap is longer than limit.
func episodes[T any](items []T, span func(T) (began, ended time.Time), limit time.Duration) [][]T {
	var all [][]T
	var reached time.Time
	for _, item := range items {
		began, ended := span(item)
		if len(all) == 0 || began.Sub(reached) > limit && !reached.IsZero() {
			all = append(all, nil)
		}
		all[len(all)-1], reached = append(all[len(all)-1], item), latest(reached, ended)
	}
	return all
}

// cascadeDelay is the least time by which the errors of a job coming apart follow the first ones: another time-out.
const cascadeDelay = 5 * time.Second

// victims holds, for each node and job that has suffered, the first error through which it did.
type victims map[string]*track

func (v victims) add(pr pair) {
	for _, name := range append([]string{pr.reporter}, pr.Runs...) {
		if name != "" && (v[name] == nil || pr.Began.Before(v[name].Began)) {
			v[name] = pr.track
		}
	}
}

// earlierInJob returns an explained error that the same job printed well before this one, or nil.
func (v victims) earlierInJob(pr pair) *track {
	for _, run := range pr.Runs {
		if first := v[run]; first != nil && pr.Began.Sub(first.Began) >= cascadeDelay {
			return first
		}
	}
	return nil
}

func (p *pass) blameWithin(pairs []pair) {
	suffered, open := victims{}, map[string][]pair{}
	for _, pr := range pairs {
		switch {
		case p.parents[pr.track] != nil && p.rule(p.rootOf(pr.track).Rule).Subject != rules.SubjectPair:
			suffered.add(pr)
		case p.parents[pr.track] == nil && pr.peer != "":
			open[pr.peer] = append(open[pr.peer], pr)
			if pr.reporter != "" {
				open[pr.reporter] = append(open[pr.reporter], pr)
			}
		}
	}
	degrees := map[string]int{}
	for name, touching := range open {
		degrees[name] = len(counterparts(name, touching))
	}
	suspects := slices.SortedFunc(maps.Keys(open), func(a, b string) int {
		return cmp.Or(degrees[b]-degrees[a], open[a][0].Began.Compare(open[b][0].Began), cmp.Compare(a, b))
	})
	for _, suspect := range suspects {
		touching := slices.DeleteFunc(open[suspect], func(pr pair) bool { return p.parents[pr.track] != nil })
		if len(counterparts(suspect, touching)) < 2 {
			continue
		}
		first := touching[0]
		if first.followsFromPeerDying() && (suffered.earlierInJob(first) != nil || suffered[suspect] != nil && !first.Began.Before(suffered[suspect].Began)) {
			continue
		}
		hub := p.openHub(suspect, touching)
		for _, pr := range touching {
			p.adopt(pr.track, hub)
			suffered.add(pr)
		}
	}
	p.adoptCollateral(pairs, suffered)
}

// adoptCollateral takes errors about or from a victim as part of what that victim suffered.
func (p *pass) adoptCollateral(pairs []pair, suffered victims) {
	alone := map[[2]string]*track{}
	for _, pr := range pairs {
		if p.parents[pr.track] != nil {
			continue
		}
		through := cmp.Or(suffered[pr.peer], suffered[pr.reporter], suffered.earlierInJob(pr))
		if through != nil && pr.followsFromPeerDying() && p.adopt(pr.track, p.rootOf(through)) {
			suffered.add(pr)
			continue
		}
		// Both ends of one broken path report it.
		ends := [2]string{min(pr.reporter, pr.peer), max(pr.reporter, pr.peer)}
		if first := alone[ends]; first != nil && first.Rule == pr.Rule && pr.peer != "" {
			p.adopt(pr.track, first)
		} else if first == nil {
			alone[ends] = pr.track
		}
	}
}

// followsFromPeerDying reports whether a job's exit can cause an error. The
// kernel and our own probes talk to peers that outlive any job.
func (pr pair) followsFromPeerDying() bool { return len(pr.Runs) > 0 || pr.peer == "" }

// counterparts lists the nodes on the other side of a node's errors.
func counterparts(name string, touching []pair) []string {
	var others []string
	for _, pr := range touching {
		others = append(others, pr.reporter, pr.peer)
	}
	slices.Sort(others)
	return slices.DeleteFunc(slices.Compact(others), func(other string) bool { return other == name || other == "" })
}

// openHub returns the one incident on the node that errors have in common.
func (p *pass) openHub(suspect string, touching []pair) *track {
	rule, n := p.rule(touching[0].Rule), p.nodes[suspect]
	var accusers, slots []string
	members := make([]*track, len(touching))
	for i, pr := range touching {
		members[i] = pr.track
		if pr.peer == suspect {
			accusers, slots = append(accusers, pr.reporter), append(slots, pr.peerSlot)
		} else {
			slots = append(slots, pr.About.Slot)
		}
	}
	slices.Sort(slots)
	slots = slices.DeleteFunc(slices.Compact(slots), func(key string) bool { return key == "" })
	if len(slots) == 0 {
		slots = n.slotsInUse()
	}
	about := subject{Node: suspect}
	if len(slots) == 1 && n.slot(slots[0]) != nil {
		about = subjectOf(rule, suspect, n.slot(slots[0]))
	}
	about.Peer = "*"

	others := len(counterparts(suspect, touching))
	verdict := override(rule.Verdict, rules.Verdict{
		Confidence: model.Medium,
		Summary:    fmt.Sprintf("%s: %d nodes report this about {node}, so it is the likely culprit", rule.Title, others),
	})
	for _, t := range members {
		if t.Incident.Severity.Rank() > verdict.Severity.Rank() {
			verdict.Severity = t.Incident.Severity
		}
	}
	if len(accusers) == 0 {
		verdict.Summary = fmt.Sprintf("%s: {node} reports this about %d peers and nobody else does, so suspect its own port", rule.Title, others)
	} else if others >= 3 {
		verdict.Confidence = model.High
	}
	return p.openShared(rule, about, verdict, vars{"node": suspect, "peer": suspect}, members)
}

// slotsInUse returns the keys of the ports that have had a link.
func (n *node) slotsInUse() (keys []string) {
	if n == nil {
		return nil
	}
	for _, s := range n.Slots {
		if s.Best.Up {
			keys = append(keys, s.Key)
		}
	}
	return keys
}
