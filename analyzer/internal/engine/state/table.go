package state

import (
	"fmt"
	"iter"
	"slices"

	"github.com/rdmawatch/rdmawatch/internal/text/quickjson"
)

// Record is a pointer to what a table holds.
type Record[V any] interface {
	*V
	// MoveTimes passes each of the record's times to move.
	MoveTimes(move Mover)
}

// Watcher is told of a change to a record. Before is nil for a new record, and after for a deleted one.
// It must neither keep nor change them.
type Watcher[K ~string, V any] func(key K, before, after *V)

// Table holds one kind of record. The copies that it hands out share their lists with
// the record, so a list that an index reads is replaced, and never changed in place.
type Table[K ~string, V any] struct {
	db        *DB
	tableName string
	numbers   *numbering[K]
	rows      column[*row[V]]
	length    int
	// changed holds the keys of changedRows, some of which may have been deleted.
	changed     []K
	changedRows []*row[V]
	indexes     []Watcher[K, V]
	listeners   []Watcher[K, V]
	move        func(*V, Mover)
	compact     func(*V)

	timer  Timer[K, V]
	queues [priorities]timerQueue[K]

	// none stays the zero value.
	none V

	// before holds a record as it was, while an update is under way.
	before   V
	updating bool
}

// View is a table as other stages see it: they can read, index and watch it.
type View[K ~string, V any] interface {
	Get(key K) (V, bool)
	Peek(key K) *V
	Has(key K) bool
	Len() int
	Keys() []K
	All() iter.Seq2[K, V]
	AddIndex(index Watcher[K, V])
	OnChange(listener Watcher[K, V])
	numbering() *numbering[K]
}

type row[V any] struct {
	number  number
	changed bool
	deleted bool
	value   V
}

// NewTable adds a table to a DB. Its name is part of the stored format. Timers that are due
// at the same moment fire in the order in which their tables were added.
func NewTable[K ~string, V any, R Record[V]](db *DB, name string) *Table[K, V] {
	return newTable[K, V, R](db, name, newNumbering[K]())
}

// NewTableBeside is NewTable for records that mostly have the keys of another table's. One look-up then serves both.
func NewTableBeside[K ~string, V any, R Record[V], Other any](db *DB, name string, other View[K, Other]) *Table[K, V] {
	return newTable[K, V, R](db, name, other.numbering())
}

func newTable[K ~string, V any, R Record[V]](db *DB, name string, numbers *numbering[K]) *Table[K, V] {
	t := &Table[K, V]{db: db, tableName: name, numbers: numbers}
	t.move = func(value *V, move Mover) { R(value).MoveTimes(move) }
	for priority := range t.queues {
		t.queues[priority].numbers = numbers
		db.timers[priority] = append(db.timers[priority], tableTimers{&t.queues[priority].timers, t})
	}
	db.tables = append(db.tables, t)
	return t
}

func (t *Table[K, V]) numbering() *numbering[K] { return t.numbers }

// AddIndex has a watcher told of every record: as it is restored, and as it changes.
func (t *Table[K, V]) AddIndex(index Watcher[K, V]) { t.indexes = append(t.indexes, index) }

// OnChange has a watcher told of changes only. It may update other tables.
func (t *Table[K, V]) OnChange(listener Watcher[K, V]) { t.listeners = append(t.listeners, listener) }

// CompactWith sets a function that makes a record take less memory, and leaves its meaning alone.
// It runs when the record is stored or restored.
func (t *Table[K, V]) CompactWith(compact func(*V)) { t.compact = compact }

func (t *Table[K, V]) find(key K) *row[V] { return t.rows.get(t.numbers.find(key)) }

func (t *Table[K, V]) insert(key K) *row[V] {
	r := &row[V]{number: t.numbers.acquire(key)}
	t.rows.set(r.number, r)
	t.length++
	return r
}

func (t *Table[K, V]) eachRow(yield func(K, *row[V]) bool) {
	for _, r := range t.rows {
		if r != nil && !yield(t.numbers.keyOf(r.number), r) {
			return
		}
	}
}

// Get returns a copy of a record, or the zero value.
func (t *Table[K, V]) Get(key K) (value V, found bool) {
	if r := t.find(key); r != nil {
		return r.value, true
	}
	return value, false
}

// Peek is Get without the copy, for loops over many large records. As with
// a Watcher's, the caller must not change the record, or keep it past an update.
func (t *Table[K, V]) Peek(key K) *V {
	if r := t.find(key); r != nil {
		return &r.value
	}
	return &t.none
}

// Has reports whether there is a record.
func (t *Table[K, V]) Has(key K) bool { return t.find(key) != nil }

// Len returns the number of records.
func (t *Table[K, V]) Len() int { return t.length }

