package analyzer

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rdmawatch/rdmawatch/model/probe"
)

// planFleet has nodes start at 500 a second and beat every 5 s, for a minute. digests holds their plans' digests. It counts the plans sent.
func planFleet(planner *probePlanner, digests []string) (sent int) {
	const perTick, tick, ticksPerBeat = 50, 100 * time.Millisecond, 50
	for now := range int(time.Minute / tick) {
		for i := range min(len(digests), (now+1)*perTick) {
			if (now-i/perTick)%ticksPerBeat != 0 {
				continue
			}
			node := fmt.Sprint("n", i)
			planner.setOffer(node, probe.Offer{Ports: []probe.Port{{Device: "mlx5_0", Number: 1, Address: node}}})
			if plan := planner.plan(node, false, digests[i]); plan != nil {
				digests[i] = plan.Digest
				sent++
			}
		}
		time.Sleep(tick)
	}
	return sent
}

func TestPlansWaitUntilAStartingFleetIsKnown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		digests := make([]string, 2000)
		if sent := planFleet(newProbePlanner(), digests); sent < len(digests) || sent > len(digests)*11/10 {
			t.Errorf("%d nodes that start together get %d plans", len(digests), sent)
		}
		if sent := planFleet(newProbePlanner(), digests); sent > len(digests)/10 {
			t.Errorf("after the analyzer's restart, %d nodes get %d plans", len(digests), sent)
		}
	})
}

func TestPlansGoOutAtAPaceThatTheStreamCanAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		planner := newProbePlanner()
		planFleet(planner, make([]string, 2000))
		sent := 0
		for i := range 2000 {
			if planner.plan(fmt.Sprint("n", i), false, "") != nil {
				sent++
			}
		}
		if sent != plansPerSecond {
			t.Errorf("%d plans go out at once", sent)
		}
	})
}

func TestNodeThatJoinsASettledFleetGetsItsPlanAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		planner := newProbePlanner()
		planFleet(planner, make([]string, 2000))
		planner.setOffer("new", probe.Offer{Ports: []probe.Port{{Device: "mlx5_0", Number: 1, Address: "new"}}})
		if plan := planner.plan("new", false, ""); plan == nil || len(plan.Routes) == 0 {
			t.Errorf("its plan is %+v", plan)
		}
	})
}
