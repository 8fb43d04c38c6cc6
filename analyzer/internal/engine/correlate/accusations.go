package correlate

import (
	"cmp"
	"slices"
)

// accusations is who names whom, each once.
type accusations struct {
	pairs map[accusation]bool
	nodes []involvement
}

type accusation struct{ from, to *joint }

type involvement struct {
	*joint
	accusers, accused int
	// counterparts counts the nodes that are either.
	counterparts int
}

func newAccusations(failures []*failure) *accusations {
	a := &accusations{make(map[accusation]bool, len(failures)), make([]involvement, 0, len(failures))}
	for _, f := range failures {
		if f.from == nil || f.to == nil || a.pairs[accusation{f.from, f.to}] {
			continue
		}
		a.pairs[accusation{f.from, f.to}] = true
		reporter, peer := a.placeOf(f.from), a.placeOf(f.to)
		a.nodes[reporter].accused++
		a.nodes[peer].accusers++
		if a.nodes[peer].accused == 0 || !a.pairs[accusation{f.to, f.from}] {
			a.nodes[reporter].counterparts++
			a.nodes[peer].counterparts++
		}
	}
	return a
}

// placeOf adds a node that is new.
func (a *accusations) placeOf(node *joint) int {
	if node.place >= len(a.nodes) || a.nodes[node.place].joint != node {
		node.place = len(a.nodes)
		a.nodes = append(a.nodes, involvement{joint: node})
	}
	return node.place
}

// of returns the zero value for a node that is not involved.
func (a *accusations) of(node *joint) involvement {
	if i := slices.IndexFunc(a.nodes, func(known involvement) bool { return known.joint == node }); i >= 0 {
		return a.nodes[i]
	}
	return involvement{}
}

// accuseAll reports whether each of some nodes has at least so many accusers.
func (a *accusations) accuseAll(nodes []*joint, least int) bool {
	return !slices.ContainsFunc(nodes, func(node *joint) bool { return a.of(node).accusers < least })
}

// standOut returns the few nodes that have the most counterparts, if those are more than twice as many as
// any other node has apart from them, and if they account for most of the errors.
func (a *accusations) standOut() []*joint {
	ranked := a.mostInvolved(maxSuspects + 1)
	var suspects []*joint
	for i := 0; i+1 < len(ranked) && 2*(i+1) < len(a.nodes); i++ {
		// The middle of a chain is accused by one node and accuses another, which shows nothing.
		if max(ranked[i].accusers, ranked[i].accused) < 2 {
			return nil
		}
		suspects = append(suspects, ranked[i].joint)
		least := ranked[i].counterparts
		if least == ranked[i+1].counterparts || least <= 2*a.mostApartFrom(suspects) || !a.accountForMost(suspects) {
			continue
		}
		if behind := a.commonPeer(suspects); behind != nil {
			return []*joint{behind}
		}
		return suspects
	}
	return nil
}

func (a *accusations) mostInvolved(count int) (ranked []involvement) {
	for _, node := range a.nodes {
		i, _ := slices.BinarySearchFunc(ranked, node, func(x, y involvement) int {
			if x.counterparts != y.counterparts {
				return y.counterparts - x.counterparts
			}
			return cmp.Compare(x.node, y.node)
		})
		if i < count {
			ranked = slices.Insert(ranked, i, node)
			ranked = ranked[:min(len(ranked), count)]
		}
	}
	return ranked
}

// mostApartFrom returns the most counterparts that another node has, without the suspects.
func (a *accusations) mostApartFrom(suspects []*joint) (most int) {
	for _, node := range a.nodes {
		if node.counterparts <= most || slices.Contains(suspects, node.joint) {
			continue
		}
		apart := node.counterparts
		for _, suspect := range suspects {
			if a.pairs[accusation{node.joint, suspect}] || a.pairs[accusation{suspect, node.joint}] {
				apart--
			}
		}
		most = max(most, apart)
	}
	return most
}

// accountForMost reports whether most errors touch a suspect, or name a node that has accused one and may have exited.
func (a *accusations) accountForMost(suspects []*joint) bool {
	accounted := 0
	for pair := range a.pairs {
		if slices.ContainsFunc(suspects, func(suspect *joint) bool {
			return pair.from == suspect || pair.to == suspect || a.pairs[accusation{pair.to, suspect}]
		}) {
			accounted++
		}
	}
	return 2*accounted > len(a.pairs)
}

// commonPeer returns the one node that several suspects all accuse, and nobody else. They are then its first victims.
func (a *accusations) commonPeer(suspects []*joint) (peer *joint) {
	if len(suspects) < 2 || slices.ContainsFunc(suspects, func(node *joint) bool { return a.of(node).accused != 1 }) {
		return nil
	}
	for pair := range a.pairs {
		if !slices.Contains(suspects, pair.from) {
			continue
		}
		if peer != nil && peer != pair.to {
			return nil
		}
		peer = pair.to
	}
	return peer
}
