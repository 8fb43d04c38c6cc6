package engine

import (
	"crypto/sha256"
	"encoding/base32"
	"slices"
	"time"

	"github.com/rdmawatch/rdmawatch/model"
	"github.com/rdmawatch/rdmawatch/rules"
)

// A finding is one reason to have an incident.
type finding struct {
	verdict  rules.Verdict
	cause    string
	evidence []model.Evidence
	trusted  bool
	count    int
	// at is the event's time, and order the best that there is to sort by when that is unknown.
	at, order time.Time
	jobs      []string
	// current is set on a reading of a state, whose wording outranks any line's.
	current bool
}

var idEncoding = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)

// incidentID is the same on every analyzer that reads the same stream. It has 60 bits.
func (e *Engine) incidentID(t *track) string {
	seed := t.key()
	if !e.snapshot {
		seed += e.meta.Now.Format(time.RFC3339Nano)
	}
	return shortHash(seed)
}

func shortHash(seed string) string {
	sum := sha256.Sum256([]byte(seed))
	return idEncoding.EncodeToString(sum[:])[:12]
}

// raise opens a track's incident, or adds to the open one. placeholders is called only if the finding gets to word it.
func (e *Engine) raise(rule *rules.Rule, t *track, f finding, placeholders func() vars) {
	f.order = latest(f.at, f.order)
	fresh := !t.isOpen()
	if t.Incident == nil {
		t.Incident = &heldIncident{Incident: model.Incident{ID: e.incidentID(t), Signature: rule.ID}}
		t.IncidentID = t.Incident.ID
		e.index(t)
	}
	incident := t.Incident
	if fresh {
		e.begin(t, f.order)
	}
	incident.Trusted = incident.Trusted || f.trusted
	t.NoticedLate = t.NoticedLate || t.Lasting != nil && t.Lasting.On == rules.OnAgent ||
		slices.ContainsFunc(f.evidence, func(e model.Evidence) bool { return e.Source == "counters" })
	if !f.trusted && f.verdict.Severity == model.Critical {
		f.verdict.Severity = model.Warning
	}
	peak := incident.Severity
	if fresh || f.current || f.verdict.Severity.Rank() > peak.Rank() ||
		f.verdict.Severity == peak && !t.active() && t.DetailOnly && f.count > 0 {
		e.describe(rule, t, f, placeholders())
		if !fresh && peak.Rank() > incident.Severity.Rank() {
			incident.Severity = peak
		}
	}
	if f.count > 0 && t.DetailOnly {
		f.count, t.DetailOnly = f.count-1, false
	} else if f.count == 0 && fresh {
		f.count, t.DetailOnly = 1, true
	}
	incident.Count += f.count
	incident.FirstSeen, incident.LastSeen = earliest(incident.FirstSeen, f.at), latest(incident.LastSeen, f.at)
	t.Began, t.Ended = earliest(t.Began, f.order), latest(t.Ended, f.order)
	incident.addEvidence(f.evidence...)
	incident.Jobs = addSorted(incident.Jobs, mostJobs, f.jobs...)
	if fresh || incident.Severity != peak {
		e.correlateSoon()
	} else if t.Parent != "" {
		e.correlateRepeat()
	}
	e.armAlert(t)
}

func (e *Engine) begin(t *track, at time.Time) {
	incident := t.Incident
	// A fault that is back at once goes on with its episode.
	if !e.snapshot && (incident.State == "" || at.Sub(t.Ended) > causeReach) {
		t.NoticedLate = false
		incident.Trusted, incident.Affected, incident.CausedBy, t.Parent = false, nil, "", ""
		t.Began, t.Ended = at, time.Time{}
	}
	t.Alert.Reopened = incident.State == model.Resolved && e.meta.Now.Sub(incident.ResolvedAt) < flapCalm
	incident.State, incident.ResolvedAt, t.ForgetAt, t.DetailOnly = model.Open, time.Time{}, time.Time{}, false
}

func (e *Engine) describe(rule *rules.Rule, t *track, f finding, v vars) {
	incident, about := t.Incident, t.About
	peak := incident.Severity
	word(&incident.Incident, f.verdict, v)
	if e.snapshot && peak.Rank() > incident.Severity.Rank() {
		incident.Severity = peak
	}
	incident.Cause, incident.Explanation = f.cause, rule.Explanation
	incident.Node, incident.Device, incident.Port, incident.Peer = about.Node, about.Device, about.Port, about.Peer
	if s := e.nodes[about.Node].slot(about.Slot); s != nil {
		hardware := s.port()
		hardware.Evidence, hardware.GIDs, hardware.Totals = nil, nil, nil
		incident.Hardware = &hardware
		if peer := hardware.Peer; peer.Name != "" && rule.Subject == rules.SubjectPort {
			incident.Peer = model.Place(peer.Name, "", peer.Port)
		}
	}
}

func addSorted(list []string, limit int, items ...string) []string {
	for _, item := range items {
		if i, known := slices.BinarySearch(list, item); !known && item != "" && len(list) < limit {
			list = slices.Insert(list, i, item)
		}
	}
	return list
}

// occur raises a finding that is over as soon as it has happened, and starts the quiet period.
func (e *Engine) occur(rule *rules.Rule, t *track, f finding, placeholders func() vars) {
	e.raise(rule, t, f, placeholders)
	if !t.active() && !e.snapshot {
		t.ClearAt = latest(t.ClearAt, t.Incident.LastSeen.Add(rule.QuietPeriod))
	}
}

func (e *Engine) resolve(t *track) {
	t.ClearAt = time.Time{}
	if !t.isOpen() {
		return
	}
	t.Incident.State, t.Incident.ResolvedAt = model.Resolved, e.meta.Now
	t.ForgetAt = e.meta.Now.Add(reopenWindow)
	e.armAlert(t)
	e.correlateSoon()
}
