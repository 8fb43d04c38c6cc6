package engine

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/rdmawatch/rdmawatch/internal/facts"
	"github.com/rdmawatch/rdmawatch/model"
)

// The properties in which like ports are compared.
const (
	propSpeed    = "speed"
	propWidth    = "width"
	propLayer    = "layer"
	propLink     = "link"
	propPCIe     = "pcie"
	propFirmware = "firmware"
	propAdapter  = "adapter"
)

// fleet counts what like ports have, so that the odd one shows without a manifest.
type fleet struct {
	polls map[question]*poll
	// families holds, for each family of nodes, its size and the places where its members have ports.
	families map[string]*family
	// What settle has to look at.
	touched         map[question]bool
	touchedFamilies map[*family]bool
}

// question is one property of one kind of port.
type question struct{ kind, property string }

type poll struct {
	votes map[string]int
	// usual is the value that most have, or "", and rare lists those that too few have to be a design.
	usual string
	rare  []string
}

type family struct {
	members int
	places  map[string]int
	// usual lists the places where nearly all members have a port.
	usual []string
}

func newFleet() fleet {
	return fleet{map[question]*poll{}, map[string]*family{}, map[question]bool{}, map[*family]bool{}}
}

// familyOf groups nodes by their names without the numbers. A login node may
// have a compute node's board and still have fewer cables, on purpose.
func familyOf(n *node) string {
	return strings.Map(func(r rune) rune {
		if r >= '0' && r <= '9' {
			return -1
		}
		return r
	}, n.Name)
}

// place is a port's board and position, which like ports share.
func (s *slot) place() string {
	return cmp.Or(s.Port.Board, s.Port.Chip) + " " + cmp.Or(s.Port.PCI, s.Port.Device) + "/" + strconv.Itoa(s.Port.Number)
}

func (s *slot) question(n *node, property string) question {
	switch property {
	case propLink:
		return question{familyOf(n) + " " + s.place(), property}
	case propFirmware:
		return question{s.Port.Board, property}
	}
	return question{s.place(), property}
}

// answers gives a port's values. They come from its baseline, so that an outage does not change what is usual.
func (s *slot) answers() map[string]string {
	answers := map[string]string{propLink: "down"}
	if s.Port.Board != "" {
		answers[propFirmware] = s.Port.Firmware
	}
	if s.Best.Up || s.Port.Up() {
		link := cmp.Or(s.Best.Link, s.Port.Active)
		answers[propLink], answers[propLayer] = "up", string(cmp.Or(s.Best.Layer, s.Port.Layer))
		answers[propPCIe] = describePCIe(s.Port.PCIe.Speed, s.Port.PCIe.Width)
		if answers[propLayer] == string(model.InfiniBand) && link.Width > 0 {
			answers[propSpeed], answers[propWidth] = link.Speed.String(), strconv.Itoa(link.Width)+"X"
		}
	}
	maps.DeleteFunc(answers, func(_, value string) bool { return value == "" })
	return answers
}

func (s *slot) votes() bool {
	return !s.Port.Virtual && !s.Port.Switch && s.Port.State != "" && s.Port.Device != ""
}

// add counts a node's ports in, or with sign -1 out.
func (f fleet) add(n *node, sign int) {
	if !n.Read || n.Name == "" {
		return
	}
	name := familyOf(n)
	if f.families[name] == nil {
		f.families[name] = &family{places: map[string]int{}}
	}
	kin := f.families[name]
	f.touchedFamilies[kin], kin.members = true, kin.members+sign
	for _, s := range n.Slots {
		if !s.votes() {
			continue
		}
		count(kin.places, s.place(), sign)
		for property, value := range s.answers() {
			q := s.question(n, property)
			if f.polls[q] == nil {
				f.polls[q] = &poll{votes: map[string]int{}}
			}
			count(f.polls[q].votes, value, sign)
			f.touched[q] = true
		}
	}
}

func count(counts map[string]int, key string, change int) {
	if counts[key] += change; counts[key] == 0 {
		delete(counts, key)
	}
}

const leastLike = 3

// few reports whether so few differ that they are faults rather than a design:
// a rack behind a slower switch is many, a bad cable is one.
func few(differing, total int) bool { return differing <= max(1, min(total/10, 3+total/200)) }

