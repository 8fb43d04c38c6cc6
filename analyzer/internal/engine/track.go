package engine

import (
	"maps"
	"slices"
	"time"

	"github.com/rdmawatch/rdmawatch/model"
	"github.com/rdmawatch/rdmawatch/rules"
)

const (
	// reopenWindow is how long a resolved incident stays in memory, to reopen under its id.
	reopenWindow = 24 * time.Hour
	mostJobs     = 50
)

// track follows one rule on one subject, from the first clue until its incident is forgotten.
type track struct {
	Rule  string  `json:"rule"`
	About subject `json:"about"`
	// The incident is a record of its own, so that it is not stored twice.
	Incident   *heldIncident `json:"-"`
	IncidentID string        `json:"incident,omitempty"`

	// Lasting is set while a condition on a state is true.
	Lasting *lasting `json:"lasting,omitempty"`
	Clues   clues    `json:"clues,omitzero"`

	// Began and Ended bound the current episode in event time. Ended is zero while it lasts.
	Began time.Time `json:"began,omitzero"`
	Ended time.Time `json:"ended,omitzero"`
	// NoticedLate is set on a fault that shows only well after it began: by a time-out, a reboot or a counter's sum.
	NoticedLate bool `json:"noticed_late,omitempty"`
	// Runs names the first few jobs, or job outputs, in which it showed.
	Runs []string `json:"runs,omitempty"`
	// DetailOnly is set while the count of 1 comes from a detail line, whose fault line may follow.
	DetailOnly bool      `json:"detail_only,omitempty"`
	ClearAt    time.Time `json:"clear_at,omitzero"`
	ForgetAt   time.Time `json:"forget_at,omitzero"`

	// Parent is the key of the track that explains this one.
	Parent string `json:"parent,omitempty"`
	// Shared is set on a root that correlation opened. It lasts while it has open symptoms.
	Shared bool     `json:"shared,omitempty"`
	Alert  alerting `json:"alert,omitzero"`

	knownKey string
}

func (t *track) key() string {
	if t.knownKey == "" {
		t.knownKey = trackKey(t.Rule, t.About)
	}
	return t.knownKey
}

func (t *track) forgetIncident() {
	*t = track{Rule: t.Rule, About: t.About, Lasting: t.Lasting, Clues: t.Clues}
}

func (t *track) isOpen() bool { return t.Incident != nil && t.Incident.State != model.Resolved }

// active reports whether the fault is known to be there now.
func (t *track) active() bool { return t.isOpen() && t.Lasting != nil && t.Lasting.Opened }

func (e *Engine) track(rule *rules.Rule, about subject) *track {
	t := e.tracks[trackKey(rule.ID, about)]
	if t == nil {
		t = &track{Rule: rule.ID, About: about}
		e.tracks[t.key()] = t
		e.index(t)
	} else if about.Device != "" {
		t.About = about
	}
	return t
}

func (e *Engine) index(t *track) {
	if e.tracksOf[t.About.Node] == nil {
		e.tracksOf[t.About.Node] = map[string]*track{}
	}
	e.tracksOf[t.About.Node][t.key()] = t
	if t.Incident != nil {
		e.incidents[t.Incident.ID] = t
	}
}

func (e *Engine) sortedTracksOf(node string) []*track { return sortedValues(e.tracksOf[node]) }

func sortedValues[T any](m map[string]T) []T {
	values := make([]T, 0, len(m))
	for _, key := range slices.Sorted(maps.Keys(m)) {
		values = append(values, m[key])
	}
	return values
}

// save records a change to a track and its incident.
func (e *Engine) save(t *track) {
	if t.Incident != nil {
		e.changes.incidents[t.Incident.ID] = t.Incident
	}
	e.saveTrack(t)
}

// saveTrack records a change that has left the incident as it was, and drops a track that holds nothing.
func (e *Engine) saveTrack(t *track) {
	e.changes.mark(trackKind, t.key())
	if t.Incident == nil && t.Lasting == nil && len(t.Clues.Seen) == 0 {
		delete(e.tracks, t.key())
		if delete(e.tracksOf[t.About.Node], t.key()); len(e.tracksOf[t.About.Node]) == 0 {
			delete(e.tracksOf, t.About.Node)
		}
		e.timers.set(recordID{trackKind, t.key()}, time.Time{})
		return
	}
	e.schedule(t)
}

// gate holds back a time at which the node's news would decide, until that news can be here.
func (e *Engine) gate(t *track, due time.Time) time.Time {
	n := e.nodes[t.About.Node]
	switch {
	case due.IsZero() || n == nil || t.Lasting != nil && t.Lasting.On == rules.OnAgent:
		return due
	case n.away() || n.Stale && n.Read:
		return time.Time{}
	}
	return latest(due, n.ResumeAt)
}

func (e *Engine) schedule(t *track) {
	if e.snapshot {
		return
	}
	due := earliest(t.Alert.At, t.ForgetAt, t.Clues.ForgetAt, t.Clues.CheckAt, e.gate(t, t.ClearAt), e.gate(t, t.Lasting.openAt()))
	if t.isOpen() && e.rule(t.Rule) == nil {
		due = e.meta.Now
	}
	e.timers.set(recordID{trackKind, t.key()}, due)
}

// advance does what has come due on a track.
func (e *Engine) advance(t *track) {
	rule, save := e.rule(t.Rule), e.saveTrack
	if rule == nil {
		t.Lasting, t.Clues, save = nil, clues{}, e.save
		e.resolve(t)
	}
	if e.isDue(e.gate(t, t.Lasting.openAt())) {
		save = e.save
		e.openLasting(rule, t)
	}
	if e.isDue(t.Clues.CheckAt) {
		t.Clues.CheckAt, save = time.Time{}, e.save
		e.weighClues(rule, t, true)
	}
	if e.isDue(t.Clues.ForgetAt) {
		t.Clues = clues{}
	}
	if e.isDue(e.gate(t, t.ClearAt)) {
		save = e.save
		e.resolve(t)
	}
	if e.isDue(t.Alert.At) {
		e.alert(t)
	}
	if e.isDue(t.ForgetAt) {
		delete(e.incidents, t.Incident.ID)
		t.forgetIncident()
	}
	save(t)
}
