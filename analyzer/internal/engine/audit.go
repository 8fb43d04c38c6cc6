package engine

import (
	"maps"
	"slices"
	"strings"

	"github.com/rdmawatch/rdmawatch/model"
)

// Audit lists every way in which a node differs from its like.
func (e *Engine) Audit() []model.Oddity {
	oddities := []model.Oddity{}
	for _, name := range slices.Sorted(maps.Keys(e.nodes)) {
		n := e.nodes[name]
		for _, place := range e.fleet.lacking(n) {
			oddities = append(oddities, model.Oddity{
				Node: name, Property: "adapter", Has: "none", Usual: strings.TrimSpace(place), Like: e.fleet.families[familyOf(n)].places[place],
			})
		}
		for _, s := range n.Slots {
			if s.votes() {
				oddities = append(oddities, e.fleet.oddities(n, s)...)
			}
		}
	}
	return oddities
}

func (f fleet) oddities(n *node, s *slot) []model.Oddity {
	current := (&slot{packedPort: s.packedPort}).answers()
	if s.Missing {
		current = [properties]string{propLink: "missing"}
	}
	var oddities []model.Oddity
	for property := range properties {
		p := f.polls[s.question(familyOf(n), property)]
		if p == nil || current[property] == "" {
			continue
		}
		usual := p.usualFor(s.answers()[property])
		if property == propFirmware { // skew is worth listing however many have it
			usual, _, _ = p.leader()
		}
		if usual != "" && usual != current[property] {
			oddities = append(oddities, model.Oddity{
				Node: n.Name, Device: s.Common.Device, Port: s.Common.Number, Property: property.String(),
				Has: current[property], Usual: usual, Like: p.votes[usual],
			})
		}
	}
	return oddities
}
