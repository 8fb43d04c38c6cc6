package engine

import (
	"cmp"
	"container/heap"
	"time"
)

// timers holds at most one due time for each record.
type timers struct {
	queue []*timer
	byID  map[recordID]*timer
}

type timer struct {
	id    recordID
	due   time.Time
	index int
}

func newTimers() timers { return timers{byID: map[recordID]*timer{}} }

func (q *timers) Len() int { return len(q.queue) }

// Less breaks ties by record, so that the order does not depend on history.
func (q *timers) Less(i, j int) bool {
	return cmp.Or(q.queue[i].due.Compare(q.queue[j].due), compareRecords(q.queue[i].id, q.queue[j].id)) < 0
}

func (q *timers) Swap(i, j int) {
	q.queue[i], q.queue[j] = q.queue[j], q.queue[i]
	q.queue[i].index, q.queue[j].index = i, j
}

func (q *timers) Push(x any) {
	if t, ok := x.(*timer); ok {
		t.index, q.byID[t.id] = len(q.queue), t
		q.queue = append(q.queue, t)
	}
}

func (q *timers) Pop() any {
	t := q.queue[len(q.queue)-1]
	q.queue = q.queue[:len(q.queue)-1]
	delete(q.byID, t.id)
	return t
}

// set moves a record's timer. The zero time removes it.
func (q *timers) set(id recordID, due time.Time) {
	t := q.byID[id]
	switch {
	case t == nil && !due.IsZero():
		heap.Push(q, &timer{id: id, due: due})
	case t == nil:
	case due.IsZero():
		heap.Remove(q, t.index)
	case !t.due.Equal(due):
		t.due = due
		heap.Fix(q, t.index)
	}
}

// earliest returns the earliest of the times that are set.
func earliest(times ...time.Time) time.Time {
	var first time.Time
	for _, t := range times {
		if !t.IsZero() && (first.IsZero() || t.Before(first)) {
			first = t
		}
	}
	return first
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func (e *Engine) isDue(t time.Time) bool { return !t.IsZero() && !t.After(e.meta.Now) }

// NextDue returns when the engine next needs a tick, or the zero time.
func (e *Engine) NextDue() time.Time {
	if e.timers.Len() == 0 {
		return time.Time{}
	}
	return e.timers.queue[0].due
}

func (e *Engine) fireTimers() {
	for budget := maxTimersPerInput; budget > 0 && e.isDue(e.NextDue()); budget-- {
		id := e.timers.queue[0].id
		heap.Pop(&e.timers)
		switch id.kind {
		case metaKind:
			budget -= e.correlate()
		case sweepKind:
			budget -= e.sweep(budget)
		case nodeKind:
			e.reassess(e.nodes[id.name], e.meta.Now)
		case trackKind:
			e.advance(e.tracks[id.name])
		case runKind:
			delete(e.runs, id.name)
			e.changes.mark(runKind, id.name)
		case fileKind:
			delete(e.files, id.name)
			e.changes.mark(fileKind, id.name)
		case positionKind:
		}
	}
}
