// Package alerting decides when an incident's change is worth a message. It owns the waits, reminders and silences.
package alerting

import (
	"time"

	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/entity"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/incident"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/settings"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/state"
	"github.com/rdmawatch/rdmawatch/model"
)

const (
	// wait lets a root adopt its symptoms before anyone is told.
	wait = 5 * time.Second
	// It waits a little longer, up to maxDelays times, when a root may be about to appear.
	delay     = time.Second
	maxDelays = 3
	// oldNews that will resolve within that time is told once, as over.
	oldNews = time.Minute
	// flapCalm is how long an incident that has just reopened must stay resolved before that is told.
	flapCalm = 10 * time.Minute
	// killsInterval is the least time between messages that only add killed jobs.
	killsInterval = 15 * time.Minute
	// mutedInterval is how often a message that work holds back is tried again.
	mutedInterval = 5 * time.Minute
)

// Record is what receivers have been told about one incident.
type Record struct {
	// At is when to see whether a message is due.
	At       time.Time      `json:"at,omitzero"`
	Priority state.Priority `json:"priority,omitempty"`
	// NotifiedSeverity is that at which receivers know the incident to be open, or "".
	NotifiedSeverity model.Severity `json:"notified_severity,omitempty"`
	NotifiedAt       time.Time      `json:"notified_at,omitzero"`
	// NotifiedKills is how many jobs they know it to have killed.
	NotifiedKills int `json:"notified_kills,omitempty"`
	Revision      int `json:"revision,omitempty"`
	Delays        int `json:"delays,omitempty"`
	// Pending is set from an opening until it has been told or passed over.
	Pending  bool `json:"pending,omitempty"`
	Reopened bool `json:"reopened,omitempty"`
	// RecheckAt is when to remind of a fault that is still there after work.
	RecheckAt time.Time `json:"recheck_at,omitzero"`
}

// MoveTimes implements state.Record.
func (r *Record) MoveTimes(move state.Mover) { move.Times(&r.At, &r.NotifiedAt, &r.RecheckAt) }

func (r *Record) isNotified() bool { return r.NotifiedSeverity != "" }

type counter struct {
	Seq uint64 `json:"seq"`
}

func (*counter) MoveTimes(state.Mover) {}

// Outlook tells whether an incident may yet turn out to be a symptom.
type Outlook interface {
	// FirstReviewAt returns when correlation will first look at an incident, or the zero time if it has.
	FirstReviewAt(key entity.Key) time.Time
	// CauseMayAppear reports whether one may do so before a time.
	CauseMayAppear(record *incident.Record, before time.Time) bool
}

// Stage is the alerting stage.
type Stage struct {
	Silences *Silences
	// Mutes reports whether planned work holds back the messages about an incident.
	Mutes func(about *incident.Record, notified bool) bool

	db        *state.DB
	settings  *settings.Settings
	incidents incident.Table
	outlook   Outlook
	records   *state.Table[entity.Key, Record]
	counter   state.Value[counter]
	// unannounced lists the incidents whose first message is due.
	unannounced state.Index[bool, entity.Key]
	// alerts holds those since TakeAlerts, which wait for their incidents' stored evidence.
	alerts []newAlert
}

type newAlert struct {
	model.Alert
	about incident.Record
}

// New adds its tables to a DB, and starts to watch the incidents.
func New(db *state.DB, settings *settings.Settings, incidents incident.Table, outlook Outlook) *Stage {
	s := &Stage{Silences: newSilences(db), db: db, settings: settings, incidents: incidents, outlook: outlook}
	s.Mutes = func(*incident.Record, bool) bool { return false }
	s.counter = state.NewValue[counter](db, "alerts")
	s.records = state.NewTableBeside[entity.Key, Record](db, "alert", incidents)
	s.records.SetTimer(state.Timer[entity.Key, Record]{
		Due:      func(r *Record) time.Time { return r.At },
		Priority: func(r *Record) state.Priority { return r.Priority },
		Fire:     s.fire,
	})
	s.unannounced = state.NewIndex(s.records, func(r *Record) (bool, bool) { return true, r.Pending && !r.isNotified() && !r.At.IsZero() })
	if !db.IsSnapshot() {
		incidents.OnChange(s.observe)
	}
	return s
}

func (s *Stage) observe(key entity.Key, before, after *incident.Record) {
	if before != nil && after != nil && before.ID != after.ID {
		s.closeFormer(key, before)
		before = nil
	}
	switch {
	case after == nil:
		s.records.Delete(key)
	case before == nil || differs(before, after):
		s.update(key, func(r Record) Record {
			if before != nil && !before.IsOpen() && after.IsOpen() {
				r.Reopened = s.db.Now().Sub(before.Incident.ResolvedAt) < flapCalm
			}
			// A group of faults that are all over is born resolved, and an info may be raised after it has resolved.
			wasQuiet := before == nil || before.Incident.Severity == model.Info
			r.Pending = r.Pending || wasQuiet && s.deservesAlert(after)
			s.arm(&r, after)
			return r
		})
	}
}

