package store

import (
	"fmt"
	"math"
	"net/url"
	"slices"
	"time"

	"github.com/dgraph-io/badger/v4"

	"github.com/rdmawatch/rdmawatch/model"
)

// Events are stored in runs, each under its first number and the second at which it was taken.
const (
	eventPrefix = "event/"
	eventKey    = "%016x %016x"
	eventsInRun = 250
	jobPrefix   = "job/"
	jobLife     = 30 * 24 * time.Hour
)

func (w *writer) events(events []model.NodeEvent, taken time.Time) {
	for run := range slices.Chunk(events, eventsInRun) {
		w.usage.Events += put(w, eventPrefix+fmt.Sprintf(eventKey, run[0].Number, max(taken.Unix(), 0)), run)
	}
}

// Events visits the events, newest first, while visit wants more. Unless before is 0, it starts below that number.
func (s *Store) Events(before uint64, visit func(model.NodeEvent) (more bool)) error {
	if before == 0 {
		before = math.MaxUint64
	}
	return s.db.View(func(txn *badger.Txn) error {
		iterator := txn.NewIterator(badger.IteratorOptions{Prefix: []byte(eventPrefix), Reverse: true})
		defer iterator.Close()
		for iterator.Seek(fmt.Appendf(nil, "%s%016x", eventPrefix, before)); iterator.Valid(); iterator.Next() {
			run, err := decode[[]model.NodeEvent](iterator.Item())
			if err != nil {
				return err
			}
			for _, event := range slices.Backward(run) {
				if event.Number < before && !visit(event) {
					return nil
				}
			}
		}
		return nil
	})
}

func jobKey(job string) string { return jobPrefix + url.PathEscape(job) + "/" }

func (w *writer) jobs(runs []model.JobRun) {
	for _, run := range runs {
		put(w, fmt.Sprintf("%s%s/%016x", jobKey(run.Job), run.Node, run.Start.UnixMilli()), run)
		w.records[len(w.records)-1].expiry = uint64(time.Now().Add(jobLife).Unix())
	}
}

// JobRuns returns where and when agents saw a job in the last 30 days.
func (s *Store) JobRuns(job string) ([]model.JobRun, error) {
	return list[model.JobRun](s, jobKey(job), math.MaxInt)
}
