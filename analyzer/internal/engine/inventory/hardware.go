package inventory

import (
	"slices"
	"time"

	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/entity"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/state"
	"github.com/rdmawatch/rdmawatch/model"
)

// maxRememberedPorts bounds a node's ports, with those that have gone missing.
const maxRememberedPorts = 2048

// Hardware is what readings have shown of one node.
type Hardware struct {
	Name string `json:"name"`
	// Read is set once there has been a reading, and FromFiles if that was pieced together.
	Read      bool      `json:"read,omitempty"`
	FromFiles bool      `json:"from_files,omitempty"`
	Ports     Ports     `json:"ports,omitempty"`
	Addresses []Address `json:"addresses,omitempty"`
}

// MoveTimes implements state.Record.
func (h *Hardware) MoveTimes(move state.Mover) {
	h.Ports = h.Ports.Moved(move)
	for i := range h.Addresses {
		address := &h.Addresses[i]
		address.From = instantOf(move.Moved(address.From.time()))
		address.Until = instantOf(move.Moved(address.Until.time()))
	}
}

func (h *Hardware) equals(other *Hardware) bool {
	return h.Name == other.Name && h.Read == other.Read && h.FromFiles == other.FromFiles &&
		slices.EqualFunc(h.Ports, other.Ports, isSamePort) && slices.Equal(h.Addresses, other.Addresses)
}

// after returns hardware as a reading leaves it, and the ports that it shows to have gone down.
func (r *Readings) after(h Hardware, host *model.Host, overrides []model.RoleOverride, at time.Time) (Hardware, []entity.PortID) {
	var dropped []entity.PortID
	known := h.Ports
	if host.Partial {
		// Files may show one port twice, in different states.
		h.Ports = slices.Clone(known)
		for _, reading := range host.Ports {
			h.Ports = append(h.Ports, NewPort(reading))
		}
	} else {
		h.Ports, dropped = readPorts(known, withContainers(host.Ports, known), at)
	}
	if !slices.EqualFunc(h.Ports, known, hasSameRoleInputs) {
		h.Ports = r.withRoles(h.Ports, overrides)
	}
	h.Read = true
	h.FromFiles = host.Partial
	current := appendAddresses(make([]Address, 0, usualAddresses), host.Addresses, h.Ports)
	current = appendPodAddresses(current, host.Pods, h.Ports)
	h.Addresses = updateAddresses(h.Addresses, current, at)
	return h, dropped
}

// hasSameRoleInputs spares working out the roles again for a reading that repeats the last.
func hasSameRoleInputs(a, b Port) bool {
	return a.Common == b.Common && a.Missing == b.Missing && a.Common.Role != ""
}

func readPorts(known Ports, readings []model.Port, at time.Time) (ports Ports, dropped []entity.PortID) {
	ports = slices.Clone(known)
	seen := make([]bool, len(known))
	for _, reading := range readings {
		reading.Device = state.Tidy(reading.Device)
		i := recognise(known, seen, reading)
		if i < 0 {
			ports = append(ports, withUniqueID(FirstSeen(reading), ports))
			continue
		}
		seen[i] = true
		ports[i] = known[i].After(reading, at)
		if known[i].Common.Up() && reading.State == model.StateDown {
			dropped = append(dropped, ports[i].ID)
		}
	}
	for i := range known {
		if !seen[i] && !known[i].Missing {
			ports[i].Missing = true
			ports[i].ChangedAt = at
		}
	}
	return ports, dropped
}

// withUniqueID is for two devices on one PCI function.
func withUniqueID(port Port, others Ports) Port {
	for others.index(func(other *Port) bool { return other.ID == port.ID }) >= 0 {
		port.ID.Adapter = port.Common.Device + "@" + port.ID.Adapter
	}
	return port
}

// recognise finds a reading's port among those not yet seen: by its PCI address, else its GUID, else its name.
func recognise(known Ports, seen []bool, reading model.Port) int {
	for _, isSame := range []func(*Port) bool{
		func(p *Port) bool {
			return reading.PCI != "" && p.Common.PCI == reading.PCI && p.Common.Device == reading.Device
		},
		func(p *Port) bool { return reading.PCI != "" && p.Common.PCI == reading.PCI },
		func(p *Port) bool {
			return reading.NodeGUID != "" && p.NodeGUID == reading.NodeGUID && p.Common.Device == reading.Device
		},
		func(p *Port) bool { return reading.NodeGUID != "" && p.NodeGUID == reading.NodeGUID },
		func(p *Port) bool { return reading.GUID != "" && p.GUID == reading.GUID },
		func(p *Port) bool {
			// A guest that has moved to another host finds its functions at other addresses.
			return p.Common.Device == reading.Device && (p.Common.PCI == "" || reading.PCI == "" || p.Common.Virtual && reading.Virtual)
		},
	} {
		for i := range known {
			if !seen[i] && known[i].Common.Number == reading.Number && isSame(&known[i]) {
				return i
			}
		}
	}
	return -1
}

// Readings holds every node's hardware.
type Readings struct {
	table *state.Table[string, Hardware]
	// assigned is room for withRoles.
	assigned []model.Port
}

func newReadings(db *state.DB, nodes *Nodes, shared *sharedValues) *Readings {
	table := state.NewTableBeside[string, Hardware](db, "hardware", nodes.Records())
	table.CompactWith(shared.compactHardware)
	return &Readings{table: table}
}

// Of returns a node's hardware, or the zero value.
func (r *Readings) Of(name string) Hardware {
	hardware, _ := r.table.Get(name)
	return hardware
}

// put spares the store a reading that repeats the last.
func (r *Readings) put(hardware Hardware) {
	if !hardware.equals(r.table.Peek(hardware.Name)) {
		r.table.Put(hardware.Name, hardware)
	}
}

// Import adds hardware from a store of an earlier format.
func (r *Readings) Import(hardware Hardware) { r.put(hardware) }

// Recall gives a node the baselines that an analyzer has learned. It comes before the node's first reading.
func (r *Readings) Recall(name string, baselines []model.Baseline) {
	hardware := Hardware{Name: name}
	for _, b := range baselines {
		port := NewPort(model.Port{
			Device: b.Device, Number: b.Number, GUID: b.GUID, Role: b.Role, RoleReason: b.RoleReason,
			Adapter: model.Adapter{PCI: b.PCI, Board: b.Board, Virtual: b.Virtual},
		})
		port.Best = Best{Up: b.Up, Layer: b.Layer, Link: b.Link, Rate: b.Rate}
		port.Missing = !b.MissingSince.IsZero()
		port.ChangedAt = b.MissingSince
		hardware.Ports = append(hardware.Ports, port)
	}
	r.put(hardware)
}
