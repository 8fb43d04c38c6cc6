// Package correlate works out which incident explains which. Small correlators each propose a cause for the
// incidents that have changed. The first proposal wins, and the incident at the top of a chain of causes is its root.
package correlate

import (
	"slices"
	"time"

	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/entity"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/finding"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/incident"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/inventory"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/pathloss"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/settings"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/state"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/topology"
	"github.com/rdmawatch/rdmawatch/model"
)

const (
	// reviewInterval gathers a burst of changes into one pass.
	reviewInterval = time.Second
	// repeatDelayPerIncident keeps the reviews of mere repeats to one share of the time: every 10 s among 20,000 incidents.
	repeatDelayPerIncident = 500 * time.Microsecond
	// settledAfter is how long a resolved incident can still be explained, by news that arrives late.
	settledAfter = 2 * time.Hour
	maxAccusers  = 100
)

// A correlator proposes causes by one line of reasoning. It reads through the pass, and changes nothing but its own proposals.
type correlator interface {
	// name is stored with its proposals.
	name() string
	// review proposes or withdraws causes for the changed incidents, and for any others that these bear on.
	review(p *pass, changed []entity.Key)
}

// Incidents is where the results go.
type Incidents interface {
	Records() incident.Table
	ByOwner() incident.OwnerIndex
	SetCause(key entity.Key, root *incident.Record)
	SetGroup(key entity.Key, group *incident.Group)
	AddVictims(key entity.Key, nodes, jobs []string)
	RaiseToWarning(key entity.Key, confidence model.Confidence)
	Resolve(key entity.Key, at time.Time)
}

// Stage is the correlation stage.
type Stage struct {
	view
	results     Incidents
	correlators []correlator
	// OnAccused is called with each silent node that a reviewed error names.
	OnAccused func(node string)
}

// New adds its tables to a DB, and starts to watch the incidents.
func New(db *state.DB, settings *settings.Settings, nodes *inventory.Stage, fabric *topology.Stage, losses *pathloss.Stage, incidents Incidents) *Stage {
	s := &Stage{view: newView(db, settings, nodes, fabric, incidents), results: incidents, OnAccused: func(string) {}}
	s.correlators = []correlator{
		repairWork{}, jobVerdict{}, peerFault{}, sameHost{}, newPathFault(losses, s.records), newBlame(db, s.records),
		newBackpressure(db, s.records), deadSwitch{}, newTogether(db, s.records),
	}
	s.links.SetTimer(state.Timer[entity.Key, Link]{
		Due:      func(l *Link) time.Time { return l.ReviewAt },
		Priority: func(l *Link) state.Priority { return l.Priority },
		Fire:     func(key entity.Key) { s.run(append(s.links.TakeDue(), key)) },
	})
	if !db.IsSnapshot() {
		s.records.OnChange(s.observe)
	}
	return s
}

// ReviewAll correlates a snapshot, once all of it has been added.
func (s *Stage) ReviewAll(horizon Horizon) {
	s.horizon = horizon
	s.run(s.records.Keys())
}

func (s *Stage) observe(key entity.Key, before, after *incident.Record) {
	switch {
	case after == nil:
		s.releaseSymptoms(key)
		s.links.Delete(key)
	case before == nil || before.Span.Began != after.Span.Began || !before.IsOpen() && after.IsOpen():
		if before != nil && before.Incident.CausedBy != "" && before.Span.IsApartFrom(after.Span) {
			s.releaseSymptoms(key) // they belong to the root of its earlier burst
		}
		s.links.Upsert(key, func(l *Link) {
			if before != nil && before.Span.IsApartFrom(after.Span) {
				l.JobCause = ""
			}
			l.Reviewed = l.Reviewed && after.Subject.IsGroup()
			l.Priority = after.Priority()
			l.ReviewAt = state.Earliest(l.ReviewAt, s.nextPass())
		})
	case isNews(before, after):
		s.reviewSoon(key)
	case before.Incident.Count != after.Incident.Count || before.Span != after.Span:
		// A repeat changes its root's totals, and may outlast its cause.
		if link := s.link(key); link.Parent != "" && link.ReviewAt.IsZero() {
			s.reviewAt(key, s.nextPass().Add((time.Duration(s.records.Len()) * repeatDelayPerIncident).Truncate(reviewInterval)))
		}
	}
}

