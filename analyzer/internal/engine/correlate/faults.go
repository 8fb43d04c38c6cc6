package correlate

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/entity"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/incident"
	"github.com/rdmawatch/rdmawatch/model"
	"github.com/rdmawatch/rdmawatch/rules"
)

// maxCandidates is how many incidents of one rule on one node are tried as a cause. Past it, only those on the very same part are.
const maxCandidates = 256

// sameHost explains an incident by a fault on the same hardware.
type sameHost struct{}

func (sameHost) name() string { return "host" }

func (c sameHost) review(p *pass, changed []entity.Key) {
	type ownedRule struct {
		owner entity.Entity
		rule  string
	}
	symptoms := slices.Clone(changed)
	listed := map[ownedRule]bool{}
	for _, key := range changed {
		cause := p.records.Peek(key)
		rule := p.settings.Rule(cause.Rule)
		if rule == nil || cause.Subject.IsGroup() {
			continue
		}
		for present := range p.rulesOn(cause.Owner()) {
			term := ownedRule{cause.Owner(), present}
			if slices.Contains(rule.Explains, present) && !listed[term] {
				listed[term] = true
				symptoms = slices.AppendSeq(symptoms, p.byOwner.Each(term.owner, incident.Class{Rule: present}))
			}
		}
	}
	slices.Sort(symptoms)
	for _, key := range slices.Compact(symptoms) {
		if symptom := p.records.Peek(key); p.canBeSymptom(symptom) {
			p.propose(c.name(), key, p.bestFault(key, symptom, ownSide(symptom)).key)
		}
	}
}

// peerFault explains an error by a fault on the node that it names.
type peerFault struct{}

func (peerFault) name() string { return "peer" }

func (c peerFault) review(p *pass, changed []entity.Key) {
	var errs []entity.Key
	listed := map[string]bool{}
	for _, key := range changed {
		if p.link(key).Error.IsError {
			errs = append(errs, key)
			continue
		}
		// A fault bears on the errors that name its node, and on that node's own, which it may now explain better.
		if cause := p.records.Peek(key); !cause.Subject.IsGroup() && !listed[cause.Subject.Entity.NodeName()] {
			node := cause.Subject.Entity.NodeName()
			listed[node] = true
			errs = slices.AppendSeq(errs, p.byPeer.Each(node))
			errs = slices.AppendSeq(errs, p.byReporter.Each(node))
		}
	}
	slices.Sort(errs)
	for _, key := range slices.Compact(errs) {
		if symptom := p.records.Peek(key); p.canBeSymptom(symptom) {
			p.propose(c.name(), key, c.causeOf(p, key, symptom))
		}
	}
}

func (peerFault) causeOf(p *pass, key entity.Key, symptom *incident.Record) entity.Key {
	ends := p.link(key).Error
	if ends.Peer == "" {
		return ""
	}
	theirs := p.bestFault(key, symptom, side{owner: entity.NodeNamed(ends.Peer), port: ends.PeerPort, isPeer: true})
	if theirs.key == "" {
		return ""
	}
	// The reporter's own fault comes first, unless the peer's is worse or newer.
	own := p.bestFault(key, symptom, ownSide(symptom))
	if own.key != "" && !own.isError && compareWeight(theirs, own) >= 0 {
		return ""
	}
	return theirs.key
}

// side is the node or switch on which a cause is looked for, and the port through which the symptom touches it.
type side struct {
	owner  entity.Entity
	port   entity.PortID
	isPeer bool
}

func ownSide(symptom *incident.Record) side {
	return side{owner: symptom.Owner(), port: symptom.Subject.Via}
}

// candidate is a fault that can explain a symptom.
type candidate struct {
	key      entity.Key
	onPort   bool
	isError  bool
	severity model.Severity
	began    time.Duration
}

// compareWeight puts the worse fault first, and then the newer.
func compareWeight(a, b candidate) int {
	return cmp.Or(b.severity.Rank()-a.severity.Rank(), cmp.Compare(b.began, a.began))
}

func (c candidate) isBetterThan(other candidate) bool {
	if other.key == "" || c.onPort != other.onPort {
		return c.onPort || other.key == ""
	}
	return cmp.Or(compareWeight(c, other), cmp.Compare(c.key, other.key)) < 0
}

// bestFault returns the incident on one side that best explains a symptom, or the zero value.
func (p *pass) bestFault(key entity.Key, symptom *incident.Record, on side) (best candidate) {
	// In a snapshot, all that names no host is taken to be of one.
	if on.owner.Place() == "" && !p.db.IsSnapshot() {
		return best
	}
	for rule := range p.explainersOn(on.owner, symptom.Rule) {
		for causeKey := range p.candidates(rule, symptom, on) {
			cause := p.records.Peek(causeKey)
			if causeKey == key || cause.ID == "" || !p.explains(rule, cause, symptom, on) {
				continue
			}
			found := candidate{
				key: causeKey, onPort: !on.port.IsZero() && cause.Subject.Via == on.port, isError: rule.Subject == rules.SubjectPair,
				severity: cause.Incident.Severity, began: cause.Span.Began,
			}
			if found.isBetterThan(best) {
				best = found
			}
		}
	}
	return best
}

// explainersOn yields the rules that can explain a signature, and have an incident on a node or switch.
func (p *pass) explainersOn(owner entity.Entity, signature string) iter.Seq[*rules.Rule] {
	return func(yield func(*rules.Rule) bool) {
		for present := range p.rulesOn(owner) {
			rule := p.settings.Rule(present)
			if rule != nil && slices.Contains(rule.Explains, signature) && !yield(rule) {
				return
			}
		}
	}
}

func (p *pass) candidates(rule *rules.Rule, symptom *incident.Record, on side) iter.Seq[entity.Key] {
	class := incident.Class{Rule: rule.ID}
	if p.byOwner.Count(on.owner, class) <= maxCandidates {
		return p.byOwner.Each(on.owner, class)
	}
	port := on.port
	if !on.isPeer && port.IsZero() {
		port = symptom.Subject.Entity.Part
	}
	return slices.Values([]entity.Key{
		entity.Subject{Entity: on.owner.WithPort(port)}.Key(rule.ID),
		entity.Subject{Entity: on.owner.WithDevice(port.Adapter)}.Key(rule.ID),
		entity.Subject{Entity: on.owner, Peer: symptom.Subject.Peer}.Key(rule.ID),
	})
}
