package jobs

import (
	"slices"
	"time"

	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/entity"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/inventory"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/state"
)

const maxDropsPerNode = 16

// Drop is one loss of a link, however short.
type Drop struct {
	Port entity.PortID `json:"port"`
	At   time.Time     `json:"at"`
}

// NodeDrops holds a node's latest drops, in order.
type NodeDrops struct {
	Drops []Drop `json:"drops"`
}

// MoveTimes implements state.Record.
func (n *NodeDrops) MoveTimes(move state.Mover) {
	for i := range n.Drops {
		move.Times(&n.Drops[i].At)
	}
}

// Drops remembers the links that have dropped lately. One that is back in seconds opens no incident, and can still hang a job.
type Drops struct {
	table *state.Table[string, NodeDrops]
}

func newDrops(db *state.DB, nodes *inventory.Nodes) *Drops {
	d := &Drops{table: state.NewTableBeside[string, NodeDrops](db, "drop", nodes.Records())}
	d.table.ExpireAt(func(n *NodeDrops) time.Time { return n.Drops[len(n.Drops)-1].At.Add(Memory) })
	return d
}

// Add takes a drop.
func (d *Drops) Add(node string, drop Drop) {
	d.table.Upsert(node, func(n *NodeDrops) {
		n.Drops = append(slices.Clip(n.Drops[max(0, len(n.Drops)-maxDropsPerNode+1):]), drop)
	})
}

// Records returns the table, by node.
func (d *Drops) Records() state.View[string, NodeDrops] { return d.table }
