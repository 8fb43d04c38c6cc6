package state

import "time"

// Priority orders timers that are all due.
type Priority int

// The priorities.
const (
	Normal Priority = iota
	// Low is for what any user can cause. It waits while a normal timer is due.
	Low
	priorities
)

// Timer gives each record of a table at most one due time.
type Timer[K ~string, V any] struct {
	// Due reads the time from a record. The zero time is none.
	Due func(*V) time.Time
	// Priority may be nil, for Normal.
	Priority func(*V) Priority
	// Fire must update or delete the record.
	Fire func(K)
}

// SetTimer is called before the table has records.
func (t *Table[K, V]) SetTimer(timer Timer[K, V]) {
	if !t.db.IsSnapshot() {
		t.timer = timer
	}
}

// ExpireAt has records deleted at the time that due reads from them.
func (t *Table[K, V]) ExpireAt(due func(*V) time.Time) {
	t.SetTimer(Timer[K, V]{Due: due, Fire: t.Delete})
}

// TakeDue stops the table's timers that are due, and returns their keys. The caller must update those records.
func (t *Table[K, V]) TakeDue() (keys []K) {
	for i := range t.queues {
		queue := &t.queues[i]
		for t.db.IsDue(queue.next()) {
			keys = append(keys, queue.take())
		}
	}
	return keys
}

// NextDue returns the table's earliest due time, or the zero time.
func (t *Table[K, V]) NextDue() time.Time {
	return Earliest(t.queues[Normal].next(), t.queues[Low].next())
}

func (t *Table[K, V]) fireNext(priority Priority) { t.timer.Fire(t.queues[priority].take()) }

func (t *Table[K, V]) schedule(r *row[V]) {
	if t.timer.Due == nil {
		return
	}
	var due time.Time
	if !r.deleted {
		due = t.timer.Due(&r.value)
	}
	priority := Normal
	if t.timer.Priority != nil {
		priority = t.timer.Priority(&r.value)
	}
	for each := range priorities {
		if each == priority && !due.IsZero() {
			t.queues[each].set(r.number, due)
		} else {
			t.queues[each].stop(r.number)
		}
	}
}

// tableTimers is one table's timers of one priority.
type tableTimers struct {
	heap  *[]timer
	table anyTable
}

// earliest returns the table whose timer is next due, and when. The time is zero if there is no timer.
func (db *DB) earliest(priority Priority) (first anyTable, due time.Time) {
	for _, timers := range db.timers[priority] {
		if heap := *timers.heap; len(heap) > 0 && (due.IsZero() || heap[0].due.Before(due)) {
			first = timers.table
			due = heap[0].due
		}
	}
	return first, due
}

// NextDue returns when a timer is next due, or the zero time.
func (db *DB) NextDue() time.Time {
	_, normal := db.earliest(Normal)
	_, low := db.earliest(Low)
	return Earliest(normal, low)
}

// FireTimers fires the timers that are due, up to a limit.
func (db *DB) FireTimers(limit int) {
	for range limit {
		if !db.fireNext(Normal) && !db.fireNext(Low) {
			return
		}
	}
}

func (db *DB) fireNext(priority Priority) (fired bool) {
	first, due := db.earliest(priority)
	if !db.IsDue(due) {
		return false
	}
	first.fireNext(priority)
	return true
}
