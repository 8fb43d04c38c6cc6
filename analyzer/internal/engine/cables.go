package engine

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/rdmawatch/rdmawatch/model"
)

const mostCables = 256

// cable is what sweeps have shown of one port's link.
type cable struct {
	model.Cable
	// SweptAt keeps a second sweeper's older news from undoing the first's.
	SweptAt time.Time `json:"swept_at"`
	// SilentSubnet is set while the subnet manager does not answer this port.
	SilentSubnet string `json:"silent_subnet,omitempty"`
}

func (s *slot) cableKey() string {
	return cmp.Or(s.GUID, s.Common.Device) + "/" + strconv.Itoa(s.Common.Number)
}

// dress adds to a port's reading what only a sweep can see.
func (n *node) dress(s *slot) {
	if c := n.Cables[s.cableKey()]; c != nil {
		far, port := c.Ends[1], s.port()
		port.Peer, port.Usual = model.Peer{Name: model.Place(far.Name, far.Device, 0), Port: far.Port, LID: far.LID}, c.Usual
		if port.Possible = (model.Link{}); c.Active == port.Active {
			port.Possible = c.Possible
		}
		s.setPort(port)
	}
}

func (n *node) setCable(s *slot, c *cable) {
	if n.Cables == nil {
		n.Cables = map[string]*cable{}
	}
	n.Cables[s.cableKey()] = c
}

// findEnd returns the slot of a cable's end, if it has one: an agent's by GUID or else by name, before one that only sweeps know.
func (e *Engine) findEnd(end model.CableEnd) (*node, *slot) {
	var fallback *node
	var theirs *slot
	for _, n := range e.book[end.GUID] {
		for _, s := range n.Slots {
			switch {
			case s.Common.Number != end.Port || s.GUID != end.GUID && !s.Common.Switch:
			case !n.Agentless && !s.Missing:
				return n, s
			case !n.Agentless: // its adapter has failed, or has moved to a node that comes later
				fallback, theirs = n, s
			case fallback == nil || fallback.Agentless:
				fallback, theirs = n, s
			}
		}
	}
	if n := e.nodeNamed(end.Name); n != nil && !n.Agentless && !end.Switch && n.slotAt(end.Device, end.Port) != nil {
		return n, n.slotAt(end.Device, end.Port)
	}
	return fallback, theirs
}

// addEnd gives a slot to a port that no agent reports.
func (e *Engine) addEnd(end model.CableEnd) (*node, *slot) {
	name := end.Name
	if n := e.nodes[name]; n != nil && !n.Agentless {
		name += "@fabric"
	}
	if e.nodes[name] == nil && len(e.nodes) >= mostRemembered {
		return nil, nil
	}
	n, s := e.node(name), newSlot(model.Port{Device: end.Device, Number: end.Port, Switch: end.Switch})
	if len(n.Slots) >= maxPorts {
		return nil, nil
	}
	address := address{Name: end.GUID}
	if !end.Switch {
		s.Key, s.GUID = end.GUID+"/"+strconv.Itoa(end.Port), end.GUID
		address.Slot = s.Key
	}
	if !slices.Contains(n.Addresses, address) {
		n.Addresses = append(n.Addresses, address)
	}
	// A switch that has been replaced keeps its name and its ports.
	if known := n.slot(s.Key); known != nil {
		s = known
	} else {
		n.Slots = append(n.Slots, s)
	}
	n.Agentless = true
	e.book.add(n)
	return n, s
}

// dropEnd forgets a port that only sweeps knew.
func (e *Engine) dropEnd(n *node, s *slot) {
	e.book.remove(n)
	n.Slots = slices.DeleteFunc(n.Slots, func(known *slot) bool { return known == s })
	n.Addresses = slices.DeleteFunc(n.Addresses, func(a address) bool { return a.Slot == s.Key })
	delete(n.Cables, s.cableKey())
	e.book.add(n)
	if e.changeNode(n, e.meta.Now, func() {}); len(n.Slots) == 0 {
		e.forget(n)
	}
}

// welcome returns the node of an agent. If only sweeps knew it so far, it starts afresh but for its cables.
func (e *Engine) welcome(name string) *node {
	swept := e.node(name)
	if !swept.Agentless {
		return swept
	}
	e.forget(swept)
	n := e.node(name)
	n.Cables = swept.Cables
	return n
}

// claimCables takes over what sweeps filed under another name, and dresses a fresh reading.
func (e *Engine) claimCables(n *node) {
	current := map[string]bool{}
	for _, s := range n.Slots {
		for _, other := range slices.Clone(e.book[s.GUID]) {
			if theirs := other.slot(s.cableKey()); other.Agentless && theirs != nil {
				n.setCable(s, other.Cables[s.cableKey()])
				e.dropEnd(other, theirs)
			}
		}
		current[s.cableKey()] = true
		n.dress(s)
	}
	maps.DeleteFunc(n.Cables, func(key string, _ *cable) bool { return !current[key] })
}

func isUsable(end model.CableEnd) bool {
	return model.ValidNodeName(end.Name) && end.Device == tidy(end.Device) && end.GUID != "" &&
		end.GUID == numberAddress("guid", end.GUID) && len(end.Totals) <= mostCounters
}