// closeFormer is for an incident whose record has gone to a new one. Its end may not have been told yet.
func (s *Stage) closeFormer(key entity.Key, former *incident.Record) {
	s.records.Update(key, func(r *Record) {
		if r.isNotified() {
			s.send(r, former, model.ChangeResolved)
		}
	})
	s.records.Delete(key)
}

// differs compares all that alerts depend on.
func differs(a, b *incident.Record) bool {
	return a.Incident.State != b.Incident.State || a.Incident.Severity != b.Incident.Severity ||
		a.Incident.CausedBy != b.Incident.CausedBy || len(a.Origins) != len(b.Origins) || a.Trust != b.Trust ||
		len(a.Incident.Killed) != len(b.Incident.Killed) || a.Incident.InMaintenance() != b.Incident.InMaintenance()
}

// update keeps no record for an incident of which there is nothing to remember.
func (s *Stage) update(key entity.Key, change func(Record) Record) {
	known, _ := s.records.Get(key)
	switch record := change(known); {
	case record == Record{Priority: record.Priority}:
		s.records.Delete(key)
	case record != known:
		s.records.Put(key, record)
	}
}

func (s *Stage) deservesAlert(about *incident.Record) bool {
	rule := s.settings.Rule(about.Rule)
	if rule == nil || about.Incident.CausedBy != "" || about.Incident.Severity == model.Info || about.Incident.InMaintenance() {
		return false
	}
	// Several jobs must make one mistake on a node before it is the node's.
	return !rule.JobMistake || len(about.Origins) >= incident.MaxOrigins
}

// arm sets the time at which to see whether an incident's change is worth a message.
func (s *Stage) arm(r *Record, about *incident.Record) {
	now := s.db.Now()
	open := about.IsOpen()
	r.Priority = about.Priority()
	switch {
	case open && s.deservesAlert(about) && about.Incident.Severity.Rank() > r.NotifiedSeverity.Rank():
		r.At = state.Earliest(r.At, now.Add(wait))
		r.Pending = true
	case open && r.isNotified():
		r.At = s.nextLookAt(r, about)
	case open: // it is a symptom, or info
	case !r.isNotified():
		if r.Pending {
			r.At = state.Earliest(r.At, now.Add(wait))
		}
	case r.Reopened:
		r.At = now.Add(flapCalm)
	default:
		r.At = now
	}
}

// nextLookAt returns when an incident that has been told may be worth another message.
func (s *Stage) nextLookAt(r *Record, about *incident.Record) time.Time {
	return state.Earliest(s.reminderAt(r, about), s.killsAt(r, about), r.RecheckAt)
}

// killsAt returns when to tell of the jobs that have died since the last message. A hang shows only minutes after its cause.
func (s *Stage) killsAt(r *Record, about *incident.Record) time.Time {
	switch {
	case len(about.Incident.Killed) <= r.NotifiedKills || !r.isNotified() || about.Incident.State != model.Open || !about.Incident.StandsAlone():
		return time.Time{}
	case r.NotifiedKills == 0:
		return state.Latest(r.NotifiedAt.Add(wait), s.db.Now())
	}
	return state.Latest(r.NotifiedAt.Add(killsInterval), s.db.Now())
}

func (s *Stage) reminderAt(r *Record, about *incident.Record) time.Time {
	every := s.settings.Reminder()
	if every <= 0 || about.Incident.State != model.Open || r.NotifiedSeverity != model.Critical || !about.Incident.StandsAlone() {
		return time.Time{}
	}
	return r.NotifiedAt.Add(every)
}

func (s *Stage) fire(key entity.Key) {
	about := s.incidents.Peek(key)
	s.records.Update(key, func(r *Record) {
		if !s.postpone(key, r, about) {
			s.decide(r, about)
		}
	})
	s.update(key, func(r Record) Record { return r })
}

// postpone puts off an incident's first message, if it may soon be another.
func (s *Stage) postpone(key entity.Key, r *Record, about *incident.Record) bool {
	now := s.db.Now()
	if !r.Pending || r.isNotified() || !s.deservesAlert(about) {
		return false
	}
	if reviewAt := s.outlook.FirstReviewAt(key); !reviewAt.IsZero() {
		r.At = state.Latest(reviewAt, now).Add(delay)
		return true
	}
	if r.Delays < maxDelays && s.outlook.CauseMayAppear(about, now.Add(maxDelays*delay)) {
		r.At = now.Add(delay)
		r.Delays++
		return true
	}
	resolvesSoon := !about.Paused && !about.ClearAt.IsZero() && about.ClearAt.Sub(now) < oldNews
	if resolvesSoon && now.Sub(about.Incident.LastSeen) > oldNews {
		r.At = state.Latest(about.ClearAt, now.Add(delay))
		return true
	}
	return false
}

