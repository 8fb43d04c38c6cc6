// Package incident opens incidents for findings, keeps them open while their faults last, resolves and reopens them,
// and carries out what operators do to them.
package incident

import (
	"slices"
	"time"

	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/entity"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/finding"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/inventory"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/state"
	"github.com/rdmawatch/rdmawatch/model"
	"github.com/rdmawatch/rdmawatch/model/control"
	"github.com/rdmawatch/rdmawatch/rules"
)

const (
	// reopenWindow is how long a resolved incident stays in memory, to reopen under its id.
	reopenWindow = 24 * time.Hour
	maxNotes     = 100
)

// Table holds the records. Other stages may read, index and watch it, but change it only through the Stage.
type Table = state.View[entity.Key, Record]

// OwnerIndex finds the records on a node or switch, and among them those of one class.
type OwnerIndex = state.NestedIndex[entity.Entity, Class, entity.Key]

// Class is the incidents of one rule: either its groups, or all others.
type Class struct {
	Rule    string
	IsGroup bool
}

// Stage is the incident stage.
type Stage struct {
	db      *state.DB
	gate    func(owner entity.Entity) inventory.Gate
	records *state.Table[entity.Key, Record]
	byOwner OwnerIndex
	byID    state.Index[string, entity.Key]
	// Changes is what the store lacks.
	Changes *Changes
	Planner Planner
}

// New adds its table to a DB. gate says whether a node's news may be missing.
func New(db *state.DB, gate func(owner entity.Entity) inventory.Gate) *Stage {
	s := &Stage{db: db, gate: gate, Planner: noWork{}, records: state.NewTable[entity.Key, Record](db, "incident")}
	s.records.SetTimer(state.Timer[entity.Key, Record]{Due: (*Record).dueAt, Priority: (*Record).Priority, Fire: s.fire})
	s.byOwner = state.NewNestedIndex(s.records, func(r *Record) (entity.Entity, Class) { return r.Owner(), Class{r.Rule, r.Subject.IsGroup()} })
	s.byID = state.NewIndex(s.records, func(r *Record) (string, bool) { return r.ID, true })
	s.Changes = newChanges(db, s.records)
	return s
}

// Records returns the table.
func (s *Stage) Records() Table { return s.records }

// ByOwner returns the index of the nodes and switches.
func (s *Stage) ByOwner() OwnerIndex { return s.byOwner }

// Get returns a copy of a record. Without one, it returns a record that is not open.
func (s *Stage) Get(key entity.Key) Record {
	record, _ := s.records.Get(key)
	return record
}

// On returns the keys of the incidents on a node or switch.
func (s *Stage) On(owner entity.Entity) []entity.Key { return s.byOwner.Sorted(owner) }

// WithID returns the key of an incident that is still in memory.
func (s *Stage) WithID(id string) (entity.Key, bool) {
	for key := range s.byID.Each(id) {
		return key, true
	}
	return "", false
}

// identify gives a new record an id that is the same on every analyzer that reads the same stream.
func (s *Stage) identify(r *Record, key entity.Key, rule *rules.Rule) {
	if r.ID != "" {
		return
	}
	seed := string(key) + r.WorkID
	if !s.db.IsSnapshot() {
		seed += s.db.Now().Format(time.RFC3339Nano)
	}
	r.Rule = rule.ID
	r.ID = state.Digest(seed)
	r.Incident.ID = r.ID
	r.Incident.Signature = rule.ID
}

// Raise opens a finding's incident, or adds to the open one.
func (s *Stage) Raise(key entity.Key, f *finding.Finding) {
	s.records.Upsert(key, func(r *Record) {
		fresh := !r.IsOpen()
		s.applyWork(r, f)
		s.identify(r, key, f.Rule)
		if fresh {
			r.addBreak(state.Earliest(f.At, f.FirstAt))
			r.open(f, s.db.IsSnapshot())
		}
		r.add(f, fresh)
		switch {
		case r.Held:
			r.ClearAt = time.Time{}
		case f.Trust > finding.Untrusted || r.Trust == finding.Untrusted:
			r.ClearAt = state.Latest(r.ClearAt, r.Incident.LastSeen.Add(f.Rule.QuietPeriod))
		}
	})
}

