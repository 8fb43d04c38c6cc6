// Package state holds the engine's records in tables. A table hands out copies,
// and its Update is the only way to change a record. That marks the record for
// the store, and brings its indexes and its timer up to date.
package state

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"time"
)

const (
	// These bound the room that is kept for the next step.
	maxBufferBytes = 16 << 20
	maxKeptRecords = 2000
	// A buffer of pieceBytes is full once it has no room for a usual record.
	pieceBytes       = 1 << 20
	usualRecordBytes = 8 << 10
)

// ErrUnencodable is wrapped by an error that the same inputs would cause again.
var ErrUnencodable = errors.New("a record cannot be encoded")

// Mode says whether time passes.
type Mode int

// The modes.
const (
	// Live follows a stream, with timers.
	Live Mode = iota
	// Snapshot judges what it is given as it stands. It has no timers, and stores nothing.
	Snapshot
)

// DB is a set of tables with one clock.
type DB struct {
	mode   Mode
	now    time.Time
	tables []anyTable
	// timers holds those of each table, in the order of the tables.
	timers [priorities][]tableTimers
	// obsolete holds the keys of stored records that no table has.
	obsolete []string
	// buffer and taken hold what TakeChanges last returned.
	buffer bytes.Buffer
	taken  map[string][]byte
}

// anyTable is what a DB needs of a table, whatever its records are.
type anyTable interface {
	name() string
	restore(key string, data []byte) error
	changedCount() int
	encodeChanged(to *encoder) error
	encodeAll(to *encoder) error
	forgetChanges()
	moveTimes(move Mover)
	fireNext(priority Priority)
}

// New returns a DB without tables.
func New(mode Mode) *DB { return &DB{mode: mode, taken: map[string][]byte{}} }

// IsSnapshot reports whether the DB is in Snapshot mode.
func (db *DB) IsSnapshot() bool { return db.mode == Snapshot }

// Now returns the engine's time, which is the broker's stamp on the latest input.
func (db *DB) Now() time.Time { return db.now }

// IsDue reports whether a time is set and has come.
func (db *DB) IsDue(t time.Time) bool { return !t.IsZero() && !t.After(db.now) }

// Restore loads one stored record. It reports whether a table has that key's name.
func (db *DB) Restore(key string, data []byte) (known bool, err error) {
	name, rest, _ := strings.Cut(key, "/")
	for _, table := range db.tables {
		if table.name() == name {
			return true, table.restore(rest, data)
		}
	}
	return false, nil
}

// DropStored has the next changes delete a stored record that belongs to no table.
func (db *DB) DropStored(key string) { db.obsolete = append(db.obsolete, key) }

// Pending returns the number of records that have changed since TakeChanges.
func (db *DB) Pending() int {
	count := len(db.obsolete)
	for _, table := range db.tables {
		count += table.changedCount()
	}
	return count
}

// TakeChanges returns the changed records by key, with nil for a deleted one. They are good until the next call.
func (db *DB) TakeChanges() (map[string][]byte, error) {
	defer db.ForgetChanges()
	if db.buffer.Cap() > maxBufferBytes {
		db.buffer = bytes.Buffer{}
	}
	db.buffer.Reset()
	clear(db.taken)
	to := &encoder{buffer: &db.buffer, records: db.taken}
	if pending := db.Pending(); pending > maxKeptRecords {
		to.records = make(map[string][]byte, pending)
	}
	for _, key := range db.obsolete {
		to.records[key] = nil
	}
	for _, table := range db.tables {
		if err := table.encodeChanged(to); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrUnencodable, err)
		}
	}
	return to.records, nil
}

// ForgetChanges is TakeChanges for a caller that stores nothing.
func (db *DB) ForgetChanges() {
	db.obsolete = nil
	for _, table := range db.tables {
		table.forgetChanges()
	}
}

// Dump returns every record as it would be stored now.
func (db *DB) Dump() (map[string][]byte, error) {
	to := &encoder{buffer: &bytes.Buffer{}, records: map[string][]byte{}}
	for _, table := range db.tables {
		if err := table.encodeAll(to); err != nil {
			return nil, err
		}
	}
	return to.records, nil
}

// encoder collects records in a buffer.
type encoder struct {
	buffer  *bytes.Buffer
	records map[string][]byte
}

// makeRoom starts a new buffer in the place of a large one that is full. Growing would copy records that nobody reads there.
func (e *encoder) makeRoom() {
	if e.buffer.Cap() >= pieceBytes && e.buffer.Available() < usualRecordBytes {
		e.buffer = bytes.NewBuffer(make([]byte, 0, pieceBytes))
	}
}