func (e *Engine) applyFabric(fabric *model.Fabric, at time.Time) {
	changed := map[string]*node{}
	for _, seen := range fabric.Cables {
		if !isUsable(seen.Ends[0]) || !isUsable(seen.Ends[1]) {
			continue
		}
		switch n, s := e.findEnd(seen.Ends[1]); {
		case s != nil && n.Agentless: // it was the first end of a cable that has been moved
			e.dropEnd(n, s)
		case s != nil: // two hosts, back to back
			reversed := seen
			reversed.Ends = [2]model.CableEnd{seen.Ends[1], seen.Ends[0]}
			n.setCable(s, &cable{Cable: reversed})
			n.dress(s)
			changed[n.Name] = n
		}
		n, s := e.findEnd(seen.Ends[0])
		if s == nil && seen.State != model.StateDown {
			n, s = e.addEnd(seen.Ends[0])
		}
		if s != nil {
			e.applyCable(n, s, seen, fabric.Interval, at)
			changed[n.Name] = n
		}
	}
	if fabric.Manager != nil {
		if n := e.applyManager(*fabric.Manager); n != nil {
			changed[n.Name] = n
		}
	}
	for _, n := range sortedValues(changed) {
		if e.nodes[n.Name] == n {
			e.changeNode(n, at, func() {})
		}
	}
}

func (e *Engine) applyCable(n *node, s *slot, seen model.Cable, interval time.Duration, at time.Time) {
	before := cmp.Or(n.Cables[s.cableKey()], &cable{})
	if at.Before(before.SweptAt) {
		return
	}
	var rises [2]map[string]uint64
	for i := range seen.Ends {
		seen.Ends[i], rises[i] = advanceTotals(before.Ends[i], seen.Ends[i])
	}
	n.setCable(s, &cable{seen, at, before.SilentSubnet})
	if n.Agentless {
		s.readSwept(seen, at)
	}
	n.dress(s)
	// Both ends count the same drops, and the errors that come with one say nothing about the cable.
	if drops := max(rises[0]["link_downed"], rises[1]["link_downed"]); drops > 0 {
		rises = [2]map[string]uint64{{"link_downed": drops}}
	}
	if !n.Agentless {
		rises[0] = nil // its agent reports them
	}
	for i, end := range seen.Ends {
		e.countErrors(n, s, rises[i], readout{interval, at, "sweep", model.Place(end.Name, end.Device, end.Port)})
	}
	if n.Agentless && seen.State == model.StateDown && before.State != model.StateDown && before.State != "" {
		e.noteRise(n, s, map[string]uint64{"observed_link_down": 1}, readout{at: at, source: "sweep", place: model.Place(n.Name, s.Common.Device, s.Common.Number)})
	}
}

// advanceTotals returns an end with all that is known of its counters, and how they rose. The first
// totals are only a baseline, and so is a lower one. A counter that a sweep leaves out keeps its value.
func advanceTotals(before, now model.CableEnd) (model.CableEnd, map[string]uint64) {
	if before.GUID != now.GUID || before.Port != now.Port || !before.Counted {
		return now, nil
	}
	totals, rises := map[string]uint64{}, map[string]uint64{}
	maps.Copy(totals, before.Totals)
	for name, total := range now.Totals {
		if total > totals[name] {
			rises[name] = total - totals[name]
		}
		totals[name] = total
	}
	if now.Counted = true; len(totals) <= mostCounters {
		now.Totals = totals
	}
	return now, rises
}

// readSwept takes a cable as the reading of a port that no agent reports.
func (s *slot) readSwept(seen model.Cable, at time.Time) {
	before, end := s.Common, seen.Ends[0]
	port := model.Port{Device: end.Device, Number: end.Port, GUID: s.GUID, Switch: end.Switch, Layer: model.InfiniBand, LID: end.LID}
	// Without an agent, a host whose link is down cannot be told from one that is switched off.
	if end.Switch || seen.State != model.StateDown {
		port.State, port.Phys, port.Rate, port.Active = seen.State, seen.Phys, seen.Rate, seen.Active
	}
	s.setPort(port)
	if s.learn(before); s.Common.Up() != before.Up() && before.Layer != "" {
		s.ChangedAt = at
	}
}

// applyManager returns the node whose port has news of the subnet manager, or nil.
func (e *Engine) applyManager(manager model.Manager) *node {
	n, s := e.findEnd(manager.From)
	if s == nil || n.Cables[s.cableKey()] == nil {
		return nil
	}
	c, subnet := n.Cables[s.cableKey()], ""
	if manager.Silent {
		subnet = cmp.Or(tidy(manager.Subnet), manager.From.GUID)
	}
	if subnet == c.SilentSubnet || manager.Silent && e.isKnownSilent(subnet) {
		return nil
	}
	c.SilentSubnet = subnet
	return n
}

// isKnownSilent makes two sweepers' reports of one subnet manager one incident.
func (e *Engine) isKnownSilent(subnet string) bool {
	for _, n := range e.nodes {
		for _, c := range n.Cables {
			if c != nil && c.SilentSubnet == subnet && !n.away() {
				return true
			}
		}
	}
	return false
}