// EndState notes that the condition which held an incident is no longer true.
func (s *Stage) EndState(key entity.Key, rule *rules.Rule, evidence model.Evidence) {
	s.records.Update(key, func(r *Record) {
		if !r.Held {
			return
		}
		r.addEvidence(evidence)
		r.end(evidence.Time, finding.SpanAt(evidence.Time, 0))
		r.ClearAt = s.db.Now().Add(rule.ClearAfter)
		if rule.ClearAfter == 0 {
			r.resolve(s.db.Now())
		}
	})
}

// Clear takes a line which says that a fault is over. It cannot overrule a reading, or better evidence.
func (s *Stage) Clear(key entity.Key, f *finding.Finding) {
	known := s.Get(key)
	isOlder := f.Span.Clock == finding.Wall && known.Span.Clock == finding.Wall && f.Span.Ended < known.Span.Began
	if !known.IsOpen() || known.Held || f.Trust < known.Trust || isOlder {
		return
	}
	s.records.Update(key, func(r *Record) {
		r.addEvidence(f.Evidence...)
		if r.Incident.Ongoing {
			r.end(f.At, f.Span)
		}
		if s.db.IsSnapshot() {
			r.resolve(f.At)
		} else {
			r.ClearAt = state.Earliest(r.ClearAt, f.At.Add(f.Rule.ClearAfter))
		}
	})
}

// AddEvidence adds to an open incident what changes nothing else about it.
func (s *Stage) AddEvidence(key entity.Key, evidence ...model.Evidence) {
	if record := s.Get(key); record.IsOpen() && len(evidence) > 0 {
		s.records.Update(key, func(r *Record) { r.addEvidence(evidence...) })
	}
}

// Resolve resolves an incident at a time, if it is open.
func (s *Stage) Resolve(key entity.Key, at time.Time) {
	if record := s.Get(key); record.IsOpen() {
		s.records.Update(key, func(r *Record) { r.resolve(at) })
	}
}

// AddNote adds a note, with the present time.
func (s *Stage) AddNote(key entity.Key, note model.Note) {
	note.Time = s.db.Now()
	s.records.Update(key, func(r *Record) {
		notes := r.Incident.Notes
		r.Incident.Notes = append(slices.Clip(notes[max(0, len(notes)-maxNotes+1):]), note)
	})
}

// Act records an operator's action, and acknowledges or resolves the incident if it says so.
func (s *Stage) Act(key entity.Key, action control.Action) {
	s.AddNote(key, model.Note{By: action.By, Action: string(action.Verb), Text: action.Text})
	s.records.Update(key, func(r *Record) {
		switch action.Verb {
		case control.Ack:
			r.Incident.State = model.Acknowledged
		case control.Resolve, control.Accept:
			r.resolve(s.db.Now())
		default:
		}
	})
}

// Resume lets a node's incidents resolve again, once it is no longer away or worked on.
func (s *Stage) Resume(owner entity.Entity) {
	if !s.byOwner.Has(owner) || s.gate(owner).Closed {
		return
	}
	for _, key := range s.On(owner) {
		if s.records.Peek(key).Paused {
			s.records.Update(key, func(r *Record) { r.Paused = false })
		}
	}
}

func (s *Stage) fire(key entity.Key) {
	record := s.Get(key)
	if s.db.IsDue(record.ForgetAt) {
		s.records.Delete(key)
		return
	}
	gate := s.gate(record.Owner())
	work := s.Planner.HoldsOpen(&record)
	gate.Closed = gate.Closed || work.Closed
	gate.OpensAt = state.Latest(gate.OpensAt, work.OpensAt)
	s.records.Update(key, func(r *Record) {
		switch {
		case gate.Closed:
			r.Paused = true
		case gate.OpensAt.After(s.db.Now()):
			r.ClearAt = gate.OpensAt
		default:
			r.resolve(s.db.Now())
		}
	})
}

// Import adds a record from a store of an earlier format.
func (s *Stage) Import(key entity.Key, record Record) {
	record.shedEvidence()
	s.records.Put(key, record)
}
