package engine

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"

	"github.com/rdmawatch/rdmawatch/model"
)

// packedPort is a port's reading in a third of its size: the addresses that are its own, and the rest, which like ports share.
type packedPort struct {
	Common   *commonPort `json:"common"`
	GUID     string      `json:"guid,omitempty"`
	NodeGUID string      `json:"node_guid,omitempty"`
	LID      int         `json:"lid,omitempty"`
	GIDs     []model.GID `json:"gids,omitempty"`
	// IPs holds the addresses of each of the Netdevs, if any has one.
	IPs  [][]string  `json:"ips,omitempty"`
	Peer *model.Peer `json:"peer,omitempty"`
}

// commonPort is a reading without the fields that packedPort has. It is never changed.
type commonPort struct {
	model.Port
	pooled bool
	// The fleet asks for these with every reading.
	knownPlace, knownPCIe string
}

func pack(port model.Port) packedPort {
	p := packedPort{GUID: port.GUID, NodeGUID: port.NodeGUID, LID: port.LID, GIDs: tight(port.GIDs)}
	if port.Peer != (model.Peer{}) {
		p.Peer = new(port.Peer)
	}
	port.GUID, port.NodeGUID, port.LID, port.GIDs, port.Peer = "", "", 0, nil, model.Peer{}
	if slices.ContainsFunc(port.Netdevs, func(d model.Netdev) bool { return d.Addresses != nil }) {
		port.Netdevs, p.IPs = slices.Clone(port.Netdevs), make([][]string, len(port.Netdevs))
		for i := range port.Netdevs {
			p.IPs[i], port.Netdevs[i].Addresses = port.Netdevs[i].Addresses, nil
		}
	}
	p.Common = &commonPort{Port: port}
	return p
}

// port returns the whole reading.
func (p *packedPort) port() model.Port {
	port := p.Common.Port
	port.GUID, port.NodeGUID, port.LID, port.GIDs = p.GUID, p.NodeGUID, p.LID, p.GIDs
	if p.Peer != nil {
		port.Peer = *p.Peer
	}
	if p.IPs != nil {
		port.Netdevs = slices.Clone(port.Netdevs)
		for i, addresses := range p.IPs {
			port.Netdevs[i].Addresses = addresses
		}
	}
	return port
}

// setPort keeps a reading that has not changed, which is compact already.
func (p *packedPort) setPort(port model.Port) {
	if !reflect.DeepEqual(p.port(), port) {
		*p = pack(port)
	}
}

// place is a port's board and position, which like ports share.
func (c *commonPort) place() string {
	if c.knownPlace == "" {
		c.knownPlace = cmp.Or(c.Board, c.Chip) + " " + cmp.Or(c.PCI, c.Device) + "/" + strconv.Itoa(c.Number)
	}
	return c.knownPlace
}

func (c *commonPort) pcie() string {
	if c.knownPCIe == "" {
		c.knownPCIe = describePCIe(c.PCIe.Speed, c.PCIe.Width)
	}
	return c.knownPCIe
}
