package analyzer

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rdmawatch/rdmawatch/internal/bus"
	"github.com/rdmawatch/rdmawatch/internal/testkit"
	"github.com/rdmawatch/rdmawatch/model"
	"github.com/rdmawatch/rdmawatch/store"
)

func newService(t *testing.T) *Service {
	t.Helper()
	db, err := store.Open(t.TempDir(), testkit.Logger(t))
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, db.Close()) })
	s, err := New(Options{Store: db, Alone: true, Logger: testkit.Logger(t)})
	testkit.Must(t, err)
	return s
}

// takeAll steps through a stream, and after a failure goes back to the checkpoint, as follow does. It returns the number of failures.
func takeAll(t *testing.T, s *Service, events ...model.Event) (failures int) {
	t.Helper()
	for failures < 10 && s.checkpoint.Seq < uint64(len(events)) {
		waiting := make(chan bus.Message, len(events))
		for seq := s.checkpoint.Seq + 1; seq <= uint64(len(events)); seq++ {
			event := events[seq-1]
			event.Seq = seq
			waiting <- bus.Message{Seq: seq, Time: time.Unix(1e9+int64(seq), 0), Batch: &model.Batch{Node: "n1", Epoch: "e", Events: []model.Event{event}}}
		}
		if _, err := s.step(&reading{}, <-waiting, waiting); errors.Is(err, store.ErrUnstorable) {
			failures++
		} else {
			testkit.Must(t, err)
		}
	}
	return failures
}

func TestBatchThatCannotBeStoredIsSkippedAndToldAsLost(t *testing.T) {
	unwritable := model.Evidence{Time: time.Date(2026, 1, 1, 0, 0, 0, 0, time.FixedZone("", 24*3600))}
	for name, bad := range map[string]model.Event{
		"as an event":        {Latency: &model.Latency{Summary: true, Evidence: unwritable}},
		"in a node's record": {Host: &model.Host{Ports: []model.Port{{Evidence: []model.Evidence{unwritable}}}}},
	} {
		t.Run(name, func(t *testing.T) {
			s, line := newService(t), model.Event{Log: &model.Log{Rule: "unknown", Text: "news"}}
			failures := takeAll(t, s, line, bad, line)
			incidents, _, err := s.options.Store.Incidents(store.Query{})
			counted := slices.ContainsFunc(incidents, func(i model.Incident) bool {
				return i.Signature == "driver.unclassified" && i.Count == 2 && len(i.Evidence) == 2
			})
			told := slices.ContainsFunc(incidents, func(i model.Incident) bool { return strings.Contains(i.Summary, "the agent on n1") })
			if err != nil || failures != 2 || !counted || !told {
				t.Errorf("after %d failures: %+v, %v", failures, incidents, err)
			}
		})
	}
}

func TestEvidenceGoesOnInTheStoreAfterARestart(t *testing.T) {
	s := newService(t)
	var lines []model.Event
	for _, more := range []int{1, 15, 10, 30} {
		for range more {
			lines = append(lines, model.Event{Log: &model.Log{Rule: "unknown", Text: fmt.Sprint(len(lines))}})
		}
		takeAll(t, s, lines...)
		testkit.Must(t, s.reload())
	}
	incidents, _, err := s.options.Store.Incidents(store.Query{})
	testkit.Must(t, err)
	if e := incidents[0].Evidence; incidents[0].Count != 56 || len(e) != 40 || e[0].Text+e[1].Text+e[19].Text+e[20].Text+e[39].Text != "01193655" {
		t.Errorf("got %+v", incidents)
	}
}
