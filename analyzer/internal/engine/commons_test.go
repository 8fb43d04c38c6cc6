package engine

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rdmawatch/rdmawatch/internal/testkit"
	"github.com/rdmawatch/rdmawatch/model"
)

func TestLikePortsShareMemoryAndStayThemselves(t *testing.T) {
	r, full := newRig(t), testkit.Knows[everyRecord](t, "testdata/format1.json").Node.Slots[0].port()
	full.Evidence = nil
	sent := map[string]model.Port{}
	send := func(name string, state model.PortState) {
		port := full
		port.State, port.GUID, port.NodeGUID, port.LID, port.Peer.Name = state, "guid "+name, "node guid "+name, len(sent)+1, "switch "+name
		port.GIDs, port.Netdevs = []model.GID{{Address: "gid " + name}}, []model.Netdev{{Name: "ib0"}, {Name: "ib1", Addresses: []string{"ip " + name}}}
		sent[name] = port
		r.send(name, model.Event{Host: &model.Host{Ports: []model.Port{port}}})
	}
	for _, name := range []string{"n1", "n2", "n3"} {
		send(name, model.StateActive)
	}
	send("n3", model.StateDown)
	for _, when := range []string{"live", "restored"} {
		for _, n := range r.Nodes(r.Agents()) {
			if diff := cmp.Diff([]model.Port{sent[n.Name]}, n.Ports); diff != "" {
				t.Errorf("%s, %s:\n%s", when, n.Name, diff)
			}
		}
		if r.nodes["n1"].Slots[0].Common != r.nodes["n2"].Slots[0].Common {
			t.Errorf("%s, like ports have a copy each", when)
		}
		r.restart()
	}
}
