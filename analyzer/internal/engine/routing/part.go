package routing

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rdmawatch/rdmawatch/model"
)

// Kind is a type of part.
type Kind uint8

// The kinds. They are stored as these numbers.
const (
	Link     Kind = 0 // a cable between two switches
	Switch   Kind = 1
	Uplinks  Kind = 2 // one of a group's links to higher switches
	Switches Kind = 3 // one of a group's switches
)

// Part is a piece of the fabric that can lose packets. It means something only with its map.
type Part struct {
	Kind  Kind
	Index int
}

// IsGroup reports whether a packet crosses only one of several things that the part stands for.
func (p Part) IsGroup() bool { return p.Kind == Uplinks || p.Kind == Switches }

// Name is a part's name in any map: by a link's first end, a switch, or a group's first switch.
type Name struct {
	Kind   Kind   `json:"kind"`
	Switch string `json:"switch"`
	Port   int    `json:"port,omitempty"`
}

// Count returns how many parts of a kind there are.
func (m *Map) Count(kind Kind) int {
	switch kind {
	case Link:
		return len(m.links)
	case Switch:
		return len(m.switches)
	default:
		return len(m.groups)
	}
}

// Members returns how many links or switches a part stands for, or 0 if they are unknown.
func (m *Map) Members(part Part) int {
	switch part.Kind {
	case Uplinks:
		return len(m.groups[part.Index].uplinks)
	case Switches:
		return len(m.groups[part.Index].switches)
	default:
		return 1
	}
}

func (m *Map) switchesOf(part Part) []int {
	switch part.Kind {
	case Link:
		return m.links[part.Index].ends[:]
	case Switch:
		return []int{part.Index}
	default:
		return m.groups[part.Index].switches
	}
}

// Name returns a part's name.
func (m *Map) Name(part Part) Name {
	name := Name{Kind: part.Kind, Switch: m.switches[m.switchesOf(part)[0]].name}
	if part.Kind == Link {
		name.Port = m.Cable(part).Ends[0].Port
	}
	return name
}

// Find returns the part with a name.
func (m *Map) Find(name Name) (Part, bool) {
	index, found := m.byName[name.Switch]
	switch {
	case !found:
	case name.Kind == Link:
		index, found = m.switches[index].linkAt(name.Port)
	case name.Kind != Switch:
		index = m.switches[index].group
	}
	return Part{name.Kind, index}, found
}

// Cable returns that of a link.
func (m *Map) Cable(link Part) model.Cable { return m.links[link.Index].cable }

// SwitchesOf returns the two ends of a link, or the switches of another part.
func (m *Map) SwitchesOf(part Part) (switches []Part) {
	for _, index := range m.switchesOf(part) {
		switches = append(switches, Part{Switch, index})
	}
	return switches
}

// LinksOf returns the links that a part is or has.
func (m *Map) LinksOf(part Part) (links []Part) {
	var indexes []int
	switch part.Kind {
	case Link:
		return []Part{part}
	case Uplinks:
		indexes = m.groups[part.Index].uplinks
	default:
		for _, index := range m.switchesOf(part) {
			indexes = append(indexes, m.switches[index].links...)
		}
	}
	for _, index := range indexes {
		links = append(links, Part{Link, index})
	}
	return links
}

// Contains reports whether a group stands for a part, among others.
func (m *Map) Contains(group, part Part) bool {
	switch {
	case group.Kind == Uplinks && part.Kind == Link:
		return slices.Contains(m.groups[group.Index].uplinks, part.Index)
	case group.Kind == Switches && part.Kind == Switch:
		return m.switches[part.Index].group == group.Index
	}
	return group == part
}

// TableReadAt returns when the routes over a link or switch were read, or the zero time.
func (m *Map) TableReadAt(part Part) time.Time { return m.switches[m.switchesOf(part)[0]].table.ReadAt }

// Describe names a part for people.
func (m *Map) Describe(part Part) string {
	switch part.Kind {
	case Link:
		ends := m.Cable(part).Ends
		return "the link " + model.Place(ends[0].Name, "", ends[0].Port) + " ↔ " + model.Place(ends[1].Name, "", ends[1].Port)
	case Switch:
		return "the switch " + m.listSwitches(part)
	case Switches:
		return "one of the switches " + m.listSwitches(part)
	}
	if m.Members(part) == 0 {
		return "one of the uplinks of " + m.listSwitches(part)
	}
	return fmt.Sprintf("one of the %d uplinks of %s", m.Members(part), m.listSwitches(part))
}

func (m *Map) listSwitches(part Part) string {
	const maxNames = 4
	var names []string
	for _, index := range m.switchesOf(part) {
		names = append(names, m.switches[index].name)
	}
	slices.Sort(names)
	if len(names) > maxNames {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxNames-1], ", "), len(names)-maxNames+1)
	}
	return strings.Join(names, ", ")
}
