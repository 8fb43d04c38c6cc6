package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/dgraph-io/badger/v4"

	"github.com/rdmawatch/rdmawatch/model"
)

const (
	usageKey = "usage"
	// trimRecords bounds one round of trimming, during which commits wait.
	trimRecords = 5000
	// youngest spares the incidents that may still reopen, which the engine holds for a day.
	youngest = 25 * time.Hour
)

// usage is the size of what retention limits.
type usage struct {
	Events   int64 `json:"events"`
	Resolved int64 `json:"resolved"`
}

// sizeOf is what writer.set returned for an item. Badger only estimates that for large values.
func (w *writer) sizeOf(item *badger.Item) (size int64) {
	w.note(item.Value(func(value []byte) error { size = int64(len(item.Key()) + len(value)); return nil }))
	return size
}

// Limit bounds one kind of data. The oldest goes first. A field that is 0 sets no bound.
type Limit struct {
	Age   time.Duration
	Bytes int64
}

func (l Limit) exceeded(age time.Duration, used int64) bool {
	return l.Age > 0 && age > l.Age || l.Bytes > 0 && used > l.Bytes
}

// Retention says how much history is kept. Open incidents are never deleted, nor are the last day's.
type Retention struct {
	// Resolved is for resolved incidents. Its age also bounds alerts that no receiver takes.
	Events, Resolved Limit
}

// Trim deletes what is past its limit, and has Badger give the space back.
func (s *Store) Trim(ctx context.Context, retention Retention, now time.Time) error {
	for more := true; more; {
		err := s.write(leastRoom, func(w *writer) {
			w.trimEvents(retention.Events, now)
			w.trimResolved(retention.Resolved, now)
			w.trimOutbox(retention.Resolved, now)
			more = len(w.records) >= trimRecords
		})
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}
	return s.collectGarbage()
}

func (w *writer) trimEvents(limit Limit, now time.Time) {
	w.note(each(w.before, eventPrefix, func(key string, item *badger.Item) (bool, error) {
		var first uint64
		var taken int64
		if _, err := fmt.Sscanf(key, eventKey, &first, &taken); err != nil || !limit.exceeded(now.Sub(time.Unix(taken, 0)), w.usage.Events) {
			return false, err
		}
		w.usage.Events -= w.sizeOf(item)
		w.delete(eventPrefix + key)
		return len(w.records) < trimRecords, nil
	}))
}

// trimResolved goes by the hour in which incidents ended, and within one by when they began.
func (w *writer) trimResolved(limit Limit, now time.Time) {
	x := openIndex(w.before)
	defer x.Close()
	for term := x.termAt(endedTerm, ""); strings.HasPrefix(term, endedTerm); term = x.termAt(term, exhausted) {
		if kept := w.trimHour(term, limit, now); kept || w.err != nil {
			return
		}
	}
}

func (w *writer) trimHour(term string, limit Limit, now time.Time) (kept bool) {
	prefix := indexKey(term, "")
	iterator := w.before.NewIterator(badger.IteratorOptions{Prefix: []byte(prefix), Reverse: true})
	defer iterator.Close()
	for iterator.Seek([]byte(prefix + "\xff")); iterator.Valid(); iterator.Next() {
		tooYoung := limit.Age == 0 || term > endedIn(now.Add(-limit.Age))
		if len(w.records) >= trimRecords || term >= endedIn(now.Add(-youngest)) || tooYoung && !limit.exceeded(0, w.usage.Resolved) {
			return true
		}
		incident, found, err := incidentAt(w.before, string(iterator.Item().Key()[len(prefix):]))
		if w.note(err); found && limit.exceeded(now.Sub(incident.ResolvedAt), w.usage.Resolved) {
			w.deleteIncident(incident.ID)
		} else {
			kept = true
		}
	}
	return kept
}

func (w *writer) trimOutbox(limit Limit, now time.Time) {
	iterator := w.before.NewIterator(badger.IteratorOptions{Prefix: []byte(outboxPrefix)})
	defer iterator.Close()
	for iterator.Rewind(); iterator.Valid() && len(w.records) < trimRecords; {
		key := string(iterator.Item().Key())
		alert, err := decode[model.Alert](iterator.Item())
		if w.note(err); err == nil && limit.exceeded(now.Sub(alert.Time), 0) {
			w.delete(key)
			iterator.Next()
		} else {
			iterator.Seek([]byte(key[:strings.LastIndexByte(key, '/')+1] + "\xff")) // the next receiver's
		}
	}
}

// Bytes returns the size of the store's tables, which hold nearly all of it.
func (s *Store) Bytes() (size int64) {
	for _, level := range s.db.Levels() {
		size += level.Size
	}
	return size
}

// collectGarbage frees the value log. The tables are freed by Badger's compactions, as more is written.
func (s *Store) collectGarbage() error {
	for s.Writable() == nil {
		if err := s.db.RunValueLogGC(0.5); errors.Is(err, badger.ErrNoRewrite) || errors.Is(err, badger.ErrRejected) {
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}
