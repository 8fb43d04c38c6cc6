package store

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/rdmawatch/rdmawatch/internal/testkit"
	"github.com/rdmawatch/rdmawatch/model"
)

func TestStepsAreThereAfterReopening(t *testing.T) {
	dir := t.TempDir()
	s, err := Open(dir, testkit.Logger(t))
	testkit.Must(t, err)
	older := model.Incident{ID: "abc1", State: model.Open, FirstSeen: time.Unix(100, 0)}
	newer := model.Incident{ID: "abd2", State: model.Open, FirstSeen: time.Unix(200, 0)}
	testkit.Must(t, s.Commit(Step{
		State: map[string][]byte{"kept": []byte("1"), "dropped": []byte("2")}, Incidents: []model.Incident{older, newer},
		Deliveries: []Delivery{{"a", model.Alert{Seq: 1}}, {"a", model.Alert{Seq: 2}}, {"a/b", model.Alert{Seq: 1}}},
	}))
	newer.State = model.Resolved
	testkit.Must(t, s.Commit(Step{
		Checkpoint: Checkpoint{"s", 9}, State: map[string][]byte{"dropped": nil}, Incidents: []model.Incident{newer}, Delivered: map[string]uint64{"a": 1},
	}))
	testkit.Must(t, s.Close())

	s, err = Open(dir, testkit.Logger(t))
	testkit.Must(t, err)
	defer s.Close()
	if checkpoint, state, err := s.Load(); err != nil || checkpoint.Seq != 9 || len(state) != 1 {
		t.Errorf("got %v, %v, %v", checkpoint, state, err)
	}
	open, _, _ := s.Incidents(Query{})
	all, _, _ := s.Incidents(Query{All: true})
	if len(open) != 1 || open[0].ID != "abc1" || len(all) != 2 || all[0].ID != "abd2" {
		t.Errorf("open %v, all %v", open, all)
	}
	for prefix, want := range map[string]error{"abd": nil, "ab": ErrAmbiguous, "x": ErrNotFound} {
		if _, err := s.Incident(prefix); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", prefix, err, want)
		}
	}
	for receiver, want := range map[string]uint64{"a": 2, "a/b": 1} {
		if alerts, err := s.Outbox(receiver, 0, 10); err != nil || len(alerts) != 1 || alerts[0].Seq != want {
			t.Errorf("%s has %v, %v", receiver, alerts, err)
		}
	}
}

func TestNewerFormatIsRefusedAndLeftUntouched(t *testing.T) {
	dir := t.TempDir()
	testkit.Write(t, dir+"/format.json", `{"format":99}`)
	_, err := Open(dir, testkit.Logger(t))
	if entries, _ := os.ReadDir(dir); err == nil || !strings.Contains(err.Error(), "has format 99") || len(entries) != 1 {
		t.Errorf("got %v, and the directory has %v", err, entries)
	}
}
