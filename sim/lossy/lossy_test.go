package lossy

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/rdmawatch/rdmawatch/internal/testkit"
	"github.com/rdmawatch/rdmawatch/model"
	"github.com/rdmawatch/rdmawatch/rules"
)

// The command sim/locate runs many more, on larger trees.
func TestSmallTrees(t *testing.T) {
	catalogue, err := rules.New(nil)
	testkit.Must(t, err)
	faults, right := 0, 0
	for seed := range uint64(40) {
		outcome := Run(catalogue, Shapes()[:3], seed)
		if len(outcome.Faults) == 0 && len(outcome.Wrong) > 0 || outcome.IsHealthy && len(outcome.Alerts) > 0 {
			t.Errorf("seed %d has no fault, and gives %q and the alerts %q", seed, outcome.Wrong, outcome.Alerts)
		}
		for _, f := range outcome.Faults {
			faults++
			if outcome.IsRight(f) {
				right++
			}
		}
	}
	if faults < 20 || 100*right < 92*faults {
		t.Errorf("%d of %d faults are located", right, faults)
	}
}

func TestScenariosThatInviteAWrongPlace(t *testing.T) {
	catalogue, err := rules.New(nil)
	testkit.Must(t, err)
	for name, seed := range map[string]uint64{
		"a few losses everywhere, which long tests find":    77,
		"a dead core, beside a link whose counters show it": 3282,
	} {
		outcome := Run(catalogue, Shapes(), seed)
		isMissed := func(f *Fault) bool { return !outcome.IsRight(f) }
		if len(outcome.Wrong) > 0 || slices.ContainsFunc(outcome.Faults, isMissed) {
			t.Errorf("%s: told %q, and wrongly %q", name, outcome.Told, outcome.Wrong)
		}
	}
}

func TestSeverityFollowsTheLossAtAnyIntervalOfProbes(t *testing.T) {
	catalogue, err := rules.New(nil)
	testkit.Must(t, err)
	for _, c := range []struct {
		interval time.Duration
		loss     float64
		want     model.Severity
	}{{tick, 0.02, model.Warning}, {10 * time.Second, 0.1, model.Critical}} {
		w := newWorld(catalogue, Shapes()[3], Static, c.interval, rand.New(rand.NewPCG(1, 19)))
		w.links[0].loss = c.loss
		w.play(4 * time.Minute)
		found := w.located()
		if len(found) != 1 || found[0].Severity != c.want {
			t.Errorf("a loss of %v, probed every %s, gives %+v", c.loss, c.interval, found)
		}
	}
}
