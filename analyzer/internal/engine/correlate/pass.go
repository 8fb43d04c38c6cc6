package correlate

import (
	"slices"
	"time"

	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/entity"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/finding"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/incident"
	"github.com/rdmawatch/rdmawatch/rules"
)

// successor proposes, for a group that has lost all its members, the incident that has taken them.
const successor = "successor"

// pass is one round of all correlators over what has changed.
type pass struct {
	*view
	// order lists the correlators' names. An earlier one's proposal wins.
	order []string
	// changed holds the incidents that were due, and those that have got another parent since.
	changed  []entity.Key
	isListed map[entity.Key]bool
	// newGroups holds the groups that have members, but no incident yet.
	newGroups map[entity.Key]groupIdentity
	// left holds, for each incident that has lost a child, one of those children.
	left map[entity.Key]entity.Key
}

type groupIdentity struct {
	rule    *rules.Rule
	subject entity.Subject
}

// run reviews some incidents, and writes the outcome into the incident stage.
func (s *Stage) run(due []entity.Key) {
	p := &pass{view: &s.view, isListed: make(map[entity.Key]bool, len(due)), newGroups: map[entity.Key]groupIdentity{}, left: map[entity.Key]entity.Key{}}
	for _, c := range s.correlators {
		p.order = append(p.order, c.name())
	}
	p.order = append(p.order, successor)
	slices.Sort(due)
	var accused []string
	for _, key := range due {
		if peer := p.begin(key); peer != "" {
			accused = append(accused, peer)
		}
	}
	for _, c := range s.correlators {
		c.review(p, slices.Clip(p.changed))
	}
	publisher{p, s.results}.publish()
	slices.Sort(accused)
	for _, node := range slices.Compact(accused) {
		s.OnAccused(node)
	}
}

// begin takes an incident into the pass. It returns the peer of an error, if that is a silent node.
func (p *pass) begin(key entity.Key) (silentPeer string) {
	record := p.records.Peek(key)
	ends := p.endsOf(record)
	p.links.Upsert(key, func(l *Link) {
		l.Error = ends
		l.Priority = record.Priority()
		l.ReviewAt = time.Time{}
		l.Reviewed = true
		l.Deferred = false
	})
	p.markChanged(key)
	if p.inventory.Nodes.Records().Peek(ends.Peer).Presence.Silent {
		return ends.Peer
	}
	return ""
}

func (p *pass) markChanged(key entity.Key) {
	if !p.isListed[key] {
		p.isListed[key] = true
		p.changed = append(p.changed, key)
	}
}

// propose sets a correlator's cause for an incident or, with "", withdraws it.
func (p *pass) propose(by string, key, cause entity.Key) {
	link := p.link(key)
	proposals := link.Proposals
	if link.proposalBy(by) != cause {
		proposals = slices.DeleteFunc(slices.Clone(proposals), func(known Proposal) bool { return known.By == by })
		if cause != "" {
			proposals = append(proposals, Proposal{by, cause})
			slices.SortFunc(proposals, func(a, b Proposal) int { return slices.Index(p.order, a.By) - slices.Index(p.order, b.By) })
		}
	}
	var parent entity.Key
	if i := slices.IndexFunc(proposals, func(proposal Proposal) bool { return p.canAdopt(proposal.Cause, key) }); i >= 0 {
		parent = proposals[i].Cause
	}
	if parent == link.Parent && slices.Equal(proposals, link.Proposals) {
		return
	}
	p.links.Update(key, func(l *Link) {
		l.Proposals = proposals
		l.Parent = parent
	})
	if parent == link.Parent {
		return
	}
	p.markChanged(key)
	if link.Parent != "" {
		p.left[link.Parent] = key
	}
}

// canAdopt reports whether a cause is still there, and is not itself explained by the incident.
func (p *pass) canAdopt(cause, key entity.Key) bool {
	for above := cause; above != ""; above = p.parentOf(above) {
		if above == key {
			return false
		}
	}
	return p.links.Has(cause)
}

// earlierCause returns an incident's parent, if a correlator before this one has proposed it.
func (p *pass) earlierCause(by string, link *Link) entity.Key {
	for _, proposal := range link.Proposals {
		if proposal.Cause == link.Parent && slices.Index(p.order, proposal.By) < slices.Index(p.order, by) {
			return link.Parent
		}
	}
	return ""
}

// openGroup returns the key of a group that is about to get members.
func (p *pass) openGroup(rule *rules.Rule, subject entity.Subject) entity.Key {
	key := subject.Key(rule.ID)
	if !p.links.Has(key) {
		p.links.Put(key, Link{Reviewed: true})
		p.newGroups[key] = groupIdentity{rule, subject}
	}
	p.propose(successor, key, "")
	return key
}

// identityOf returns an incident's rule and subject, also for a group that has no incident yet.
func (p *pass) identityOf(key entity.Key) groupIdentity {
	if identity, isNew := p.newGroups[key]; isNew {
		return identity
	}
	known := p.records.Peek(key)
	return groupIdentity{p.settings.Rule(known.Rule), known.Subject}
}

// putOff has an incident reviewed again at a time, and keeps it from alerting until then.
func (p *pass) putOff(key entity.Key, until time.Time) {
	p.links.Update(key, func(l *Link) {
		l.Deferred = true
		l.ReviewAt = until.Truncate(reviewInterval).Add(reviewInterval)
	})
}

// putOffWhileNew keeps an incident from alerting for a time after it began. It reports whether any of that time is left.
func (p *pass) putOffWhileNew(key entity.Key, wait time.Duration) bool {
	left := p.timeWhileNew(p.records.Peek(key), wait)
	if left > 0 {
		p.putOff(key, p.db.Now().Add(left))
	}
	return left > 0
}

// timeWhileNew returns how much is left of a wait from an open incident's beginning. Nothing waits in a snapshot.
func (v *view) timeWhileNew(record *incident.Record, wait time.Duration) time.Duration {
	if v.db.IsSnapshot() || !record.IsOpen() || record.Span.Clock != finding.Wall {
		return 0
	}
	return min(record.Span.Began+wait-finding.SinceEpoch(v.db.Now()), wait)
}
