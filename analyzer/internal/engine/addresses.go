package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rdmawatch/rdmawatch/internal/hostlist"
	"github.com/rdmawatch/rdmawatch/model"
)

const (
	// addressMemory is how long an address that has moved is remembered, for errors that arrive late.
	addressMemory = 24 * time.Hour
	maxAddresses  = 512
)

// address is one name by which other nodes' errors may call a node, and when it held.
type address struct {
	Name  string  `json:"name"`
	Slot  string  `json:"slot,omitempty"`
	From  instant `json:"from,omitempty"`
	Until instant `json:"until,omitempty"`
	// Hearsay is set on an address from a log line, which an agent's report outranks.
	Hearsay bool `json:"hearsay,omitempty"`
}

// addressBook lists the nodes that have or had each address, by name, so that a restart changes nothing.
type addressBook map[string][]*node

func lidAddress(lid int) string { return "lid " + strconv.Itoa(lid) }

// numberAddress spells a LID or GUID from a log line as the book does.
func numberAddress(kind, text string) string {
	number, err := strconv.ParseUint(cmp.Or(text, "0"), 0, 64)
	switch {
	case err != nil || number == 0:
		return ""
	case kind == "guid":
		return fmt.Sprintf("0x%016x", number)
	case number >= 0xc000: // RoCE's stand-in, or multicast
		return ""
	}
	return lidAddress(int(number))
}

func (n *node) names() []string {
	names := append(make([]string, 0, 2+len(n.Addresses)), hostlist.Canonical(n.Name), hostlist.Canonical(n.Hostname))
	for _, a := range n.Addresses {
		names = append(names, a.Name)
	}
	return names
}

func compareNodes(a, b *node) int { return strings.Compare(a.Name, b.Name) }

func (b addressBook) add(n *node) {
	for _, name := range n.names() {
		if i, listed := slices.BinarySearchFunc(b[name], n, compareNodes); name != "" && !listed {
			b[name] = slices.Insert(b[name], i, n)
		}
	}
}

func (b addressBook) remove(n *node) {
	for _, name := range n.names() {
		if b[name] = slices.DeleteFunc(b[name], func(known *node) bool { return known == n }); len(b[name]) == 0 {
			delete(b, name)
		}
	}
}

// claimAddresses records what a reading shows, and ends the claims that it does not.
func (n *node) claimAddresses(host *model.Host, at time.Time) {
	current := make([]address, 0, len(host.Addresses)+4*len(n.Slots))
	for _, ip := range host.Addresses {
		current = append(current, address{Name: hostlist.Canonical(ip)})
	}
	for _, s := range n.Slots {
		names := make([]string, 0, 8)
		if s.LID > 0 && !s.Common.Switch {
			names = append(names, lidAddress(s.LID))
		}
		for _, gid := range s.GIDs {
			names = append(names, hostlist.Canonical(gid.Address))
		}
		for _, addresses := range s.IPs {
			names = append(names, addresses...)
		}
		for _, name := range append(names, s.GUID) {
			if name != "" && !s.Missing {
				current = slices.DeleteFunc(current, func(a address) bool { return a.Name == name && a.Slot == "" })
				current = append(current, address{Name: name, Slot: s.Key})
			}
		}
	}
	for i := range n.Addresses {
		a := &n.Addresses[i]
		if a.Until != 0 || a.Hearsay {
			continue
		}
		if j := slices.IndexFunc(current, func(c address) bool { return c.Name == a.Name && c.Slot == a.Slot }); j >= 0 {
			current = slices.Delete(current, j, j+1)
		} else {
			a.Until = instantOf(at)
		}
	}
	n.Addresses = slices.DeleteFunc(n.Addresses, func(a address) bool { return a.Until != 0 && at.Sub(a.Until.time()) > addressMemory })
	current = current[:min(len(current), max(0, maxAddresses-len(n.Addresses)))]
	n.Addresses = slices.Grow(n.Addresses, len(current))
	for _, a := range current {
		a.From = instantOf(at)
		n.Addresses = append(n.Addresses, a)
	}
}

// hear records an address that a log line gives as its author's.
func (e *Engine) hear(n *node, name string, at time.Time) {
	name = hostlist.Canonical(name)
	if name == "" || len(n.Addresses) >= maxAddresses/2 || slices.Contains(e.book[name], n) {
		return
	}
	n.Addresses = append(n.Addresses, address{Name: name, From: instantOf(at), Hearsay: true})
	e.book.add(n)
	e.changes.mark(nodeKind, n.Name)
	e.correlateSoon()
}

// nodeNamed returns the node with a host name, short or full, or nil.
func (e *Engine) nodeNamed(name string) *node {
	if n := e.nodes[name]; n != nil {
		return n
	}
	var found *node
	for _, n := range e.book[hostlist.Canonical(name)] {
		switch {
		case hostlist.Canonical(n.Name) == hostlist.Canonical(name) && (found == nil || n.Name < found.Name || hostlist.Canonical(found.Name) != hostlist.Canonical(name)):
			found = n
		case len(e.book[hostlist.Canonical(name)]) == 1:
			found = n
		}
	}
	return found
}

// owner returns who had an address at a time. If several had it, as with LIDs
// on separate subnets or a bridge address on every node, nobody does.
func (e *Engine) owner(name string, at time.Time) (*node, string) {
	const (
		heldThen = iota
		// A port that fails loses its address just before the errors that name it.
		heldLately
		heldAtAnotherTime
		heard
		unrelated
	)
	var (
		owner *node
		slot  string
		best  = unrelated
		tied  bool
	)
	for _, n := range e.book[name] {
		for _, a := range n.Addresses {
			rank := heldAtAnotherTime
			switch {
			case a.Name != name:
				continue
			case a.Hearsay:
				rank = heard
			case at.Before(a.From.time()):
			case a.Until == 0 || at.Before(a.Until.time()):
				rank = heldThen
			case at.Sub(a.Until.time()) < causeReach:
				rank = heldLately
			}
			if rank < best {
				owner, slot, best, tied = n, a.Slot, rank, false
			} else if rank == best && n != owner {
				tied = true
			}
		}
	}
	switch {
	case tied:
		return nil, ""
	case owner == nil:
		return cmp.Or(e.nodeNamed(name), e.nodeNamed(withoutInterfaceSuffix(name))), ""
	}
	return owner, slot
}

// withoutInterfaceSuffix turns n003-ib0, a node's name on its IPoIB interface, into n003.
func withoutInterfaceSuffix(name string) string {
	if i := strings.LastIndex(name, "-ib"); i > 0 && strings.Trim(name[i+3:], "0123456789") == "" {
		return name[:i]
	}
	return name
}
