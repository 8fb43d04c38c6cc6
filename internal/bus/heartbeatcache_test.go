package bus

import (
	"testing"
	"time"

	"github.com/rdmawatch/rdmawatch/internal/testkit"
)

func TestHeartbeatIsDecodedAgainOnlyWhenItChanges(t *testing.T) {
	names := subjects("default")
	cache, now := newHeartbeatCache(names), time.Unix(1000, 0)
	hear := func(sender string, heartbeat Heartbeat) *Heartbeat {
		body, err := envelope{Heartbeat: &heartbeat}.encode()
		testkit.Must(t, err)
		return cache.decode(names.heartbeat(sender), body, now)
	}
	first := hear("n1", Heartbeat{Node: "n1", Backlog: 1})
	if again := hear("n1", *first); again != first {
		t.Errorf("a repeat is decoded anew: %+v", again)
	}
	if forged := hear("n2", *first); forged != nil {
		t.Errorf("n2 speaks for n1: %+v", forged)
	}
	if changed := hear("n1", Heartbeat{Node: "n1", Backlog: 2}); changed.Backlog != 2 {
		t.Errorf("a change is missed: %+v", changed)
	}
	for range 3 {
		now = now.Add(heartbeatMemory)
		hear("n3", Heartbeat{Node: "n3"})
	}
	if len(cache.bySubject) != 1 {
		t.Errorf("%d nodes are kept, of which one still speaks", len(cache.bySubject))
	}
}
