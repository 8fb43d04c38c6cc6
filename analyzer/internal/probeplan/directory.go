// Package probeplan decides which port probes which.
package probeplan

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/routing"
	"github.com/rdmawatch/rdmawatch/model"
	"github.com/rdmawatch/rdmawatch/model/probe"
)

const (
	// peersPerPort is how many ports each port probes, and so how many probe it.
	peersPerPort = 3
	maxPorts     = 64
)

// Directory knows every port that can be probed. The ports of one rail stand in a ring, and each
// probes the next few, so a node that comes or goes changes the plan only for its neighbours.
// It is not safe for concurrent use.
type Directory struct {
	ports map[string][]probe.Port
	rings map[rail][]*member
	// holders counts the ports with each address. Two with the same one are on separate networks that look alike.
	holders map[address]int
	trades  Trades
}

type rail struct {
	subnet string
	number int
}

type address struct {
	rail
	address string
}

type member struct {
	// position is a hash, so that neighbours in the ring are seldom neighbours on a switch.
	position uint64
	node     string
	*probe.Port
}

func railOf(p probe.Port) rail       { return rail{p.Subnet, p.Rail} }
func addressOf(p probe.Port) address { return address{railOf(p), p.Address} }

func positionOf(node string) uint64 {
	sum := sha256.Sum256([]byte(node))
	return binary.BigEndian.Uint64(sum[:])
}

func (m *member) hostPort() routing.HostPort {
	return routing.HostPort{Node: m.node, Device: m.Device, Port: m.Number}
}

func compareRails(a, b rail) int { return cmp.Or(cmp.Compare(a.subnet, b.subnet), a.number-b.number) }

func compareMembers(a, b *member) int {
	if a.position != b.position {
		return cmp.Compare(a.position, b.position)
	}
	return cmp.Or(cmp.Compare(a.node, b.node), cmp.Compare(a.Device, b.Device), a.Number-b.Number)
}

// NewDirectory returns an empty directory.
func NewDirectory() *Directory {
	return &Directory{ports: map[string][]probe.Port{}, rings: map[rail][]*member{}, holders: map[address]int{}}
}

// Set replaces a node's ports, and reports whether they were others. It keeps the list, which must not change.
func (d *Directory) Set(node string, ports []probe.Port) (changed bool) {
	ports = ports[:min(len(ports), maxPorts)]
	if slices.Equal(ports, d.ports[node]) {
		return false
	}
	for _, port := range d.ports[node] {
		d.rings[railOf(port)] = slices.DeleteFunc(d.rings[railOf(port)], func(m *member) bool { return m.node == node })
		if len(d.rings[railOf(port)]) == 0 {
			delete(d.rings, railOf(port))
		}
		d.holders[addressOf(port)]--
		if d.holders[addressOf(port)] == 0 {
			delete(d.holders, addressOf(port))
		}
	}
	position := positionOf(node)
	for at, port := range ports {
		joining := &member{position, node, &ports[at]}
		i, _ := slices.BinarySearchFunc(d.rings[railOf(port)], joining, compareMembers)
		d.rings[railOf(port)] = slices.Insert(d.rings[railOf(port)], i, joining)
		d.holders[addressOf(port)]++
	}
	d.ports[node] = ports
	if len(ports) == 0 {
		delete(d.ports, node)
	}
	return true
}

// Has reports whether a node has a port that can be probed.
func (d *Directory) Has(node string) bool { return len(d.ports[node]) > 0 }

func routeBetween(own probe.Port, peer string, theirs probe.Port) model.Route {
	return model.Route{Device: own.Device, Port: own.Number, Peer: peer, PeerDevice: theirs.Device, PeerPort: theirs.Number}
}

// Routes returns what a node should probe all the time.
func (d *Directory) Routes(node string) (routes []model.Route) {
	ports := d.ports[node]
	routes = slices.Grow(routes, peersPerPort*len(ports))
	own := &member{position: positionOf(node), node: node}
	for i := range ports {
		own.Port = &ports[i]
		ring := d.rings[railOf(ports[i])]
		at, _ := slices.BinarySearchFunc(ring, own, compareMembers)
		from := ring[at].hostPort()
		for _, peer := range d.peersOf(ring, at) {
			to := peer.hostPort()
			if traded, found := d.trades[Path{from, to}]; found && d.CanProbe(node, from.RouteTo(traded)) {
				to = traded
			}
			if route := from.RouteTo(to); !slices.Contains(routes, route) {
				routes = append(routes, route)
			}
		}
	}
	return routes
}

// peersOf returns the members that follow one in its ring.
func (d *Directory) peersOf(ring []*member, at int) (peers []*member) {
	own := ring[at]
	if d.holders[addressOf(*own.Port)] > 1 {
		return nil
	}
	peers = make([]*member, 0, peersPerPort)
	for step := 1; step < len(ring) && len(peers) < peersPerPort; step++ {
		if peer := ring[(at+step)%len(ring)]; peer.node != own.node && d.holders[addressOf(*peer.Port)] == 1 {
			peers = append(peers, peer)
		}
	}
	return peers
}

// SetTrades puts the result of Cover into force, and reports whether it is new.
func (d *Directory) SetTrades(trades Trades) (changed bool) {
	changed = !maps.Equal(trades, d.trades)
	d.trades = trades
	return changed
}

// CanProbe reports whether a node's route joins two ports that belong together.
func (d *Directory) CanProbe(node string, route model.Route) bool {
	return slices.Contains(d.Between(node, route.Peer), route)
}

// Between returns the routes from one node to another, one for each rail that they share.
// If they share none, but each has one port and those are on one subnet, it returns that route.
func (d *Directory) Between(node, peer string) (routes []model.Route) {
	only := len(d.ports[node]) == 1 && len(d.ports[peer]) == 1
	for _, own := range d.ports[node] {
		for _, theirs := range d.ports[peer] {
			if own.Subnet == theirs.Subnet && own.Address != theirs.Address && (own.Rail == theirs.Rail || only) {
				routes = append(routes, routeBetween(own, peer, theirs))
			}
		}
	}
	return routes
}
