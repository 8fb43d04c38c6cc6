package correlate

import (
	"fmt"
	"slices"
	"time"

	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/entity"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/finding"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/incident"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/state"
	"github.com/rdmawatch/rdmawatch/model"
)

const (
	// sweepLag is how far apart the losses of one switch's links may show. Agents tell at once, and a sweep at its next turn.
	sweepLag = 15 * time.Minute
	// A switch has failed if it has lost so many links to other switches and has none left, or so many to hosts and three in four.
	minLostUplinks, minLostHosts = 2, 3
)

// deadSwitch makes one incident of the links that a switch has lost, if it has lost nearly all of one kind.
type deadSwitch struct{}

// linkCount counts some of a switch's links.
type linkCount struct{ toSwitches, toHosts int }

// add takes a link by the port that it is filed under.
func (c *linkCount) add(port entity.Entity) {
	if port.Kind == entity.SwitchPort {
		c.toSwitches++
	} else {
		c.toHosts++
	}
}

// endsOfCable returns the ends of an incident's cable that may be switches.
func endsOfCable(record *incident.Record) (names []string) {
	if hardware := record.Incident.Hardware; hardware != nil && hardware.Peer.Name != "" {
		names = append(names, hardware.Peer.Name)
	}
	if owner := record.Owner(); owner.Kind == entity.Switch {
		names = append(names, owner.Name)
	}
	return names
}

func (deadSwitch) name() string { return "switch" }

func (c deadSwitch) review(p *pass, changed []entity.Key) {
	rule := p.settings.Drop()
	if rule == nil || rule.Together == nil || p.settings.Rule(rule.Together.Signature) == nil {
		return
	}
	var switches []string
	for _, key := range changed {
		record := p.records.Peek(key)
		if record.Rule != rule.ID || !p.canBeSymptom(record) {
			continue
		}
		link := p.link(key)
		if group := link.proposalBy(c.name()); group != "" && c.beganAfter(record, p.records.Peek(group)) {
			p.propose(c.name(), key, "")
		}
		switches = append(switches, endsOfCable(record)...)
	}
	slices.Sort(switches)
	for _, name := range slices.Compact(switches) {
		lost := c.lostBy(p, name, rule.ID)
		if len(lost) == 0 {
			continue
		}
		subject := entity.Subject{Entity: entity.SwitchNamed(name), Group: entity.Group{Kind: entity.DeadSwitch, MemberRule: rule.ID}}
		group := p.openGroup(p.settings.Rule(rule.Together.Signature), subject)
		for _, key := range lost {
			// A link between two switches that have both failed stays with the first.
			if link := p.link(key); link.proposalBy(c.name()) == "" {
				p.propose(c.name(), key, group)
			}
		}
	}
}

// beganAfter reports whether a link has failed again, since its switch came back.
func (deadSwitch) beganAfter(link, group *incident.Record) bool {
	return group.ID != "" && !group.Incident.Ongoing && link.Span.Began > group.Span.Ended
}

// lostBy returns the incidents of the links that a switch has lost together, or none if too many are left.
func (deadSwitch) lostBy(p *pass, name, rule string) (lost []entity.Key) {
	var had, gone linkCount
	var down []incident.Record
	var latest time.Duration
	for _, port := range p.topology.PortsTo(name) {
		record := p.record(entity.Subject{Entity: port}.Key(rule))
		if record.Incident.Ongoing && p.hasLostEverySwitch(port.Owner(), rule) {
			continue
		}
		if !record.Incident.Ongoing || record.Trust == finding.Untrusted || record.WorkID != "" {
			had.add(port)
			continue
		}
		down = append(down, record)
		latest = max(latest, record.Span.Began)
	}
	// A link that was lost long before counts as one that the switch never had.
	for _, record := range down {
		if latest-record.Span.Began <= sweepLag {
			had.add(record.Subject.Entity)
			gone.add(record.Subject.Entity)
			lost = append(lost, record.Subject.Key(rule))
		}
	}
	isCutOff := gone.toSwitches >= minLostUplinks && gone.toSwitches == had.toSwitches
	hasLostHosts := gone.toHosts >= minLostHosts && 4*gone.toHosts >= 3*had.toHosts
	if !isCutOff && !hasLostHosts {
		return nil
	}
	return lost
}

// hasLostEverySwitch reports whether a host has cables to several switches, and no link. That says nothing about any one of them.
func (v *view) hasLostEverySwitch(owner entity.Entity, rule string) bool {
	if owner.Kind != entity.Node || !v.hasNoLink(owner) {
		return false
	}
	var switches []string
	for key := range v.byOwner.Each(owner, incident.Class{Rule: rule}) {
		if record := v.record(key); record.Incident.Ongoing {
			switches = state.Union(switches, 2, endsOfCable(&record)...)
		}
	}
	return len(switches) > 1
}

// cutOffBy returns the hosts on a group's switch, if that has lost its links to other switches. Those without an agent have no incident.
func (v *view) cutOffBy(key entity.Key, group entity.Subject) []string {
	if group.Group.Kind != entity.DeadSwitch {
		return nil
	}
	for member := range v.children.Each(key) {
		if v.record(member).Subject.Entity.Kind == entity.SwitchPort {
			return v.topology.HostsOn(group.Entity.Name)
		}
	}
	return nil
}

// describeDeadSwitch words the links that one switch has lost.
func describeDeadSwitch(group *incident.Group, vars finding.Vars, members []*member) {
	var lost linkCount
	for _, m := range members {
		lost.add(m.Subject.Entity)
	}
	group.Verdict = group.Rule.Verdict
	switch {
	case lost.toHosts == 0:
		group.Verdict.Summary = fmt.Sprintf("The switch {switch} has failed or is cut off: it has lost its %d links to other switches", lost.toSwitches)
	case lost.toSwitches == 0:
		group.Verdict.Summary = fmt.Sprintf("The switch {switch} has most likely failed: %d hosts' ports have lost their links to it", lost.toHosts)
		group.Verdict.Confidence = model.Medium
	default:
		group.Verdict.Summary = fmt.Sprintf("The switch {switch} has failed: it has lost %d links to hosts and %d to other switches", lost.toHosts, lost.toSwitches)
	}
	group.Verdict.NextSteps = []string{
		"Check the power, fans and log of {switch} first, since so many cables seldom fail at once.",
		"If it is running, see whether somebody has pulled its cables or disabled its ports.",
		"See what is attached to it: rdmawatch ports {switch}",
	}
	lowerIfManagement(group, members)
	vars.Set("switch", group.Subject.Entity.Name)
}
