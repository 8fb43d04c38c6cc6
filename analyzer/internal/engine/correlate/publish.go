package correlate

import (
	"maps"
	"slices"
	"time"

	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/entity"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/finding"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/incident"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/state"
	"github.com/rdmawatch/rdmawatch/model"
)

const (
	// A large root is added up when it has grown by half, or else after a time for each symptom. That keeps the cost
	// in proportion to its size. The time is short once its symptoms have stopped changing: 2 s for 10,000.
	quietDelayPerSymptom = 200 * time.Microsecond
	busyDelayPerSymptom  = 5 * time.Millisecond
	// groupEvidence is how many members lend a group a line of evidence.
	groupEvidence = 10
)

// publisher writes a pass's outcome into the incidents.
type publisher struct {
	*pass
	results Incidents
}

// member is one of a group's incidents. It is only read, and only until the group has been set.
type member struct {
	*incident.Record
	key   entity.Key
	began time.Duration
	ends  ErrorEnds
}

func (p publisher) publish() {
	for _, key := range slices.Sorted(maps.Keys(p.left)) {
		p.withdrawIfEmpty(key)
	}
	// isBusy holds the roots concerned, and whether any of their symptoms has changed.
	isBusy := map[entity.Key]bool{}
	for _, key := range slices.Concat(p.changed, slices.Collect(maps.Keys(p.left)), slices.Collect(maps.Keys(p.newGroups))) {
		root := p.rootOf(key)
		isBusy[root] = isBusy[root] || root != key
	}
	for _, root := range slices.Sorted(maps.Keys(isBusy)) {
		p.tallyWhenDue(root, isBusy[root])
	}
	for _, key := range p.changed {
		rootKey := p.rootOf(key)
		if rootKey == key {
			p.clearCause(key)
			continue
		}
		p.setCause(key, p.records.Peek(rootKey))
	}
}

// withdrawIfEmpty ends a group whose members have all found another cause, and files it under that.
func (p publisher) withdrawIfEmpty(key entity.Key) {
	group := p.record(key)
	if !group.Subject.IsGroup() {
		return
	}
	hasEarlierMembers := false
	for child := range p.children.Each(key) {
		switch record := p.record(child); {
		case record.Subject.IsGroup():
		case p.wasOverBefore(&record, group.Span.Began):
			hasEarlierMembers = true
		default:
			return
		}
	}
	p.results.Resolve(key, p.db.Now())
	if hasEarlierMembers {
		return // it stays their root
	}
	// A member that has merely failed again, later, says nothing about this group.
	if former := p.left[key]; !p.record(former).Span.IsApartFrom(group.Span) {
		p.propose(successor, key, p.rootOf(former))
	}
}

// clearCause is for a root. One whose cause has been forgotten keeps that cause in the history.
func (p publisher) clearCause(key entity.Key) {
	known := p.records.Peek(key)
	hasMembersAgain := known.Subject.IsGroup() && p.children.Count(key) > 0
	if p.canBeSymptom(known) || known.IsOpen() || hasMembersAgain {
		noRoot := p.records.Peek("")
		p.results.SetCause(key, noRoot)
	}
}

// setCause gives an incident, and all that it explains, the id of their root.
func (p publisher) setCause(key entity.Key, root *incident.Record) {
	hasMoved := p.records.Peek(key).Incident.CausedBy != root.ID
	p.setRoot(key, root)
	if hasMoved {
		for _, below := range p.descendants(key) {
			p.setRoot(below, root)
		}
	}
}

// setRoot files a symptom under its root. One that followed from an earlier burst of a fault in between stays with that fault.
func (p publisher) setRoot(key entity.Key, root *incident.Record) {
	symptom := p.records.Peek(key)
	between := p.recurrenceAbove(key, symptom)
	switch {
	case between == "":
		p.results.SetCause(key, root)
	case symptom.Incident.CausedBy == "":
		p.results.SetCause(key, p.records.Peek(between))
	}
}

// recurrenceAbove returns an incident between a symptom and its root that has come back since the symptom was over, or "".
func (p publisher) recurrenceAbove(key entity.Key, symptom *incident.Record) entity.Key {
	if symptom.IsOpen() || p.db.IsSnapshot() {
		return ""
	}
	for above := p.link(key).Parent; p.link(above).Parent != ""; above = p.link(above).Parent {
		if cause := p.record(above); len(cause.Earlier) > 0 && p.wasOverBefore(symptom, cause.Span.Began-cause.Lead) {
			return above
		}
	}
	return ""
}

func (p publisher) tallyWhenDue(key entity.Key, busy bool) {
	children := p.children.Count(key)
	if children == 0 {
		if !p.records.Has(key) {
			p.links.Delete(key)
		}
		return
	}
	link := p.link(key)
	after := func(delayPerSymptom time.Duration) time.Time {
		return link.TalliedAt.Add((time.Duration(children) * delayPerSymptom).Truncate(reviewInterval))
	}
	hasGrown := 2*children >= 3*link.Tallied
	if !hasGrown && (after(quietDelayPerSymptom).After(p.db.Now()) || busy && after(busyDelayPerSymptom).After(p.db.Now())) {
		p.reviewAt(key, state.Latest(after(quietDelayPerSymptom), p.nextPass()))
		return
	}
	p.links.Update(key, func(l *Link) {
		l.TalliedAt = p.db.Now()
		l.Tallied = children
	})
	p.tally(key)
}

