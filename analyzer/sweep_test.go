package analyzer_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rdmawatch/rdmawatch/analyzer"
	"github.com/rdmawatch/rdmawatch/internal/testkit"
	"github.com/rdmawatch/rdmawatch/model"
	"github.com/rdmawatch/rdmawatch/rules"
)

// sweptCluster is a replay in which each event comes half a minute after the last.
type sweptCluster struct {
	*analyzer.Replay
	now time.Time
	seq map[string]uint64
	// drops is what the switch has counted.
	drops uint64
}

func newSweptCluster(t *testing.T) *sweptCluster {
	catalogue, err := rules.New(nil)
	testkit.Must(t, err)
	start := time.Date(2026, time.March, 1, 0, 0, 0, 0, time.UTC)
	return &sweptCluster{analyzer.NewReplay(catalogue, start), start, map[string]uint64{}, 0}
}

func (c *sweptCluster) send(node string, event model.Event) {
	c.seq[node]++
	event.Seq, event.Time = c.seq[node], c.now
	c.Deliver(model.Batch{Node: node, Epoch: "e", Events: []model.Event{event}})
	c.now = c.now.Add(30 * time.Second)
	c.AdvanceTo(c.now)
}

const sweptGUID = "0x00000000000000a1"

func (c *sweptCluster) sweep(sweeper, described string, width int, switchErrors uint64) {
	c.send(sweeper, model.Event{Fabric: &model.Fabric{Cables: []model.Cable{{
		State: model.StateActive, Active: model.Link{Speed: model.EDR, Width: width}, Ends: [2]model.CableEnd{
			{Name: described, Device: "HCA-1", Port: 1, GUID: sweptGUID},
			{Name: "leaf01", Port: 3, GUID: "0x00000000000000b1", Switch: true, Counted: true, Totals: map[string]uint64{"symbol_error": switchErrors, "link_downed": c.drops}},
		},
	}}}})
}

func (c *sweptCluster) read(width int) {
	c.send("n3", model.Event{Host: &model.Host{Ports: []model.Port{{
		Device: "mlx5_0", Number: 1, GUID: sweptGUID, State: model.StateActive, Layer: model.InfiniBand, Active: model.Link{Speed: model.EDR, Width: width},
	}}}})
}

func (c *sweptCluster) expect(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	for _, i := range c.Incidents() {
		if i.State != model.Resolved {
			got = append(got, fmt.Sprintf("%s %s ↔ %s", i.Signature, i.Place(), i.Peer))
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestACableIsOneIncidentWhoeverReportsItFirst(t *testing.T) {
	for _, described := range []string{"n3", "adapter-" + sweptGUID} {
		for _, order := range []string{"sweep agent", "agent sweep"} {
			t.Run(described+" "+order, func(t *testing.T) {
				c := newSweptCluster(t)
				for step := range strings.FieldsSeq(order) {
					if step == "sweep" {
						c.sweep("admin1", described, 1, 0)
					} else {
						c.read(1)
					}
				}
				c.expect(t, "link.width-degraded n3 mlx5_0/1 ↔ leaf01 port 3")
			})
		}
	}
}

func TestErrorsThatComeWithADropAreNoBitErrors(t *testing.T) {
	c := newSweptCluster(t)
	c.sweep("admin1", "n3", 4, 0)
	c.drops = 1
	c.sweep("admin1", "n3", 4, 65535)
	c.expect(t)
}

func TestTwoSweepersCountAnErrorOnce(t *testing.T) {
	c := newSweptCluster(t)
	c.read(4)
	c.sweep("admin1", "n3", 4, 900)
	c.sweep("admin1", "n3", 4, 906)
	c.sweep("admin2", "n3", 4, 906)
	c.expect(t)
	c.sweep("admin2", "n3", 4, 910)
	c.expect(t, "link.bit-errors n3 mlx5_0/1 ↔ leaf01 port 3")
}