func (s *Stage) decide(r *Record, about *incident.Record) {
	open := about.IsOpen()
	pending := r.Pending && s.deservesAlert(about)
	silencedUntil := s.Silences.until(&about.Incident)
	outlastsWork := s.db.IsDue(r.RecheckAt) && r.isNotified() && about.Incident.Ongoing && about.Incident.StandsAlone()
	if s.db.IsDue(r.RecheckAt) {
		r.RecheckAt = time.Time{}
	}
	r.At = time.Time{}
	r.Pending = false
	r.Delays = 0
	switch {
	case !open && r.isNotified():
		s.send(r, about, model.ChangeResolved)
	case s.Mutes(about, r.isNotified()):
		r.At = r.RecheckAt
		if open && pending {
			r.At = state.Earliest(r.At, s.db.Now().Add(mutedInterval))
			r.Pending = true
		}
		return
	case !silencedUntil.IsZero():
		if open {
			r.At = silencedUntil
			r.Pending = pending
		}
		return
	case !open && pending:
		s.send(r, about, model.ChangeOver)
	case pending && !r.isNotified():
		s.send(r, about, model.ChangeOpened)
	case pending && about.Incident.Severity.Rank() > r.NotifiedSeverity.Rank(), s.db.IsDue(s.killsAt(r, about)):
		s.send(r, about, model.ChangeWorsened)
	case s.db.IsDue(s.reminderAt(r, about)), outlastsWork:
		s.send(r, about, model.ChangeReminder)
	}
	r.At = s.nextLookAt(r, about)
}

func (s *Stage) send(r *Record, about *incident.Record, change model.Change) {
	r.NotifiedSeverity = ""
	if about.IsOpen() {
		r.NotifiedSeverity = about.Incident.Severity
	}
	r.NotifiedKills = len(about.Incident.Killed)
	r.NotifiedAt = s.db.Now()
	r.Revision++
	s.counter.Update(func(c *counter) { c.Seq++ })
	alert := model.Alert{Seq: s.counter.Get().Seq, Revision: r.Revision, Change: change, Time: s.db.Now()}
	s.alerts = append(s.alerts, newAlert{alert, about.Frozen()})
}

// Unsilence ends a silence, and lets what it has held back be told.
func (s *Stage) Unsilence(id string) {
	s.Silences.remove(id)
	s.Rearm()
}

// AfterWork lets what work has held back be told, and has receivers reminded of a fault that the work has not ended.
func (s *Stage) AfterWork(key entity.Key) {
	s.records.Update(key, func(r *Record) {
		// The readings that were on their way may yet end it.
		r.RecheckAt = s.db.Now().Add(2 * wait)
		r.At = r.RecheckAt
	})
}

// AwaitsFirstMessage reports whether some incident is about to be told for the first time.
func (s *Stage) AwaitsFirstMessage() bool {
	for key := range s.unannounced.Each(true) {
		if record, _ := s.records.Get(key); record.At.Sub(s.db.Now()) <= wait {
			return true
		}
	}
	return false
}

// Rearm looks at every incident again, as after a change of the settings.
func (s *Stage) Rearm() {
	for _, key := range s.records.Keys() {
		if about, _ := s.incidents.Get(key); about.IsOpen() {
			s.update(key, func(r Record) Record {
				s.arm(&r, &about)
				return r
			})
		}
	}
}

// Pending returns the number of alerts that TakeAlerts would return.
func (s *Stage) Pending() int { return len(s.alerts) }

// TakeAlerts returns the alerts since it was last called. It comes before the incidents' changes are stored.
func (s *Stage) TakeAlerts(fetch incident.Fetch) (alerts []model.Alert, err error) {
	taken := s.alerts
	s.alerts = nil
	for _, alert := range taken {
		alert.Incident, err = alert.about.Whole(fetch)
		if err != nil {
			return nil, err
		}
		alerts = append(alerts, alert.Alert)
	}
	return alerts, nil
}

// NotifiedSeverities returns the severity at which receivers know each open incident, by its id.
func (s *Stage) NotifiedSeverities() map[string]model.Severity {
	severities := map[string]model.Severity{}
	for key, record := range s.records.All() {
		if about, _ := s.incidents.Get(key); record.isNotified() {
			severities[about.ID] = record.NotifiedSeverity
		}
	}
	return severities
}

// Import sets what was told of an incident, from a store of an earlier format.
func (s *Stage) Import(key entity.Key, record Record) {
	s.update(key, func(Record) Record { return record })
}

// ImportSeq sets the number of the last alert, from a store of an earlier format.
func (s *Stage) ImportSeq(seq uint64) { s.counter.Update(func(c *counter) { c.Seq = seq }) }
