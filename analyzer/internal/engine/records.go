package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	json "github.com/go-json-experiment/json/v1"

	"github.com/rdmawatch/rdmawatch/model"
)

// kind is a type of record. With a record's name it makes the key under which it is stored.
type kind string

const (
	metaKind     kind = "meta"
	nodeKind     kind = "node"
	positionKind kind = "position"
	trackKind    kind = "track"
	runKind      kind = "run"
	fileKind     kind = "file"
	// sweepKind has a timer but no record of its own.
	sweepKind kind = "sweep"
)

type recordID struct {
	kind kind
	name string
}

func compareRecords(a, b recordID) int {
	return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.name, b.name))
}

type changeSet struct {
	records   map[recordID]bool
	incidents map[string]*model.Incident
	alerts    []model.Alert
	events    []model.NodeEvent
	jobs      []model.JobRun
}

func newChangeSet() changeSet {
	return changeSet{records: map[recordID]bool{}, incidents: map[string]*model.Incident{}}
}

func (c *changeSet) mark(k kind, name string) { c.records[recordID{k, name}] = true }

// Changes is what must be stored, in one transaction, after a step.
type Changes struct {
	// State holds the engine's records by key. A nil value deletes one.
	State     map[string][]byte
	Incidents []model.Incident
	Alerts    []model.Alert
	Events    []model.NodeEvent
	Jobs      []model.JobRun
	// Suspects holds the pairs of nodes that errors have just named, which are worth a probe.
	Suspects [][2]string
}

// Pending is the number of records that have changed since TakeChanges. Events are small, and count a tenth.
func (e *Engine) Pending() int {
	return len(e.changes.records) + len(e.changes.incidents) + len(e.changes.alerts) + len(e.changes.events)/10 + len(e.changes.jobs)
}

// TakeChanges returns what has changed since it was last called.
func (e *Engine) TakeChanges() (Changes, error) {
	changes := Changes{State: map[string][]byte{}, Alerts: e.changes.alerts, Events: e.changes.events, Jobs: e.changes.jobs, Suspects: e.suspects()}
	for id := range e.changes.records {
		data, err := e.encode(id)
		if err != nil {
			return changes, fmt.Errorf("encode %s %q: %w", id.kind, id.name, err)
		}
		changes.State[string(id.kind)+"/"+id.name] = data
	}
	for _, id := range slices.Sorted(maps.Keys(e.changes.incidents)) {
		changes.Incidents = append(changes.Incidents, cloneIncident(e.changes.incidents[id]))
	}
	e.changes = newChangeSet()
	e.changes.events = make([]model.NodeEvent, 0, len(changes.Events))
	return changes, nil
}

// TakeAlerts is TakeChanges for a caller that stores nothing.
func (e *Engine) TakeAlerts() []model.Alert {
	alerts := e.changes.alerts
	e.changes = newChangeSet()
	return alerts
}

func cloneIncident(incident *model.Incident) model.Incident {
	clone := *incident
	clone.Evidence, clone.Notes = slices.Clone(clone.Evidence), slices.Clone(clone.Notes)
	clone.Affected, clone.Jobs = slices.Clone(clone.Affected), slices.Clone(clone.Jobs)
	return clone
}

func (e *Engine) encode(id recordID) ([]byte, error) {
	switch id.kind {
	case nodeKind:
		return encodeEntry(e.nodes, id.name)
	case positionKind:
		return encodeEntry(e.positions, id.name)
	case trackKind:
		return encodeEntry(e.tracks, id.name)
	case runKind:
		return encodeEntry(e.runs, id.name)
	case fileKind:
		return encodeEntry(e.files, id.name)
	default:
		return json.Marshal(e.meta)
	}
}

func encodeEntry[T any](records map[string]*T, name string) ([]byte, error) {
	if records[name] == nil {
		return nil, nil
	}
	return json.Marshal(records[name])
}

func decodeEntry[T any](records map[string]*T, name string, data []byte) error {
	records[name] = new(T)
	return json.Unmarshal(data, records[name])
}

// Restore loads a record of earlier Changes into a new engine. Resume follows the last.
func (e *Engine) Restore(key string, data []byte) (err error) {
	switch prefix, name, _ := strings.Cut(key, "/"); kind(prefix) {
	case metaKind:
		e.meta = meta{}
		err = json.Unmarshal(data, &e.meta)
		e.adopt(e.meta.Settings)
	case nodeKind:
		if err = decodeEntry(e.nodes, name, data); err == nil {
			e.words.compact(e.nodes[name])
		}
	case positionKind:
		err = decodeEntry(e.positions, name, data)
	case trackKind:
		err = decodeEntry(e.tracks, name, data)
	case runKind:
		err = decodeEntry(e.runs, name, data)
	case fileKind:
		err = decodeEntry(e.files, name, data)
	}
	if err != nil {
		return fmt.Errorf("engine record %q: %w", key, err)
	}
	return nil
}

// Resume gives the restored records their incidents, and builds the indexes and timers.
// fetch returns nil for a resolved incident that retention has taken.
func (e *Engine) Resume(fetch func(id string) (*model.Incident, error)) (err error) {
	for _, t := range e.tracks {
		if t.IncidentID == "" {
			continue
		}
		if t.Incident, err = fetch(t.IncidentID); err != nil {
			return err
		} else if t.Incident == nil {
			t.forgetIncident()
			e.save(t)
		}
	}
	for _, n := range e.nodes {
		e.book.add(n)
		e.fleet.add(n, 1)
		e.indexPaths(n, true)
	}
	e.fleet.settle()
	for _, t := range e.tracks {
		e.index(t)
	}
	e.setTimers()
	return nil
}

func (e *Engine) setTimers() {
	e.timers.set(recordID{kind: metaKind}, e.meta.CorrelateAt)
	e.timers.set(recordID{kind: sweepKind}, e.meta.SweepAt)
	for _, n := range e.nodes {
		e.timers.set(recordID{nodeKind, n.Name}, n.ReassessAt)
	}
	for _, t := range e.tracks {
		e.schedule(t)
	}
	for name, r := range e.runs {
		e.timers.set(recordID{runKind, name}, r.ForgetAt)
	}
	for name, f := range e.files {
		e.timers.set(recordID{fileKind, name}, f.ForgetAt)
	}
}
