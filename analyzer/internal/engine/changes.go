package engine

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/rdmawatch/rdmawatch/model"
)

// mostEncoded is the largest buffer that is kept for the next step.
const mostEncoded = 16 << 20

// ErrUnencodable is wrapped by the error of TakeChanges that the same inputs would cause again.
var ErrUnencodable = errors.New("a record cannot be encoded")

// changeSet is what has happened since TakeChanges.
type changeSet struct {
	records    map[recordID]bool
	incidents  map[string]*heldIncident
	alerts     []newAlert
	events     []model.NodeEvent
	eventTexts [][]byte
	jobs       []model.JobRun
	// handedOver counts the events, past the ends of those two lists, that the last Changes has.
	handedOver int
}

// newAlert waits for its incident's stored evidence.
type newAlert struct {
	model.Alert
	about *heldIncident
}

func newChangeSet() changeSet {
	return changeSet{records: map[recordID]bool{}, incidents: map[string]*heldIncident{}}
}

func (c *changeSet) mark(k kind, name string) { c.records[recordID{k, name}] = true }

// reset keeps the room that a step has needed, for the next.
func (c *changeSet) reset() {
	*c = changeSet{records: c.records, incidents: c.incidents, events: c.events[:0], eventTexts: c.eventTexts[:0], handedOver: max(c.handedOver, len(c.events))}
	if len(c.records) > 2*maxChangesPerPass { // clearing takes as long as the map has ever been
		*c = newChangeSet()
	}
	clear(c.records)
	clear(c.incidents)
}

// releaseEvents lets go of the last step's, each of which holds on to its whole message.
func (c *changeSet) releaseEvents() {
	clear(c.events[:c.handedOver])
	clear(c.eventTexts[:c.handedOver])
	c.handedOver = 0
}

// Changes is what must be stored, in one transaction, after a step. It is good until the next input.
type Changes struct {
	// State holds the engine's records by key. A nil value deletes one.
	State map[string][]byte
	// Incidents are whole. The evidence of those in Continued is only what the store lacks.
	Incidents, Continued []model.Incident
	Alerts               []model.Alert
	Events               []model.NodeEvent
	// EventTexts holds the JSON of each event, or nil.
	EventTexts [][]byte
	Jobs       []model.JobRun
	// Suspects holds the pairs of nodes that errors have just named, which are worth a probe.
	Suspects [][2]string
}

// Pending is the number of records that have changed since TakeChanges. Events are small, and count a tenth.
func (e *Engine) Pending() int {
	return len(e.changes.records) + len(e.changes.incidents) + len(e.changes.alerts) + len(e.changes.events)/10 + len(e.changes.jobs)
}

// TakeChanges returns what has changed since it was last called. fetch must see all earlier Changes.
func (e *Engine) TakeChanges(fetch Fetch) (Changes, error) {
	defer e.changes.reset()
	changes := Changes{Events: e.changes.events, EventTexts: e.changes.eventTexts, Jobs: e.changes.jobs, Suspects: e.suspects()}
	var err error
	if changes.State, err = e.encodeChanged(); err != nil {
		return changes, err
	}
	for _, alert := range e.changes.alerts {
		if err := alert.about.recallEvidence(fetch); err != nil {
			return changes, err
		}
		alert.Incident = alert.about.Incident
		changes.Alerts = append(changes.Alerts, alert.Alert)
	}
	for _, held := range sortedValues(e.changes.incidents) {
		if len(held.clockMoves) > 0 {
			if err := held.recallEvidence(fetch); err != nil {
				return changes, err
			}
		}
		incident := held.Incident
		if incident.Evidence = held.unstoredEvidence(); held.stored {
			changes.Continued = append(changes.Continued, incident)
		} else {
			changes.Incidents = append(changes.Incidents, incident)
		}
		held.shedEvidence()
	}
	return changes, nil
}

func (e *Engine) encodeChanged() (map[string][]byte, error) {
	state := make(map[string][]byte, len(e.changes.records))
	e.encoded.Reset()
	for id := range e.changes.records {
		start := e.encoded.Len()
		if err := e.encode(&e.encoded, id); err != nil {
			return nil, fmt.Errorf("%w: %s %q: %w", ErrUnencodable, id.kind, id.name, err)
		}
		var data []byte
		if e.encoded.Len() > start {
			data = e.encoded.Bytes()[start:] // a buffer that grows leaves what it had untouched
		}
		state[string(id.kind)+"/"+id.name] = data
	}
	if e.encoded.Cap() > mostEncoded {
		e.encoded = bytes.Buffer{}
	}
	return state, nil
}

// TakeAlerts is TakeChanges for a caller that stores nothing, so that all evidence stays in the engine.
func (e *Engine) TakeAlerts() (alerts []model.Alert) {
	for _, alert := range e.changes.alerts {
		alert.Incident = alert.about.Incident
		alerts = append(alerts, alert.Alert)
	}
	e.changes.reset()
	return alerts
}
