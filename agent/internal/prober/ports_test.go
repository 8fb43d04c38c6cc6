package prober

import (
	"fmt"
	"net/netip"
	"slices"
	"testing"

	"github.com/rdmawatch/rdmawatch/model"
)

func TestUsablePorts(t *testing.T) {
	networks := []netip.Prefix{netip.MustParsePrefix("192.0.2.7/24"), netip.MustParsePrefix("2001:db8::7/64")}
	gids := []model.GID{
		{Index: 0, Address: "fe80::7", Type: "IB/RoCE v1"}, {Index: 1, Address: "fe80::7", Type: "RoCE v2"},
		{Index: 2, Address: "2001:db8::7", Type: "RoCE v2"},
		{Index: 3, Address: "::ffff:192.0.2.7", Type: "IB/RoCE v1"}, {Index: 4, Address: "::ffff:192.0.2.7", Type: "RoCE v2"},
	}
	roce := func(gids []model.GID) model.Port {
		return model.Port{Device: "r", Number: 1, State: model.StateActive, Layer: model.Ethernet, GIDs: gids}
	}
	ib := func(device string, state model.PortState) model.Port {
		return model.Port{Device: device, Number: 1, State: state, Layer: model.InfiniBand, LID: 9, SMLID: 1, GIDs: gids[:1]}
	}
	virtual := ib("a", model.StateActive)
	virtual.Virtual = true
	for name, c := range map[string]struct {
		ports    []model.Port
		declared []string
		want     []string
	}{
		"IPv4 on RoCE v2 comes first": {[]model.Port{roce(gids)}, nil, []string{"r 192.0.2.0/24 rail 0 gid 4 lid 0"}},
		"then IPv6":                   {[]model.Port{roce(gids[:4])}, nil, []string{"r 2001:db8::/64 rail 0 gid 2 lid 0"}},
		"link-local is no network":    {[]model.Port{roce(gids[:2])}, nil, nil},
		"a port that is down keeps its rail": {
			[]model.Port{ib("b", model.StateActive), ib("a", model.StateDown)}, nil, []string{"b fe80::/64 sm 1 rail 1 gid 0 lid 9"},
		},
		"a virtual function yields": {[]model.Port{virtual, ib("b", model.StateActive)}, nil, []string{"b fe80::/64 sm 1 rail 0 gid 0 lid 9"}},
		"the site's word holds": {
			[]model.Port{ib("a", model.StateActive), roce(gids)}, []string{"a=off", "r/1=routed"}, []string{"r routed rail 0 gid 4 lid 0"},
		},
	} {
		var got []string
		for _, p := range usablePorts(c.ports, networks, c.declared) {
			got = append(got, fmt.Sprintf("%s %s rail %d gid %d lid %d", p.Device, p.Subnet, p.Rail, p.address.GIDIndex, p.address.LID))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
