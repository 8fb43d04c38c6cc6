package engine

import (
	"slices"
	"time"

	"github.com/rdmawatch/rdmawatch/internal/hostlist"
	"github.com/rdmawatch/rdmawatch/model"
)

const (
	// alertWait lets a root adopt its symptoms before anyone is told.
	alertWait = 5 * time.Second
	// mostDelays is how often it waits a little longer, when a root may be about to appear.
	mostDelays = 3
	oldNews    = time.Minute
	// flapCalm is how long an incident that has just reopened must stay resolved before that is told.
	flapCalm = 10 * time.Minute
	// severalJobs must make one mistake on a node before it is the node's.
	severalJobs = 3
)

// alerting is what has been said in chat about a track's incident.
type alerting struct {
	At time.Time `json:"at,omitzero"`
	// Told is the severity at which receivers know the incident to be open, or "".
	Told     model.Severity `json:"told,omitempty"`
	ToldAt   time.Time      `json:"told_at,omitzero"`
	Revision int            `json:"revision,omitempty"`
	Delays   int            `json:"delays,omitempty"`
	// Owed is set from an opening until it has been told or passed over.
	Owed     bool `json:"owed,omitempty"`
	Reopened bool `json:"reopened,omitempty"`
}

func (e *Engine) deservesAlert(t *track) bool {
	rule := e.rule(t.Rule)
	return rule != nil && t.Parent == "" && t.Incident.Severity != model.Info &&
		(!rule.JobMistake || len(t.Runs) >= severalJobs)
}

// armAlert sets the time at which to see whether an incident's change is worth a message.
func (e *Engine) armAlert(t *track) {
	a := &t.Alert
	switch {
	case t.isOpen() && e.deservesAlert(t) && t.Incident.Severity.Rank() > a.Told.Rank():
		a.At, a.Owed = earliest(a.At, e.meta.Now.Add(alertWait)), true
	case t.isOpen() && a.Told != "":
		a.At = e.reminderAt(t)
	case !t.isOpen() && a.Told == "" && a.Owed:
		a.At = earliest(a.At, e.meta.Now.Add(alertWait))
	case t.isOpen() || a.Told == "":
	case a.Reopened:
		a.At = e.meta.Now.Add(flapCalm)
	default:
		a.At = e.meta.Now
	}
}

// causeIsHeld reports whether a fault that would explain t is waiting out the end of its hold time.
func (e *Engine) causeIsHeld(t *track) bool {
	soon := e.meta.Now.Add(mostDelays * correlateDelay)
	for _, node := range []string{t.About.Node, t.About.Peer} {
		for _, cause := range e.tracksOf[node] {
			opens, rule := cause.Lasting.openAt(), e.rule(cause.Rule)
			if !opens.IsZero() && opens.Before(soon) && rule != nil && slices.Contains(rule.Explains, t.Rule) {
				return true
			}
		}
	}
	return false
}

func (e *Engine) reminderAt(t *track) time.Time {
	every := e.meta.Settings.Reminder
	if every <= 0 || t.Incident.State != model.Open || t.Alert.Told != model.Critical || t.Parent != "" {
		return time.Time{}
	}
	return t.Alert.ToldAt.Add(every)
}

func (e *Engine) alert(t *track) {
	a, incident := &t.Alert, t.Incident
	// A pass that takes an open symptom's cause away arms its alert again, so that need not wait.
	if a.Owed && a.Told == "" && (t.Parent == "" || !t.isOpen()) && a.Delays < mostDelays && (e.correlatesSoon() || e.causeIsHeld(t)) {
		a.At, a.Delays = e.meta.Now.Add(correlateDelay), a.Delays+1
		return
	}
	// Old news that is about to resolve is told once, as over.
	if clearAt := e.gate(t, t.ClearAt); a.Owed && a.Told == "" && t.isOpen() && clearAt.After(e.meta.Now) &&
		clearAt.Sub(e.meta.Now) < oldNews && e.meta.Now.Sub(incident.LastSeen) > oldNews {
		a.At = clearAt
		return
	}
	a.Delays = 0
	owed, silencedUntil := a.Owed && e.deservesAlert(t), e.silencedUntil(incident)
	a.At, a.Owed = time.Time{}, false
	var change model.Change
	switch {
	case !t.isOpen() && a.Told != "":
		change = model.ChangeResolved
	case !silencedUntil.IsZero():
		if t.isOpen() {
			a.At, a.Owed = silencedUntil, owed
		}
		return
	case !t.isOpen() && owed:
		change = model.ChangeOver
	case owed && a.Told == "":
		change = model.ChangeOpened
	case owed && incident.Severity.Rank() > a.Told.Rank():
		change = model.ChangeWorsened
	case e.isDue(e.reminderAt(t)):
		change = model.ChangeReminder
	default:
		a.At = e.reminderAt(t)
		return
	}
	if a.Told, a.ToldAt = incident.Severity, e.meta.Now; !t.isOpen() {
		a.Told = ""
	}
	a.Revision++
	a.At = e.reminderAt(t)
	e.meta.AlertSeq++
	e.changes.alerts = append(e.changes.alerts, newAlert{
		model.Alert{Seq: e.meta.AlertSeq, Revision: a.Revision, Change: change, Time: e.meta.Now}, incident.clone(),
	})
}

// silencedUntil returns when the first silence over an incident ends, or the zero time.
func (e *Engine) silencedUntil(incident *heldIncident) (until time.Time) {
	places := incident.Affected
	if incident.Node != "" || len(places) == 0 {
		places = []string{incident.Node}
	}
	for _, silence := range e.Silences(e.meta.Now) {
		hosts, parsed := e.silenced[silence.Hosts]
		if !parsed {
			hosts, _ = hostlist.Parse(silence.Hosts)
			e.silenced[silence.Hosts] = hosts
		}
		outside := slices.ContainsFunc(places, func(node string) bool { return !hosts.Has(node) })
		if !outside && model.MatchesSignature(silence.Signature, incident.Signature) {
			until = earliest(until, silence.Until)
		}
	}
	return until
}

// Silences returns the silences that are in force at a time.
func (e *Engine) Silences(now time.Time) []model.Silence {
	return slices.DeleteFunc(append([]model.Silence{}, e.meta.Silences...), func(s model.Silence) bool { return !s.Until.After(now) })
}
