package analyzer

import (
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/rdmawatch/rdmawatch/internal/bus"
	"github.com/rdmawatch/rdmawatch/internal/testkit"
	"github.com/rdmawatch/rdmawatch/store"
)

func TestHeartbeatsCountWhileTheEngineIsBusy(t *testing.T) {
	db, err := store.Open(t.TempDir(), testkit.Logger(t))
	testkit.Must(t, err)
	defer db.Close()
	s, err := New(Options{Store: db, Alone: true})
	testkit.Must(t, err)

	const nodes = 100
	var answered atomic.Int32
	go s.keepBriefing(t.Context(), func(string, bus.Briefing) { answered.Add(1) })
	s.locked(func() {
		go func() {
			for i := range nodes {
				s.hear(bus.Heartbeat{Node: fmt.Sprint("n", i), Generation: "of another past"})
			}
		}()
		testkit.Eventually(t, "all to be heard", func() bool { return len(s.presence.all()) == nodes })
	})
	testkit.Eventually(t, "all to be answered", func() bool { return answered.Load() == nodes })
}
