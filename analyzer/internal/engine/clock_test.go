package engine

import (
	"fmt"
	"testing"
	"time"

	"github.com/rdmawatch/rdmawatch/model"
)

func TestBrokersClockPutBackStopsNoTimer(t *testing.T) {
	r := newRig(t)
	r.send("n1", reading())
	r.send("n2", reading())
	right := r.now
	r.now = r.now.AddDate(1, 0, 0)
	r.send("n1", reading(down))
	r.wait(2 * time.Second)

	r.now = right.Add(time.Minute)
	r.send("n2", reading(fdr))
	r.wait(time.Minute)
	r.expect("opened link.speed-degraded", "opened link.down")
	for _, incident := range r.Incidents() {
		if at := incident.Evidence[0].Time; at.After(r.now) || at.Before(right) || !incident.FirstSeen.Equal(at) {
			t.Errorf("%s began at %v, with evidence from %v", incident.Signature, incident.FirstSeen, at)
		}
	}
}

func TestNodesClockMayJumpWhileEventsWait(t *testing.T) {
	for _, jump := range []time.Duration{5000 * time.Hour, -5000 * time.Hour} {
		r := newRig(t)
		send := func(sent time.Time, events ...model.Event) {
			r.apply(Input{Batch: &model.Batch{Node: "n1", Epoch: "e", Sent: sent, Events: events}})
		}
		send(r.now, model.Event{Seq: 1, Time: r.now, Agent: &model.Agent{}})
		before, after := r.now.Add(time.Minute), r.now.Add(2*time.Minute)
		r.wait(3 * time.Minute)
		send(r.now.Add(jump), model.Event{Seq: 2, Time: before, Log: retryExceeded("n9").Log})
		send(r.now.Add(jump), model.Event{Seq: 3, Time: after.Add(jump), Log: retryExceeded("n9").Log})
		r.wait(time.Minute)
		r.expect("opened transport.retry-exceeded")
		if got := r.Incidents()[0]; !got.FirstSeen.Equal(before) || !got.LastSeen.Equal(after) {
			t.Errorf("after a jump of %v it lasted from %v to %v", jump, got.FirstSeen, got.LastSeen)
		}
	}
}

func TestBatchesThatQueueInTheBrokerStillShowOneFault(t *testing.T) {
	r := newRig(t)
	send := func(node int, seq uint64, sent time.Time, event model.Event) {
		event.Seq, event.Time = seq, sent
		r.apply(Input{Batch: &model.Batch{Node: fmt.Sprint("n", node), Epoch: "e", Sent: sent, Events: []model.Event{event}}})
	}
	for node := range 6 {
		send(node, 1, r.now, reading())
	}
	r.wait(5 * time.Minute)
	failed := r.now
	for node := range 6 {
		if send(node, 2, failed, reading(down)); node == 2 {
			r.wait(20 * time.Second)
		}
	}
	r.wait(time.Minute)
	r.expect("opened fabric.outage")
}

func TestClockPutBackLeavesAForgottenIncidentAlone(t *testing.T) {
	r := newRig(t)
	r.send("n1", retryExceeded("n9"))
	for _, hours := range []int{25, 50, -1} {
		r.Apply(Input{Time: r.now.Add(time.Duration(hours) * time.Hour)})
	}
	r.commit()
	for _, incident := range r.kept {
		if at := incident.Evidence[0].Time; !at.Equal(incident.FirstSeen) {
			t.Errorf("it began at %v, with evidence from %v", incident.FirstSeen, at)
		}
	}
}
