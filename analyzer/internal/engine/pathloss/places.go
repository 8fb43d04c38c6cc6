package pathloss

import (
	"slices"

	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/entity"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/routing"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/topology"
)

// places turns the parts of the fabric's map into names, links and ports, and back.
type places struct{ topology *topology.Stage }

// Map returns the fabric as it is now.
func (p places) Map() *routing.Map { return p.topology.Routes.Map() }

func (p places) namesOf(parts []routing.Part) (names []routing.Name) {
	for _, part := range parts {
		names = append(names, p.Map().Name(part))
	}
	return names
}

func (p places) partsNamed(names []routing.Name) (parts []routing.Part) {
	for _, name := range names {
		if part, found := p.Map().Find(name); found {
			parts = append(parts, part)
		}
	}
	return parts
}

// linksOf returns those of some parts, each once.
func (p places) linksOf(parts []routing.Part) (links []routing.Part) {
	for _, part := range parts {
		links = append(links, p.Map().LinksOf(part)...)
	}
	slices.SortFunc(links, func(a, b routing.Part) int { return a.Index - b.Index })
	return slices.Compact(links)
}

// portOf returns the port under which a link's incidents and counters are filed.
func (p places) portOf(link routing.Part) entity.Entity {
	first := p.Map().Cable(link).Ends[0]
	owner, port, _ := p.topology.PortWithGUID(first.GUID, first.Port)
	return owner.WithPort(port.ID)
}

// trace takes two ports that the map has.
func (p places) trace(e ends, path *routing.Path) {
	from, _ := p.Map().Host(e.From)
	to, _ := p.Map().Host(e.To)
	p.Map().Trace(from, to, path)
}

// railsBetween returns the pairs of ports that two ends may have used. Unless both devices are known, a rail joins those of one name.
func (p places) railsBetween(a, b End) (rails []ends) {
	ours, theirs := p.portsOf(a), p.portsOf(b)
	for _, from := range ours {
		for _, to := range theirs {
			if from.Device == to.Device && from.Port == to.Port || len(ours) == 1 && len(theirs) == 1 {
				rails = append(rails, ends{from, to})
			}
		}
	}
	return rails
}

func (p places) portsOf(end End) []routing.HostPort {
	return slices.DeleteFunc(p.Map().PortsOf(end.Node), func(port routing.HostPort) bool { return end.Device != "" && port.Device != end.Device })
}
