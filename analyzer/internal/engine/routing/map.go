// Package routing works out which switches and links the packets between two hosts cross.
package routing

import (
	"slices"
	"time"

	"github.com/rdmawatch/rdmawatch/model"
)

// none stands for no switch, link or group, where an index is expected.
const none = -1

// HostPort is a port of a node, by the names that its agent gives it.
type HostPort struct {
	Node   string `json:"node"`
	Device string `json:"device"`
	Port   int    `json:"port"`
}

// EndsOf returns the two ports of a node's route.
func EndsOf(node string, route model.Route) (from, to HostPort) {
	return HostPort{node, route.Device, route.Port}, HostPort{route.Peer, route.PeerDevice, route.PeerPort}
}

// RouteTo returns the route from this port to another.
func (p HostPort) RouteTo(to HostPort) model.Route {
	return model.Route{Device: p.Device, Port: p.Port, Peer: to.Node, PeerDevice: to.Device, PeerPort: to.Port}
}

// Table is a switch's forwarding table, with its times.
type Table struct {
	model.ForwardingTable
	// ReadAt is when a sweep last told of it, and ReroutedAt when one last found that it sends some LID another way.
	ReadAt     time.Time `json:"read_at"`
	ReroutedAt time.Time `json:"rerouted_at,omitzero"`
}

// Host is where a host's port joins the fabric.
type Host struct {
	// Index counts the hosts' ports from 0.
	Index     int
	leaf, lid int
}

type fabricSwitch struct {
	name  string
	table Table
	// links lists those to other switches, the dead ones too.
	links []int
	// hops holds by its number where each port leads. Tracing a fleet's paths reads little else, so it is kept small.
	hops  []hop
	hosts []Host
	group int
}

// linkAt returns the link on a port, if that leads to another switch.
func (s *fabricSwitch) linkAt(port int) (link int, found bool) {
	if port < 0 || port >= len(s.hops) {
		return 0, false
	}
	return int(s.hops[port].link), s.hops[port].isCabled
}

// hop is a link, and the switch at its far end. The zero value leads nowhere.
type hop struct {
	link, next     int32
	isCabled, isUp bool
}

type link struct {
	cable model.Cable
	// ends holds its switches, in the order of the cable's ends.
	ends [2]int
}

func (l *link) isUp() bool { return l.cable.State != model.StateDown }

func (l *link) across(from int) int { return l.ends[0] + l.ends[1] - from }

// Map is a fabric at one moment. It never changes, so goroutines may share it.
type Map struct {
	switches []fabricSwitch
	byName   map[string]int
	links    []link
	groups   []group
	hosts    map[HostPort]Host
	ports    []HostPort
	byNode   map[string][]HostPort
	// hasTables is set if some switch has one.
	hasTables bool
}

// NewMap takes each cable once. tableOf returns the table of the switch with a GUID, or the zero value.
func NewMap(cables []model.SweptCable, tableOf func(guid string) Table) *Map {
	m := &Map{byName: map[string]int{}, hosts: map[HostPort]Host{}, byNode: map[string][]HostPort{}}
	switchAt := func(end model.CableEnd) int {
		index, known := m.byName[end.Name]
		if !known {
			index = len(m.switches)
			m.byName[end.Name] = index
			m.switches = append(m.switches, fabricSwitch{name: end.Name, table: tableOf(end.GUID)})
			m.hasTables = m.hasTables || len(m.switches[index].table.Ports) > 0
		}
		return index
	}
	for _, cable := range cables {
		switch near, far := cable.Ends[0], cable.Ends[1]; {
		case near.Switch && far.Switch:
			m.addLink(link{cable.Cable, [2]int{switchAt(near), switchAt(far)}})
		case far.Switch:
			m.addHost(near, switchAt(far))
		}
	}
	m.groupSwitches()
	return m
}

func (m *Map) addLink(l link) {
	for i, end := range l.ends {
		m.switches[end].links = append(m.switches[end].links, len(m.links))
		if port := l.cable.Ends[i].Port; port >= 0 && port < model.NoPort {
			at := &m.switches[end]
			at.hops = append(at.hops, make([]hop, max(port+1-len(at.hops), 0))...)
			at.hops[port] = hop{int32(len(m.links)), int32(l.across(end)), true, l.isUp()}
		}
	}
	m.links = append(m.links, l)
}

func (m *Map) addHost(end model.CableEnd, leaf int) {
	port := HostPort{end.Name, end.Device, end.Port}
	m.hosts[port] = Host{Index: len(m.ports), leaf: leaf, lid: end.LID}
	m.ports = append(m.ports, port)
	m.byNode[port.Node] = append(m.byNode[port.Node], port)
	m.switches[leaf].hosts = append(m.switches[leaf].hosts, m.hosts[port])
}

// Host returns where a port joins the fabric, if that is known.
func (m *Map) Host(port HostPort) (Host, bool) {
	host, found := m.hosts[port]
	return host, found
}

// Ports returns the hosts' ports by their index, in a list that the caller must not change.
func (m *Map) Ports() []HostPort { return m.ports }

// PortsOf returns those of one node.
func (m *Map) PortsOf(node string) []HostPort { return slices.Clone(m.byNode[node]) }

// Mates returns up to so many hosts on the leaf of a port that the map has, in a list that the caller must not change.
func (m *Map) Mates(port HostPort, limit int) []Host {
	hosts := m.switches[m.hosts[port].leaf].hosts
	return hosts[:min(len(hosts), limit)]
}

// HasTables reports whether any route can be followed link by link.
func (m *Map) HasTables() bool { return m.hasTables }

// Path is what a round trip between two hosts crosses.
type Path struct {
	// Parts holds each once: the links and switches that the tables give, and the groups that any other route would cross too.
	Parts []Part
	// IsTraced is set if the tables lead all the way there and back.
	IsTraced bool
	// ReroutedAt is when the table of a switch on it last changed. Earlier packets may have gone another way.
	ReroutedAt time.Time
}

// Trace fills in the path between two hosts, and reuses its memory. Acknowledgements can return another way, so both ways count.
func (m *Map) Trace(from, to Host, path *Path) {
	*path = Path{Parts: path.Parts[:0]}
	path.IsTraced = m.follow(from, to, path) && m.follow(to, from, path)
	if !path.IsTraced {
		path.Parts = path.Parts[:0]
	}
	path.add(Part{Switch, from.leaf})
	path.add(Part{Switch, to.leaf})
	m.climb(m.switches[from.leaf].group, m.switches[to.leaf].group, path)
}

func (m *Map) follow(from, to Host, path *Path) (arrives bool) {
	const maxHops = 16
	at := from.leaf
	for range maxHops {
		here := &m.switches[at]
		path.add(Part{Switch, at})
		if at == to.leaf {
			return true
		}
		if here.table.ReroutedAt.After(path.ReroutedAt) {
			path.ReroutedAt = here.table.ReroutedAt
		}
		port := int(here.table.PortTo(to.lid))
		if port >= len(here.hops) || !here.hops[port].isUp {
			return false
		}
		path.add(Part{Link, int(here.hops[port].link)})
		at = int(here.hops[port].next)
	}
	return false
}

// Crosses reports whether a part is on the path.
func (p *Path) Crosses(part Part) bool { return slices.Contains(p.Parts, part) }

func (p *Path) add(part Part) {
	if !p.Crosses(part) {
		p.Parts = append(p.Parts, part)
	}
}
