package analyzer

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rdmawatch/rdmawatch/model/probe"
)

const plannedNodes = 2000

// plannedFleet holds each agent's plan. As a real one, it offers its port only while it has a plan that is no pause.
type plannedFleet [plannedNodes]probe.Plan

// beat sends a node's heartbeat, and another at once if the answer changes its offer. It counts the plans with routes.
func (f *plannedFleet) beat(planner *probePlanner, i int, paused bool) (routed int) {
	node := fmt.Sprint("n", i)
	offers := func() bool { return f[i].Digest != "" && !f[i].Paused }
	var offer probe.Offer
	offered := offers()
	if offered {
		offer.Ports = []probe.Port{{Device: "mlx5_0", Number: 1, Address: node}}
	}
	planner.setOffer(node, offer)
	if plan := planner.plan(node, paused, f[i].Digest); plan != nil {
		f[i] = *plan
		routed = min(len(plan.Routes), 1)
	}
	if offers() != offered {
		routed += f.beat(planner, i, paused)
	}
	return routed
}

// run has each node beat every 5 s, and counts the plans with routes.
func (f *plannedFleet) run(planner *probePlanner, length time.Duration, paused bool) (routed int) {
	const interval = 5 * time.Second
	for beat := range int(length / interval * plannedNodes) {
		routed += f.beat(planner, beat%plannedNodes, paused)
		time.Sleep(interval / plannedNodes)
	}
	return routed
}

func (f *plannedFleet) expectStart(t *testing.T, planner *probePlanner) {
	t.Helper()
	routed := f.run(planner, 5*time.Second, false)
	for i := range f {
		if !planner.directory.Has(fmt.Sprint("n", i)) {
			t.Fatalf("after one heartbeat, n%d has no port that can be tested", i)
		}
	}
	routed += f.run(planner, 15*time.Second, false)
	for i := range f {
		if len(f[i].Routes) == 0 {
			t.Fatalf("after 20 s, n%d has no routes", i)
		}
	}
	if routed += f.run(planner, time.Minute, false); routed > plannedNodes*11/10 {
		t.Errorf("%d nodes that start together are sent routes %d times", plannedNodes, routed)
	}
}

func TestRoutesWaitUntilAStartingFleetIsKnown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fleet, planner := &plannedFleet{}, newProbePlanner()
		fleet.expectStart(t, planner)
		fleet.run(planner, 10*time.Second, true)
		fleet.expectStart(t, planner)
		if routed := fleet.run(newProbePlanner(), time.Minute, false); routed > plannedNodes/10 {
			t.Errorf("after the analyzer's restart, %d nodes are sent routes %d times", plannedNodes, routed)
		}
	})
}

func TestRoutesGoOutAtAPaceThatTheStreamCanAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fleet, planner := &plannedFleet{}, newProbePlanner()
		fleet.run(planner, 5*time.Second, false)
		time.Sleep(time.Minute)
		routed := 0
		for i := range fleet {
			routed += fleet.beat(planner, i, false)
		}
		if routed != plansPerSecond {
			t.Errorf("%d plans go out at once", routed)
		}
	})
}

func TestNodeThatRestartsInASettledFleetGetsItsRoutesAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fleet, planner := &plannedFleet{}, newProbePlanner()
		fleet.run(planner, time.Minute, false)
		fleet[7] = probe.Plan{}
		if fleet.beat(planner, 7, false) != 1 {
			t.Errorf("its plan is %+v", fleet[7])
		}
	})
}
