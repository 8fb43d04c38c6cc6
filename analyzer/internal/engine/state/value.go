package state

import "time"

// Value is a table with one record.
type Value[V any] struct{ table *Table[string, V] }

// NewValue adds a table of one record to a DB.
func NewValue[V any, R Record[V]](db *DB, name string) Value[V] {
	return Value[V]{NewTable[string, V, R](db, name)}
}

// Get returns a copy of the record, which starts as the zero value.
func (v Value[V]) Get() V {
	value, _ := v.table.Get("")
	return value
}

// Update changes the record.
func (v Value[V]) Update(change func(*V)) { v.table.Upsert("", change) }

// Derive has a function called with the record when it is restored, and when it changes.
func (v Value[V]) Derive(derive func(V)) {
	v.table.AddIndex(func(_ string, _, after *V) { derive(*after) })
}

// SetTimer has fire called when the time that due reads from the record has come.
func (v Value[V]) SetTimer(due func(*V) time.Time, fire func()) {
	v.table.SetTimer(Timer[string, V]{Due: due, Fire: func(string) { fire() }})
}