// Keys returns all keys, sorted.
func (t *Table[K, V]) Keys() []K {
	keys := slices.Grow([]K(nil), t.length)
	for key := range t.eachRow {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	return keys
}

// All yields copies of all records, in no particular order.
func (t *Table[K, V]) All() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		for key, r := range t.eachRow {
			if !yield(key, r.value) {
				return
			}
		}
	}
}

// Changed returns the keys of the records that have changed since the DB's changes were last taken. One may be there twice.
func (t *Table[K, V]) Changed() []K { return t.changed }

// Put creates or replaces a record.
func (t *Table[K, V]) Put(key K, value V) { t.Upsert(key, func(record *V) { *record = value }) }

// Update changes a record, if there is one.
func (t *Table[K, V]) Update(key K, change func(*V)) {
	if r := t.find(key); r != nil {
		t.update(key, r, &t.before, change, t.listeners)
	}
}

// Upsert changes a record, which starts as the zero value if there is none.
func (t *Table[K, V]) Upsert(key K, change func(*V)) {
	if r := t.find(key); r != nil {
		t.update(key, r, &t.before, change, t.listeners)
		return
	}
	t.update(key, t.insert(key), nil, change, t.listeners)
}

// UpdateUnstored changes those fields of a record that are neither stored with it nor indexed.
func (t *Table[K, V]) UpdateUnstored(key K, change func(*V)) {
	if r := t.find(key); r != nil {
		change(&r.value)
	}
}

func (t *Table[K, V]) update(key K, r *row[V], before *V, change func(*V), listeners []Watcher[K, V]) {
	if t.updating {
		panic("state: table " + t.tableName + " is updated within an update")
	}
	t.updating = true
	if before != nil {
		*before = r.value
	}
	change(&r.value)
	t.markChanged(key, r)
	t.schedule(r)
	notify(t.indexes, key, before, &r.value)
	notify(listeners, key, before, &r.value)
	t.updating = false
}

// Delete removes a record, if there is one.
func (t *Table[K, V]) Delete(key K) {
	r := t.find(key)
	if r == nil {
		return
	}
	t.rows[r.number] = nil
	t.length--
	r.deleted = true
	t.markChanged(key, r)
	t.schedule(r)
	notify(t.indexes, key, &r.value, nil)
	notify(t.listeners, key, &r.value, nil)
	t.numbers.release(r.number)
}

func notify[K ~string, V any](watchers []Watcher[K, V], key K, before, after *V) {
	for _, watch := range watchers {
		watch(key, before, after)
	}
}

func (t *Table[K, V]) markChanged(key K, r *row[V]) {
	if !r.changed && !t.db.IsSnapshot() {
		r.changed = true
		t.changed = append(t.changed, key)
		t.changedRows = append(t.changedRows, r)
	}
}

func (t *Table[K, V]) name() string      { return t.tableName }
func (t *Table[K, V]) changedCount() int { return len(t.changed) }

func (t *Table[K, V]) restore(key string, data []byte) error {
	r := t.find(K(key))
	if r == nil {
		r = t.insert(K(key))
	}
	r.value = t.none
	if err := quickjson.Unmarshal(data, &r.value); err != nil {
		return err
	}
	if t.compact != nil {
		t.compact(&r.value)
	}
	t.schedule(r)
	notify(t.indexes, K(key), nil, &r.value)
	return nil
}

func (t *Table[K, V]) encodeChanged(to *encoder) error {
	for i, key := range t.changed {
		if err := t.encode(to, key, t.changedRows[i]); err != nil {
			return err
		}
	}
	return nil
}

func (t *Table[K, V]) encodeAll(to *encoder) error {
	for _, key := range t.Keys() {
		if err := t.encode(to, key, t.find(key)); err != nil {
			return err
		}
	}
	return nil
}

func (t *Table[K, V]) encode(to *encoder, key K, r *row[V]) error {
	name := t.tableName + "/" + string(key)
	if r.deleted {
		to.records[name] = nil
		return nil
	}
	if t.compact != nil {
		t.compact(&r.value)
	}
	to.makeRoom()
	start := to.buffer.Len()
	if err := quickjson.Write(to.buffer, &r.value); err != nil {
		return fmt.Errorf("%q: %w", name, err)
	}
	// A buffer that grows leaves what it had untouched.
	to.records[name] = to.buffer.Bytes()[start:]
	return nil
}

func (t *Table[K, V]) forgetChanges() {
	for _, r := range t.changedRows {
		r.changed = false
	}
	clear(t.changed)
	clear(t.changedRows)
	t.changed = t.changed[:0]
	t.changedRows = t.changedRows[:0]
}

// moveTimes tells no listener, since nothing has happened to the records.
func (t *Table[K, V]) moveTimes(move Mover) {
	for key, r := range t.eachRow {
		t.update(key, r, &t.before, func(value *V) { t.move(value, move) }, nil)
	}
}
