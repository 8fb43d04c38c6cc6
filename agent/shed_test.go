package agent

import (
	"strings"
	"testing"

	"github.com/rdmawatch/rdmawatch/agent/internal/spool"
	"github.com/rdmawatch/rdmawatch/internal/testkit"
	"github.com/rdmawatch/rdmawatch/model"
)

func TestTightSpoolKeepsAReturnToAnEarlierState(t *testing.T) {
	into, err := spool.Open(t.TempDir(), 1<<20)
	testkit.Must(t, err)
	defer into.Close()
	var s shedder
	store := func(event model.Event) { testkit.Must(t, s.store(into, []model.Event{event}, nil)) }
	read := func(state model.PortState) {
		store(model.Event{Host: &model.Host{Ports: []model.Port{{State: state}}}})
	}
	read(model.StateActive)
	for into.Fill() < tightFill {
		store(model.Event{Log: &model.Log{Text: strings.Repeat("x", 20_000)}})
	}
	before := into.Backlog()
	for _, state := range []model.PortState{model.StateActive, model.StateDown, model.StateActive, model.StateActive, model.StateDown} {
		read(state)
	}
	if stored := into.Backlog() - before; stored != 3 || s.count != 2 {
		t.Errorf("stored %d and shed %d, want the three changes and the two repeats", stored, s.count)
	}
}
