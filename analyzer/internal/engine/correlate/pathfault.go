package correlate

import (
	"slices"
	"time"

	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/entity"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/incident"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/pathloss"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/state"
)

// dropLead is how long before probes show it a link may have gone down, and still be why they fail.
const dropLead = 5 * time.Minute

// pathFault explains an error by a link or switch on its route that loses packets. It also joins such a
// fault with the other incidents of its links, since those are one fault.
type pathFault struct {
	losses *pathloss.Stage
	// openErrors lists the open incidents that name a peer, by their rule.
	openErrors state.Index[string, entity.Key]
}

func newPathFault(losses *pathloss.Stage, records incident.Table) pathFault {
	return pathFault{losses, state.NewIndex(records, func(r *incident.Record) (string, bool) { return r.Rule, r.IsOpen() && r.Subject.Peer.Name != "" })}
}

func (pathFault) name() string { return "path" }

func (c pathFault) review(p *pass, changed []entity.Key) {
	for _, key := range changed {
		c.releaseIfLater(p, key)
	}
	faults := c.losses.Faults()
	rule := p.settings.PathLoss()
	if len(faults) == 0 || rule == nil {
		return
	}
	errs := slices.Clone(changed)
	if slices.ContainsFunc(changed, c.losses.Has) {
		for _, signature := range rule.Explains {
			errs = slices.AppendSeq(errs, c.openErrors.Each(signature))
		}
	}
	slices.Sort(errs)
	for _, key := range slices.Compact(errs) {
		if symptom := p.record(key); p.link(key).Error.Peer != "" && slices.Contains(rule.Explains, symptom.Rule) && p.canBeSymptom(&symptom) {
			p.propose(c.name(), key, c.causeOf(p, faults, key, &symptom))
		}
	}
	if slices.ContainsFunc(changed, func(key entity.Key) bool { return p.record(key).Subject.Entity.Owner().Kind == entity.Switch }) {
		for _, key := range faults {
			c.joinLinks(p, key)
		}
	}
}

// releaseIfLater frees an incident that has shown again after the cause that it was filed under had resolved.
func (c pathFault) releaseIfLater(p *pass, key entity.Key) {
	link := p.link(key)
	if link.proposalBy(c.name()) == "" {
		return
	}
	cause, symptom := p.record(link.proposalBy(c.name())), p.record(key)
	if symptom.IsOpen() && !cause.IsOpen() && symptom.Incident.LastSeen.After(cause.Incident.ResolvedAt) {
		p.propose(c.name(), key, "")
	}
}

func (c pathFault) causeOf(p *pass, faults []entity.Key, key entity.Key, symptom *incident.Record) entity.Key {
	link := p.link(key)
	ends := p.endsOnFabric(key)
	for _, fault := range faults {
		cause := p.record(fault)
		// The routes may have changed since, so an error stays with the fault that it once crossed.
		isOnRoute := link.proposalBy(c.name()) == fault || c.losses.LiesBetween(fault, ends.Reporter, ends.Peer)
		if isOnRoute && cause.ID != "" && p.explains(p.settings.PathLoss(), &cause, symptom, ownSide(symptom)) {
			return fault
		}
	}
	return ""
}

// endsOnFabric returns the two ends of an error, with their devices where those are known.
func (v *view) endsOnFabric(key entity.Key) pathloss.Error {
	ends := v.link(key).Error
	found := pathloss.Error{Reporter: pathloss.End{Node: ends.Reporter, Device: v.record(key).Subject.Device}, Peer: pathloss.End{Node: ends.Peer}}
	if port, known := v.inventory.Hardware.Of(ends.Peer).Ports.WithID(ends.PeerPort); known {
		found.Peer.Device = port.Common.Device
	}
	return found
}

// UnplacedErrors returns those of some signatures for which no fault and no node is blamed.
func (s *Stage) UnplacedErrors(signatures []string) (errs []pathloss.Error) {
	for _, key := range s.links.Keys() {
		root := s.record(s.rootOf(key))
		isUnplaced := root.Subject.Group.Kind == entity.Unplaced || s.isError(&root)
		if isUnplaced && s.link(key).Error.Peer != "" && slices.Contains(signatures, s.record(key).Rule) {
			errs = append(errs, s.endsOnFabric(key))
		}
	}
	return errs
}

// joinLinks files a fault under a link of its own that has gone down, and its links' errors under the fault.
func (c pathFault) joinLinks(p *pass, key entity.Key) {
	fault := p.record(key)
	ports, isExact := c.losses.Ports(key)
	var dropped entity.Key
	for _, port := range ports {
		for present := range p.rulesOn(port.Owner()) {
			other := entity.Subject{Entity: port}.Key(present)
			record := p.record(other)
			switch drop := p.settings.Drop(); {
			case other == key || record.ID == "" || !p.canBeSymptom(&record):
			case drop != nil && record.Rule == drop.ID:
				// While losses go on, a drop explains them only if it is of their one link, and that is still down.
				isWhole := len(ports) == 1 && record.Incident.Ongoing || !fault.Incident.Ongoing
				if isWhole && record.Span.Began > fault.Span.Began-dropLead && record.Span.Began < fault.Span.Ended+sweepLag {
					dropped = other
				}
			case isExact && fault.IsOpen() && record.IsOpen() && !record.Held:
				p.propose(c.name(), other, key)
			}
		}
	}
	if p.canBeSymptom(&fault) {
		p.propose(c.name(), key, dropped)
	}
}
