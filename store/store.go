// Package store keeps the analyzer's incidents, events, outbox and engine state in Badger.
package store

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/dgraph-io/badger/v4"

	"github.com/rdmawatch/rdmawatch/internal/files"
	"github.com/rdmawatch/rdmawatch/model"
)

// Format is the version of the keys and values that this build writes.
const Format = 1

const (
	checkpointKey = "checkpoint"
	statePrefix   = "state/"
	eventLife     = 7 * 24 * time.Hour
	jobLife       = 30 * 24 * time.Hour
)

// Store is safe for concurrent use.
type Store struct {
	db *badger.DB
	id string
}

// header is in a file of its own, so that a newer store is refused before Badger touches it.
type header struct {
	Format int    `json:"format"`
	ID     string `json:"id"`
}

// Open opens the store in dir, creating it if need be.
func Open(dir string, logger *slog.Logger) (*Store, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	path := filepath.Join(dir, "format.json")
	h, err := files.ReadJSON[header](path)
	if errors.Is(err, fs.ErrNotExist) {
		h = header{Format, rand.Text()}
		err = files.WriteJSON(path, h, 0o600)
	}
	if err != nil {
		return nil, err
	}
	if h.Format != Format {
		return nil, fmt.Errorf("the store in %s has format %d, and this rdmawatch reads format %d; upgrade rdmawatch", dir, h.Format, Format)
	}
	// Values above the threshold count 12 bytes towards a transaction's limit,
	// which at these sizes leaves room for some 9,000 records of any length.
	db, err := badger.Open(badger.DefaultOptions(dir).WithSyncWrites(true).WithLogger(badgerLogger{logger}).
		WithMemTableSize(32 << 20).WithNumMemtables(2).WithValueThreshold(512).WithValueLogFileSize(64 << 20).
		WithBlockCacheSize(16 << 20).WithNumCompactors(2).WithDetectConflicts(false).WithMetricsEnabled(false))
	if err != nil {
		return nil, fmt.Errorf("open the store in %s: %w", dir, err)
	}
	return &Store{db, h.ID}, nil
}

// ID tells this store from any other.
func (s *Store) ID() string { return s.id }

// Close flushes and closes the store.
func (s *Store) Close() error { return s.db.Close() }

// CollectGarbage gives back the space of overwritten and expired values.
func (s *Store) CollectGarbage() error {
	for {
		if err := s.db.RunValueLogGC(0.5); errors.Is(err, badger.ErrNoRewrite) || errors.Is(err, badger.ErrRejected) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// Checkpoint is how far into which stream the stored state reaches.
type Checkpoint struct {
	Stream string `json:"stream"`
	Seq    uint64 `json:"seq"`
}

// Step is all that some messages of the stream changed.
type Step struct {
	Checkpoint Checkpoint
	// State holds engine records by key. A nil value deletes one.
	State     map[string][]byte
	Incidents []model.Incident
	Events    []model.NodeEvent
	Jobs      []model.JobRun
	// Deliveries join the outbox. Delivered removes each receiver's up to a Seq.
	Deliveries []Delivery
	Delivered  map[string]uint64
}

// Commit stores a step in one transaction, which is on disk when it returns.
func (s *Store) Commit(step Step) error {
	return s.db.Update(func(txn *badger.Txn) error {
		w := writer{txn: txn}
		put(&w, checkpointKey, step.Checkpoint, 0)
		for key, value := range step.State {
			w.raw(statePrefix+key, value, 0)
		}
		for _, incident := range step.Incidents {
			w.incident(incident)
		}
		for _, event := range step.Events {
			put(&w, eventKey(event.Number), event, eventLife)
		}
		for _, run := range step.Jobs {
			put(&w, jobKey(run), run, jobLife)
		}
		w.outbox(step.Deliveries, step.Delivered)
		return w.err
	})
}

// Load returns the checkpoint and the engine's records.
func (s *Store) Load() (checkpoint Checkpoint, state map[string][]byte, err error) {
	state = map[string][]byte{}
	err = s.db.View(func(txn *badger.Txn) error {
		if checkpoint, err = get[Checkpoint](txn, checkpointKey); err != nil && !errors.Is(err, badger.ErrKeyNotFound) {
			return err
		}
		return each(txn, statePrefix, "", func(key string, value []byte) (bool, error) {
			state[key] = value
			return true, nil
		})
	})
	return checkpoint, state, err
}

// writer keeps a transaction's first error.
type writer struct {
	txn *badger.Txn
	err error
}

// raw sets a key, or deletes it if value is nil. A life of 0 is for ever.
func (w *writer) raw(key string, value []byte, life time.Duration) {
	switch {
	case w.err != nil:
	case value == nil:
		w.err = w.txn.Delete([]byte(key))
	case life > 0:
		w.err = w.txn.SetEntry(badger.NewEntry([]byte(key), value).WithTTL(life))
	default:
		w.err = w.txn.Set([]byte(key), value)
	}
}

func put[T any](w *writer, key string, value T, life time.Duration) {
	data, err := json.Marshal(value)
	w.err = errors.Join(w.err, err)
	w.raw(key, data, life)
}

func get[T any](txn *badger.Txn, key string) (value T, err error) {
	item, err := txn.Get([]byte(key))
	if err != nil {
		return value, err
	}
	err = item.Value(func(data []byte) error { return json.Unmarshal(data, &value) })
	return value, err
}

// each visits the keys under a prefix that sort after a given one, without the prefix, while visit wants more.
func each(txn *badger.Txn, prefix, after string, visit func(key string, value []byte) (more bool, err error)) error {
	iterator := txn.NewIterator(badger.IteratorOptions{Prefix: []byte(prefix)})
	defer iterator.Close()
	start := prefix + after
	if after != "" {
		start += "\x00"
	}
	for iterator.Seek([]byte(start)); iterator.Valid(); iterator.Next() {
		value, err := iterator.Item().ValueCopy(nil)
		if err != nil {
			return err
		}
		if more, err := visit(string(iterator.Item().Key()[len(prefix):]), value); err != nil || !more {
			return err
		}
	}
	return nil
}

// eachValue is each for JSON values.
func eachValue[T any](s *Store, prefix, after string, visit func(T) (more bool)) error {
	return s.db.View(func(txn *badger.Txn) error {
		return each(txn, prefix, after, func(_ string, data []byte) (bool, error) {
			var value T
			if err := json.Unmarshal(data, &value); err != nil {
				return false, err
			}
			return visit(value), nil
		})
	})
}

type badgerLogger struct{ *slog.Logger }

func (l badgerLogger) Errorf(format string, args ...any) {
	l.Error("store: " + strings.TrimSpace(fmt.Sprintf(format, args...)))
}

func (l badgerLogger) Warningf(format string, args ...any) {
	l.Warn("store: " + strings.TrimSpace(fmt.Sprintf(format, args...)))
}
func (badgerLogger) Infof(string, ...any)  {}
func (badgerLogger) Debugf(string, ...any) {}
