package correlate

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/entity"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/finding"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/incident"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/inventory"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/state"
	"github.com/rdmawatch/rdmawatch/model"
	"github.com/rdmawatch/rdmawatch/rules"
)

// sureAccusers is how many nodes must name a suspect for high confidence.
const sureAccusers = 3

// describeSuspect words the group of a node that errors single out, and returns the reading of its port if they tell which.
func (v *view) describeSuspect(group *incident.Group, vars finding.Vars, members []*member) *model.Port {
	suspect := group.Subject.Entity.Name
	accusers, accused := map[string]bool{}, map[string]bool{}
	ports := map[entity.PortID]bool{}
	sawItself := false
	for _, m := range members {
		if m.ends.Peer == suspect {
			accusers[m.ends.Reporter] = true
			ports[m.ends.PeerPort] = true
			continue
		}
		accused[m.ends.Peer] = true
		ports[m.Subject.Via] = true
		sawItself = sawItself || m.Trust == finding.Firsthand
	}
	delete(accusers, "")
	delete(accused, "")
	delete(ports, entity.PortID{})
	if !sawItself {
		group.Trust = min(group.Trust, finding.Secondhand)
	}

	verdict := rules.Verdict{Severity: group.Verdict.Severity, Confidence: model.Medium}
	switch {
	case len(accusers) >= 2:
		verdict.Summary = fmt.Sprintf("%s: %d nodes report this about {node}, so it is the likely culprit", group.Rule.Title, len(accusers))
	case len(accusers) == 1:
		verdict.Summary = fmt.Sprintf("%s: {node} reports this about %d peers and one node about {node}, so suspect its own port", group.Rule.Title, len(accused))
	default:
		verdict.Summary = fmt.Sprintf("%s: {node} reports this about %d peers and nobody else does, so suspect its own port", group.Rule.Title, len(accused))
	}
	if len(accusers) >= sureAccusers {
		verdict.Confidence = model.High
	}
	group.Verdict = group.Rule.With(verdict)
	vars.Set("node", suspect)
	vars.Set("peer", suspect)

	group.Subject = entity.Subject{Entity: group.Subject.Entity, Group: group.Subject.Group}
	port, found := v.onlyPort(suspect, ports)
	if !found {
		return nil
	}
	group.Subject.Via = port.ID
	group.Subject.Device = port.Common.Device
	group.Subject.Port = port.Common.Number
	return new(port.Reading())
}

// onlyPort returns the one port of a node that errors name or, if they name none, the one that has had a link.
func (v *view) onlyPort(node string, named map[entity.PortID]bool) (inventory.Port, bool) {
	ports := slices.DeleteFunc(slices.Clone(v.inventory.Hardware.Of(node).Ports), func(p inventory.Port) bool {
		return !named[p.ID] && (len(named) > 0 || !p.Best.Up)
	})
	if len(ports) != 1 {
		return inventory.Port{}, false
	}
	return ports[0], true
}

// describeUnplaced words errors that single out nobody, with the tests that would.
func describeUnplaced(group *incident.Group, vars finding.Vars, members []*member) {
	reporters, peers := make(map[string]bool, len(members)), make(map[string]bool, len(members))
	for _, m := range members {
		reporters[m.ends.Reporter] = true
		peers[m.ends.Peer] = true
		if vars["node"] == "" && m.ends.Reporter != "" && m.ends.Peer != "" {
			vars.Set("node", m.ends.Reporter)
			vars.Set("peer", m.ends.Peer)
		}
	}
	delete(reporters, "")
	delete(peers, "")
	who := "several processes report this"
	if len(reporters) > 1 {
		who = fmt.Sprintf("%d nodes report this", len(reporters))
	}
	if len(peers) > 1 {
		who += fmt.Sprintf(" about %d peers", len(peers))
	}
	steps := []string{
		"Test the path of the first error while no job runs, then others; a failure places the fault: rdmawatch probe {node} {peer}",
		"Look for errors and discards between the switches, which all of these paths cross: ibqueryerrors, or on RoCE the switches' drop and pause counters",
	}
	if len(members[0].Origins) > 0 {
		steps = slices.Insert(steps, 0, "Look just before the first error for a rank that crashed, ran out of memory or was cancelled. Its peers then print this too.")
	}
	group.Verdict = rules.Verdict{
		Severity: group.Verdict.Severity, Confidence: model.Low, NextSteps: steps,
		Summary: group.Rule.Title + ": " + who + ", and nothing singles out a culprit",
	}
	// If every line points at one cause, that is the finding, and the first one's advice holds for all.
	first := members[0].Incident
	if first.Cause != "" && !slices.ContainsFunc(members, func(m *member) bool { return m.Incident.Cause != first.Cause }) {
		group.Cause = first.Cause
		group.Verdict.Confidence = model.Medium
		group.Verdict.Summary = first.Summary + "; " + who
		group.Verdict.NextSteps = first.NextSteps
	}
}

// describeTogether words one fault on many nodes. It has had at least so many, of which some may have been forgotten.
func (v *view) describeTogether(group *incident.Group, vars finding.Vars, members []*member, atLeast int) {
	owners := make(map[entity.Entity]bool, len(members))
	var switches []string
	for _, m := range members {
		owners[m.Owner()] = true
		if name := switchOf(m.Record); name != "" {
			switches = append(switches, name)
		}
	}
	vars.Set("nodes", strconv.Itoa(max(len(owners), atLeast)))
	isInfo := group.Verdict.Severity == model.Info
	group.Verdict = group.Rule.Verdict
	// Many infos are no warning, unless their rule says so.
	if isInfo && group.Rule.ID == group.Subject.Group.MemberRule {
		group.Verdict.Severity = model.Info
	}
	if rule := v.settings.Rule(group.Subject.Group.MemberRule); rule != nil && rule.Together != nil {
		group.Verdict = group.Verdict.With(rule.Together.Verdict)
	}
	// A stray port among many on one switch is a coincidence.
	if shared, count := state.Commonest(switches); 4*count >= 3*len(members) {
		vars.Set("switch", shared)
	} else if count < len(switches) && group.Rule.ID != group.Subject.Group.MemberRule {
		group.Verdict.Confidence = model.Low
		group.Verdict.Summary = "Ports on {nodes} nodes lost their links together, but they lead to different switches, so nothing known joins them"
		group.Verdict.NextSteps = []string{"Look for what else they share, such as a rack's power or someone's work: rdmawatch cables"}
	}
	lowerIfManagement(group, members)
}

// switchOf returns what an incident's port is cabled to, or "".
func switchOf(record *incident.Record) string {
	if hardware := record.Incident.Hardware; hardware != nil {
		return hardware.Peer.Name
	}
	return ""
}

// lowerIfManagement is for a management switch, whose failure takes no job's network down.
func lowerIfManagement(group *incident.Group, members []*member) {
	mayBeFabric := func(m *member) bool {
		return m.Incident.Hardware == nil || m.Incident.Hardware.Role != model.PortManagement
	}
	if len(members) > 0 && !slices.ContainsFunc(members, mayBeFabric) && group.Verdict.Severity == model.Critical {
		group.Verdict.Severity = model.Warning
	}
}
