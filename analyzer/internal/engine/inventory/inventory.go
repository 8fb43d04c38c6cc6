// Package inventory knows each node: its agent, its ports and their baselines, its addresses, jobs
// and probed paths. Across nodes it knows who has which address, and what is usual in the fleet.
package inventory

import (
	"time"

	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/entity"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/state"
	"github.com/rdmawatch/rdmawatch/model"
)

// Stage is the inventory stage.
type Stage struct {
	Nodes     *Nodes
	Hardware  *Readings
	Paths     *Paths
	Addresses *AddressBook
	Fleet     *Fleet
	Census    *Census

	shared *sharedValues
}

// New adds its tables to a DB.
func New(db *state.DB) *Stage {
	shared := newSharedValues()
	nodes := newNodes(db, shared)
	readings := newReadings(db, nodes, shared)
	return &Stage{
		Nodes:     nodes,
		Hardware:  readings,
		Paths:     newPaths(db, nodes, shared),
		Addresses: newAddressBook(nodes.table, readings.table),
		Fleet:     newFleet(readings.table),
		Census:    newCensus(db, nodes.table),
		shared:    shared,
	}
}

// ApplyHost takes a reading of a node's ports, and returns those whose link has just dropped.
func (s *Stage) ApplyHost(name, epoch string, host *model.Host, overrides []model.RoleOverride, at time.Time) (dropped []entity.PortID) {
	node, _ := s.Nodes.Get(name)
	known := s.Hardware.Of(name)
	if !known.Read && !host.Partial {
		known.Ports = s.inheritBaselines(name, host)
	}
	continuous := !node.Stale && !node.hasRebooted(host)
	hardware, dropped := s.Hardware.after(known, host, overrides, at)
	hardware.Name = name
	s.Hardware.put(hardware)
	s.Nodes.applyHost(name, epoch, host, at)
	if !continuous {
		return nil
	}
	return dropped
}

// ApplyAgent takes an agent's word that it has started or is stopping.
func (s *Stage) ApplyAgent(name, epoch string, agent *model.Agent) {
	s.Nodes.applyAgent(name, epoch, agent)
	if !agent.Goodbye {
		s.Paths.forgetStates(name)
	}
}

// Forget drops all that is known of a node.
func (s *Stage) Forget(name string, at time.Time) {
	s.Nodes.forget(name, at)
	s.Hardware.table.Delete(name)
	s.Paths.forget(name)
}

// CompactPorts lets ports share the memory of what they have in common with others.
func (s *Stage) CompactPorts(ports Ports) { s.shared.compactPorts(ports) }

// Gate says when a timer may fire whose outcome the node's own news could change.
type Gate struct {
	// Closed is set while that news may be missing. Otherwise the timer may fire from OpensAt.
	Closed  bool
	OpensAt time.Time
}

// Gate returns the gate of a node. Other entities have an open one.
func (s *Stage) Gate(owner entity.Entity) Gate {
	node, found := s.Nodes.Get(owner.Name)
	if !found || owner.Kind != entity.Node {
		return Gate{}
	}
	return Gate{Closed: node.IsAway() || node.Stale && s.Hardware.Of(node.Name).Read, OpensAt: node.ResumeAt}
}
