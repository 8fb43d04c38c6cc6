package engine

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/rdmawatch/rdmawatch/internal/hostlist"
	"github.com/rdmawatch/rdmawatch/model"
	"github.com/rdmawatch/rdmawatch/rules"
)

// subject is what an incident is about.
type subject struct {
	Node string `json:"node,omitempty"`
	// Part tells the node's subjects apart: a slot's key, a device's, or a name from a log.
	Part string `json:"part,omitempty"`
	// Peer is the other node of a pair, or its address if that is all that is known.
	Peer string `json:"peer,omitempty"`

	// The rest describes, and may change.
	Slot   string `json:"slot,omitempty"`
	Device string `json:"device,omitempty"`
	Port   int    `json:"port,omitempty"`
	// PeerAddress is the most exact address that the line gave for the peer.
	PeerAddress string `json:"peer_address,omitempty"`
}

func trackKey(rule string, about subject) string {
	return strings.Join([]string{rule, about.Node, about.Part, about.Peer}, "\x00")
}

// subjectOf returns a rule's subject on a node and, if it is not nil, one of its ports.
func subjectOf(rule *rules.Rule, nodeName string, s *slot) subject {
	about := subject{Node: nodeName}
	if rule.Subject == rules.SubjectFabric {
		return subject{}
	}
	if s == nil {
		return about
	}
	about.Slot, about.Device, about.Port = s.Key, s.Common.Device, s.Common.Number
	switch rule.Subject {
	case rules.SubjectPort:
		about.Part = s.Key
	case rules.SubjectDevice:
		about.Part, about.Port = s.deviceKey(), 0
	default:
	}
	return about
}

// author returns the node that a line speaks for: the one that it names, or else its reader.
func (e *Engine) author(reader *node, log *model.Log) string {
	host := tidy(log.Host)
	if host == "" || hostlist.Canonical(host) == "localhost" || hostlist.Canonical(host) == hostlist.Canonical(reader.Hostname) && e.nodes[host] == nil {
		return reader.Name
	}
	if n := e.nodeNamed(host); n != nil {
		return n.Name
	}
	return hostlist.Canonical(host)
}

// subjectOfLine works out what a log line is about.
func (e *Engine) subjectOfLine(rule *rules.Rule, author string, fields map[string]string, at time.Time) subject {
	if name := cmp.Or(numberAddress("guid", fields["guid"]), numberAddress("lid", fields["lid"])); name != "" && rule.Subject == rules.SubjectPort {
		return e.subjectAtAddress(rule, name, fields, at)
	}
	about := subjectOf(rule, author, nil)
	switch slots := e.nodes[author].slotsNamed(fields); {
	case rule.Subject == rules.SubjectFabric:
	case len(slots) == 1 || len(slots) > 1 && rule.Subject != rules.SubjectPort:
		if about = subjectOf(rule, author, slots[0]); len(slots) > 1 {
			about.Port = 0
		}
	case len(slots) > 1:
		about.Part, about.Device = slots[0].deviceKey(), slots[0].Common.Device
	default:
		about.describeFrom(rule, fields)
	}
	if rule.Subject == rules.SubjectPair {
		e.findPeer(&about, fields, at)
	}
	return about
}

// describeFrom names a subject by a line's own words, where no reading has the port.
func (about *subject) describeFrom(rule *rules.Rule, fields map[string]string) {
	about.Device = cmp.Or(fields["device"], fields["netdev"], fields["pci"])
	about.Port = portIn(fields)
	switch rule.Subject {
	case rules.SubjectPort:
		about.Part = cmp.Or(fields["pci"], about.Device) + "/" + strconv.Itoa(max(about.Port, 1))
	case rules.SubjectDevice:
		about.Device, about.Port = cmp.Or(fields["device"], fields["pci"], fields["netdev"]), 0
		about.Part = cmp.Or(fields["pci"], about.Device)
	default:
	}
}

// subjectAtAddress is for lines about another node's port, such as a subnet manager's.
func (e *Engine) subjectAtAddress(rule *rules.Rule, name string, fields map[string]string, at time.Time) subject {
	if n, key := e.owner(name, at); n.slot(key) != nil {
		return subjectOf(rule, n.Name, n.slot(key))
	}
	about := subject{Node: hostlist.Canonical(fields["described"]), Device: strings.ReplaceAll(name, " ", "")}
	about.Port = portIn(fields)
	about.Part = about.Device + "/" + strconv.Itoa(about.Port)
	return about
}

func (e *Engine) findPeer(about *subject, fields map[string]string, at time.Time) {
	// A GID or LID names the port; an IP address may be only the node's management address.
	for _, name := range []string{hostlist.Canonical(fields["peer_gid"]), numberAddress("lid", fields["peer_lid"]), hostlist.Canonical(fields["peer"])} {
		if name == "" {
			continue
		}
		if n, _ := e.owner(name, at); n != nil {
			about.Peer, about.PeerAddress = n.Name, name
			return
		}
	}
	about.Peer = cmp.Or(hostlist.Canonical(fields["peer"]), hostlist.Canonical(fields["peer_gid"]), numberAddress("lid", fields["peer_lid"]))
	about.PeerAddress = about.Peer
	if about.Peer == "" && fields["peer_rank"] != "" {
		about.Peer = "rank " + fields["peer_rank"]
	}
}

// portIn returns the port that a line names, or 0.
func portIn(fields map[string]string) int {
	number, _ := strconv.Atoi(cmp.Or(fields["port"], "0")) // an error would allocate, for most lines
	return number
}
