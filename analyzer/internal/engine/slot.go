package engine

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/rdmawatch/rdmawatch/model"
)

const maxPorts = 1024

// slot is a port's place in a node. It outlives renames, reboots and the port itself.
type slot struct {
	Key string `json:"key"`
	packedPort
	Best best `json:"best,omitzero"`
	// ChangedAt is when the link last went up or down.
	ChangedAt time.Time `json:"changed_at,omitzero"`
	Missing   bool      `json:"missing,omitempty"`
	Retyped   bool      `json:"retyped,omitempty"`
	SMChanged bool      `json:"sm_changed,omitempty"`
	Rises     []rise    `json:"rises,omitempty"`
}

// best is the best that a port has been seen to do.
type best struct {
	Up    bool            `json:"up,omitempty"`
	Layer model.LinkLayer `json:"layer,omitempty"`
	Link  model.Link      `json:"link,omitzero"`
}

func (s *slot) baseline() model.Baseline {
	return model.Baseline{Device: s.Common.Device, Number: s.Common.Number, PCI: s.Common.PCI, GUID: s.GUID, Up: s.Best.Up, Layer: s.Best.Layer, Link: s.Best.Link}
}

// deviceKey names the adapter function that the slot is on.
func (s *slot) deviceKey() string { return s.Key[:len(s.Key)-len(strconv.Itoa(s.Common.Number))-1] }

func newSlot(port model.Port) *slot {
	return &slot{Key: cmp.Or(port.PCI, port.NodeGUID, port.Device) + "/" + strconv.Itoa(port.Number), packedPort: pack(port)}
}

// findSlot recognises a port by its PCI address, else its GUID, else its name.
func findSlot(slots []*slot, port model.Port) int {
	for _, same := range []func(known *slot) bool{
		func(known *slot) bool { return port.PCI != "" && known.Common.PCI == port.PCI },
		func(known *slot) bool {
			return port.NodeGUID != "" && known.NodeGUID == port.NodeGUID && known.Common.Device == port.Device
		},
		func(known *slot) bool { return port.NodeGUID != "" && known.NodeGUID == port.NodeGUID },
		func(known *slot) bool { return port.GUID != "" && known.GUID == port.GUID },
		func(known *slot) bool {
			return known.Common.Device == port.Device && (known.Common.PCI == "" || port.PCI == "")
		},
	} {
		if i := slices.IndexFunc(slots, func(s *slot) bool { return s.Common.Number == port.Number && same(s) }); i >= 0 {
			return i
		}
	}
	return -1
}

func (e *Engine) applyHost(n *node, host *model.Host, at time.Time) {
	e.book.remove(n)
	e.fleet.add(n, -1)
	var dropped []*slot
	e.changeNode(n, at, func() {
		rebooted := n.BootID != "" && host.BootID != "" && host.BootID != n.BootID
		if rebooted && !n.StoppedCleanly {
			n.CrashedAt = at
		}
		if host.Uptime > 0 {
			n.BootedAt = at.Add(-host.Uptime)
		}
		if host.Partial {
			for _, port := range host.Ports {
				n.Slots = append(n.Slots, newSlot(port))
			}
		} else {
			dropped = n.readPorts(host.Ports, at, !rebooted && !n.Stale)
		}
		n.BootID, n.Read, n.FromFiles, n.Stale, n.StoppedCleanly = host.BootID, true, host.Partial, false, n.Goodbye
		e.claimCables(n)
		e.noteJobs(n, host.Jobs, at)
		n.claimAddresses(host, at)
		e.book.add(n)
		e.fleet.add(n, 1)
		if e.fleet.settle() {
			e.reassessAll()
		}
	})
	// A drop that the agent saw counts towards flapping, even if link_downed is saturated.
	for _, s := range dropped {
		e.noteRise(n, s, map[string]uint64{"observed_link_down": 1}, s.ownReadout(0, at))
	}
}

// readPorts brings the slots up to date and returns those whose link has just dropped.
func (n *node) readPorts(ports []model.Port, at time.Time, continuous bool) (dropped []*slot) {
	unseen := slices.Clone(n.Slots)
	for _, port := range ports {
		port.Device = tidy(port.Device)
		i := findSlot(unseen, port)
		if i < 0 {
			s := newSlot(port)
			for slices.ContainsFunc(n.Slots, func(known *slot) bool { return known.Key == s.Key }) {
				s.Key = port.Device + "@" + s.Key
			}
			s.learn(&commonPort{})
			n.Slots = append(n.Slots, s)
			continue
		}
		s, before := unseen[i], unseen[i].Common
		unseen = slices.Delete(unseen, i, i+1)
		s.Missing = false
		s.setPort(port)
		s.learn(before)
		if port.Up() != before.Up() {
			s.ChangedAt = at
			if continuous && port.State == model.StateDown {
				dropped = append(dropped, s)
			}
		}
	}
	for _, s := range unseen {
		s.Missing = true
	}
	n.Slots = slices.DeleteFunc(n.Slots, func(s *slot) bool {
		return s.Missing && (s.Common.Virtual || !s.Best.Up || len(n.Slots) > 2*maxPorts)
	})
	return dropped
}

// learn raises the baseline to the current reading. It never lowers it: a fault
// does not become normal by lasting.
func (s *slot) learn(before *commonPort) {
	port, known := s.Common, &s.Best
	s.SMChanged = before.SMLID != 0 && port.SMLID != 0 && before.SMLID != port.SMLID
	s.Retyped = false
	fixed := (port.Configured == model.InfiniBand || port.Configured == model.Ethernet) && !port.ConfigPending
	switch {
	case fixed && port.Layer == port.Configured && known.Layer != "" && known.Layer != port.Layer:
		// The firmware setting says that this is meant, so the old link layer's history ends.
		s.Retyped = before.Configured != port.Configured || before.ConfigPending
		*known = best{Layer: port.Layer}
	case !known.Up && (port.Up() || known.Layer == ""):
		// Until it has had a link, an auto-sensing port may show either layer.
		known.Layer = port.Layer
	}
	if port.Up() && port.Layer == known.Layer {
		known.Up = true
		if port.Layer == model.InfiniBand {
			known.Link = model.Link{Speed: max(known.Link.Speed, port.Active.Speed), Width: max(known.Link.Width, port.Active.Width)}
		}
	}
}

// slotsNamed returns the slots that a log line's fields can mean.
func (n *node) slotsNamed(fields map[string]string) []*slot {
	if n == nil || fields["netdev"]+fields["device"]+fields["pci"] == "" {
		return nil
	}
	number := portIn(fields)
	for _, matches := range []func(p *commonPort) bool{
		func(p *commonPort) bool {
			return slices.ContainsFunc(p.Netdevs, func(d model.Netdev) bool { return d.Name == fields["netdev"] })
		},
		func(p *commonPort) bool { return p.Device != "" && p.Device == fields["device"] },
		func(p *commonPort) bool { return p.PCI != "" && p.PCI == fields["pci"] },
	} {
		var found []*slot
		for _, s := range n.Slots {
			if matches(s.Common) {
				found = append(found, s)
			}
		}
		if i := slices.IndexFunc(found, func(s *slot) bool { return s.Common.Number == number }); i >= 0 {
			return found[i : i+1]
		} else if len(found) > 0 {
			return found
		}
	}
	return nil
}

func (n *node) slot(key string) *slot {
	if n != nil {
		if i := slices.IndexFunc(n.Slots, func(s *slot) bool { return s.Key == key }); i >= 0 {
			return n.Slots[i]
		}
	}
	return nil
}