// tally brings a root up to date with its symptoms, and them with it.
func (p publisher) tally(key entity.Key) {
	identity := p.identityOf(key)
	if identity.rule == nil {
		return
	}
	if identity.subject.IsGroup() {
		p.tallyGroup(key, identity)
	}
	root := new(p.record(key))
	nodes := slices.Grow(p.cutOffBy(key, identity.subject), p.children.Count(key))
	var jobs []string
	var misfiled []entity.Key
	confidence := model.Medium
	p.eachDescendant(key, func(below entity.Key) {
		symptom := p.records.Peek(below)
		if symptom.Incident.CausedBy == "" || !symptom.IsFiledUnder(root) {
			misfiled = append(misfiled, below)
		}
		ofEarlierBurst := !p.db.IsSnapshot() && !symptom.IsOpen() && symptom.Span.Ended < root.Span.Began-root.Lead-finding.Reach
		if !ofEarlierBurst && !symptom.Subject.IsGroup() {
			nodes = append(nodes, symptom.Subject.Entity.Place())
			jobs = append(jobs, symptom.Incident.Jobs...)
		}
		if haveOneClock(root, symptom) {
			confidence = model.High
		}
	})
	slices.Sort(misfiled)
	for _, below := range misfiled {
		p.setRoot(below, root)
	}
	p.results.AddVictims(key, nodes, jobs)
	if root.Incident.Severity == model.Info && identity.rule.RaisedBySymptoms && len(nodes) > 0 {
		p.results.RaiseToWarning(key, confidence)
	}
}

func (p publisher) tallyGroup(key entity.Key, identity groupIdentity) {
	members := p.membersOf(key)
	if len(members) == 0 {
		return
	}
	group := sumUp(members)
	group.Maintenance = workOf(members)
	group.Rule = identity.rule
	group.Subject = identity.subject
	vars := finding.Vars{}
	details := finding.Details{Vars: vars}
	switch identity.subject.Group.Kind {
	case entity.Suspect:
		details.Hardware = p.describeSuspect(group, vars, members)
	case entity.Unplaced:
		describeUnplaced(group, vars, members)
	case entity.DeadSwitch:
		describeDeadSwitch(group, vars, members)
	case entity.Together:
		p.describeTogether(group, vars, members, len(p.record(key).Incident.Affected))
	}
	group.Details = func() finding.Details { return details }
	p.results.SetGroup(key, group)
}

// membersOf returns a group's members, earliest first, without those of a time when it was open before.
func (p publisher) membersOf(key entity.Key) []*member {
	room := make([]member, 0, p.children.Count(key))
	members := make([]*member, 0, cap(room))
	for child := range p.children.Each(key) {
		if record := p.records.Peek(child); !record.Subject.IsGroup() {
			room = append(room, member{record, child, record.Span.Began, p.links.Peek(child).Error})
			members = append(members, &room[len(room)-1])
		}
	}
	slices.SortFunc(members, func(a, b *member) int { return compareBeginnings(a.began, b.began, a.key, b.key) })
	began := p.record(key).Span.Began
	if group := p.record(key); !group.IsOpen() {
		if i := slices.IndexFunc(members, func(m *member) bool { return m.IsOpen() }); i >= 0 {
			began = members[i].Span.Began
		}
	}
	return slices.DeleteFunc(members, func(m *member) bool { return p.wasOverBefore(m.Record, began) })
}

// wasOverBefore reports whether a member belongs to an earlier time than that at which its group began again.
func (p publisher) wasOverBefore(record *incident.Record, began time.Duration) bool {
	return !p.db.IsSnapshot() && !record.IsOpen() && record.Span.Ended < began-finding.Reach
}

// sumUp returns the totals of a group. While some members are open, only those lend it their trust and severity.
func sumUp(members []*member) *incident.Group {
	group := &incident.Group{Open: slices.ContainsFunc(members, func(m *member) bool { return m.IsOpen() })}
	for i, m := range members {
		group.Count += m.Incident.Count
		group.Span = group.Span.Join(m.Span)
		group.At = state.Latest(group.At, m.Incident.LastSeen)
		group.Ongoing = group.Ongoing || m.Incident.Ongoing
		group.Measured = group.Measured || m.Incident.Measured
		if i < groupEvidence && len(m.Incident.Evidence) > 0 {
			group.Evidence = append(group.Evidence, m.Incident.Evidence[0])
		}
		if m.IsOpen() == group.Open {
			group.Trust = max(group.Trust, m.Trust)
			if m.Incident.Severity.Rank() > group.Verdict.Severity.Rank() {
				group.Verdict.Severity = m.Incident.Severity
			}
		}
	}
	group.FirstAt = finding.Span{Clock: group.Span.Clock, Ended: group.Span.Began}.EndTime()
	return group
}