func (p *poll) leader() (value string, having, total int) {
	for candidate, votes := range p.votes {
		if total += votes; votes > having || votes == having && candidate > value {
			value, having = candidate, votes
		}
	}
	return value, having, total
}

// settle works out what is usual, and reports whether that changed.
func (f fleet) settle() (changed bool) {
	for q := range f.touched {
		p := f.polls[q]
		usual, having, total := p.leader()
		if having < leastLike || 2*having <= total {
			usual = ""
		}
		rare := slices.DeleteFunc(slices.Sorted(maps.Keys(p.votes)), func(value string) bool { return usual == "" || !few(p.votes[value], total) })
		p.usual, p.rare, changed = usual, rare, changed || usual != p.usual || !slices.Equal(rare, p.rare)
		if total == 0 {
			delete(f.polls, q)
		}
	}
	clear(f.touched)
	for kin := range f.touchedFamilies {
		var usual []string
		for _, place := range slices.Sorted(maps.Keys(kin.places)) {
			if kin.places[place] >= leastLike && few(kin.members-kin.places[place], kin.members) {
				usual = append(usual, place)
			}
		}
		kin.usual, changed = usual, changed || !slices.Equal(usual, kin.usual)
	}
	clear(f.touchedFamilies)
	return changed
}

// usualFor returns what is usual for a port with a value. If many share that value, it is a design of its own.
func (p *poll) usualFor(value string) string {
	if p == nil || value != "" && value != p.usual && !slices.Contains(p.rare, value) {
		return ""
	}
	return p.usual
}

func (f fleet) like(n *node, s *slot) facts.Like {
	if !s.votes() {
		return facts.Like{}
	}
	own := s.answers()
	usual := func(property string) string { return f.polls[s.question(n, property)].usualFor(own[property]) }
	width, _ := strconv.Atoi(strings.TrimSuffix(usual(propWidth), "X"))
	return facts.Like{
		Up: usual(propLink) == "up", Layer: usual(propLayer),
		Speed: int(model.ParseSpeed(usual(propSpeed))), Width: width,
		PCIeGbps: parsePCIe(usual(propPCIe)).Gbps(),
	}
}

// lacking returns the places where a node's like have a port and it has none.
// A node with as many ports as they, in other places, is of another build.
func (f fleet) lacking(n *node) []string {
	kin := f.families[familyOf(n)]
	if kin == nil || n.FromFiles || n.Agentless {
		return nil
	}
	lacking, own := slices.Clone(kin.usual), 0
	for _, s := range n.Slots {
		if s.votes() {
			own++
			lacking = slices.DeleteFunc(lacking, func(place string) bool { return place == s.place() })
		}
	}
	if own >= len(kin.usual) || own+len(lacking) > len(kin.usual) {
		return nil
	}
	return lacking
}

// Audit lists every way in which a node differs from its like.
func (e *Engine) Audit() []model.Oddity {
	oddities := []model.Oddity{}
	for _, name := range slices.Sorted(maps.Keys(e.nodes)) {
		n := e.nodes[name]
		for _, place := range e.fleet.lacking(n) {
			oddities = append(oddities, model.Oddity{
				Node: name, Property: propAdapter, Has: "none", Usual: strings.TrimSpace(place), Like: e.fleet.families[familyOf(n)].places[place],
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
	current := (&slot{Port: s.Port}).answers()
	if s.Missing {
		current = map[string]string{propLink: "missing"}
	}
	var oddities []model.Oddity
	for _, property := range slices.Sorted(maps.Keys(current)) {
		p := f.polls[s.question(n, property)]
		if p == nil {
			continue
		}
		usual := p.usualFor(s.answers()[property])
		if property == propFirmware { // skew is worth listing however many have it
			usual, _, _ = p.leader()
		}
		if usual != "" && usual != current[property] {
			oddities = append(oddities, model.Oddity{
				Node: n.Name, Device: s.Port.Device, Port: s.Port.Number, Property: property,
				Has: current[property], Usual: usual, Like: p.votes[usual],
			})
		}
	}
	return oddities
}