// releaseSymptoms is for an incident that no longer stands for what it did. The settled ones that it explained are
// cut loose, so that no later pass changes their root in the history. The rest are reviewed.
func (s *Stage) releaseSymptoms(key entity.Key) {
	for _, below := range s.descendants(key) {
		if record := s.record(below); record.IsOpen() || s.canBeSymptom(&record) {
			s.reviewSoon(below)
			continue
		}
		s.links.Update(below, func(l *Link) {
			l.Parent = ""
			l.Proposals = nil
		})
	}
}

// isNews compares what decides whether an incident can be a cause or a symptom.
func isNews(a, b *incident.Record) bool {
	return a.IsOpen() != b.IsOpen() || a.Incident.Ongoing != b.Incident.Ongoing || a.Incident.Severity != b.Incident.Severity ||
		a.WorkID != b.WorkID || a.Trust != b.Trust || a.Subject != b.Subject || a.Lead != b.Lead && b.Incident.CausedBy == "" ||
		(a.ExplainsOnly == nil) != (b.ExplainsOnly == nil) || !slices.Equal(a.Origins, b.Origins)
}

func (s *Stage) reviewSoon(key entity.Key) { s.reviewAt(key, s.nextPass()) }

// AddressAppeared has the errors reviewed that name an address which no node was known to have.
func (s *Stage) AddressAppeared(address string) {
	for _, key := range s.byUnknownAddress.Sorted(address) {
		s.reviewSoon(key)
	}
}

// ReviewEverything is for a change of the rules.
func (s *Stage) ReviewEverything() {
	for _, key := range s.links.Keys() {
		s.reviewSoon(key)
	}
}

// Accusers counts the nodes whose recent errors name one as their peer.
func (s *Stage) Accusers(node string) int {
	accusers := map[string]bool{}
	now := finding.SinceEpoch(s.db.Now())
	for key := range s.byPeer.Each(node) {
		if record := s.record(key); record.IsOpen() && (record.Incident.Ongoing || now-record.Span.Ended < finding.Reach) {
			accusers[record.Subject.Entity.Name] = true
		}
		if len(accusers) == maxAccusers {
			break
		}
	}
	return len(accusers)
}

// FirstReviewAt returns when an incident's latest burst will be looked at, or the zero time if it has been.
func (s *Stage) FirstReviewAt(key entity.Key) time.Time {
	if link := s.link(key); !link.Reviewed || link.Deferred {
		return link.ReviewAt
	}
	return time.Time{}
}

// RunsSoon reports whether a pass is about to run.
func (s *Stage) RunsSoon() bool {
	due := s.links.NextDue()
	return !due.IsZero() && !due.After(s.nextPass())
}

// IsPartOfOutage reports whether an incident is one of many that began together on several nodes.
func (s *Stage) IsPartOfOutage(key entity.Key) bool {
	kind := s.record(s.link(key).Parent).Subject.Group.Kind
	return kind == entity.Together || kind == entity.DeadSwitch
}

// Import gives an incident from a store of an earlier format its parent. It stays if the next review agrees.
func (s *Stage) Import(key, parent entity.Key) {
	by := sameHost{}.name()
	switch s.record(parent).Subject.Group.Kind {
	case entity.Together:
		by = togetherName
	case entity.Suspect, entity.Unplaced:
		by = blameName
	}
	s.links.Upsert(key, func(l *Link) {
		l.Parent = parent
		l.Proposals = []Proposal{{by, parent}}
	})
}

// Symptoms returns all that an incident explains.
func (s *Stage) Symptoms(key entity.Key) []entity.Key { return s.descendants(key) }
