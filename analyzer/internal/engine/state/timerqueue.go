package state

import (
	"container/heap"
	"time"
)

// timerQueue holds one table's timers of one priority.
type timerQueue[K ~string] struct {
	numbers *numbering[K]
	// timers is a heap.
	timers []timer
	// places holds one more than each running timer's place in it.
	places column[int32]
}

type timer struct {
	due    time.Time
	record number
}

func (q *timerQueue[K]) placeOf(record number) (place int, running bool) {
	place = int(q.places.get(record)) - 1
	return place, place >= 0
}

func (q *timerQueue[K]) set(record number, due time.Time) {
	switch place, running := q.placeOf(record); {
	case !running:
		heap.Push(q, timer{due, record})
	case !q.timers[place].due.Equal(due):
		q.timers[place].due = due
		heap.Fix(q, place)
	}
}

func (q *timerQueue[K]) stop(record number) {
	if place, running := q.placeOf(record); running {
		heap.Remove(q, place)
	}
}

// next returns the zero time if no timer runs.
func (q *timerQueue[K]) next() time.Time {
	if len(q.timers) == 0 {
		return time.Time{}
	}
	return q.timers[0].due
}

// take stops the next timer, and returns its key.
func (q *timerQueue[K]) take() K {
	record := q.timers[0].record
	q.stop(record)
	return q.numbers.keyOf(record)
}

func (q *timerQueue[K]) Len() int { return len(q.timers) }

// Less breaks ties by key, so that the order is the same after a restart.
func (q *timerQueue[K]) Less(i, j int) bool {
	a, b := &q.timers[i], &q.timers[j]
	if order := a.due.Compare(b.due); order != 0 {
		return order < 0
	}
	return q.numbers.keys[a.record] < q.numbers.keys[b.record]
}

func (q *timerQueue[K]) Swap(i, j int) {
	a, b := q.timers[i], q.timers[j]
	q.timers[i], q.timers[j] = b, a
	q.places[a.record], q.places[b.record] = q.places[b.record], q.places[a.record]
}

func (q *timerQueue[K]) Push(element any) {
	if added, ok := element.(timer); ok {
		q.timers = append(q.timers, added)
		q.places.set(added.record, int32(len(q.timers)))
	}
}

// Pop returns nothing, since no caller needs the timer.
func (q *timerQueue[K]) Pop() any {
	last := len(q.timers) - 1
	q.places[q.timers[last].record] = 0
	q.timers = q.timers[:last]
	return nil
}
