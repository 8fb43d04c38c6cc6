package engine

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rdmawatch/rdmawatch/model"
	"github.com/rdmawatch/rdmawatch/model/control"
)

func TestNodeThatSeveralNameIsTheSuspect(t *testing.T) {
	r := newCluster(t, 5)
	r.print(failed(2, 1, "peer_lid", "4"), failed(3, 1))
	r.expectRoots(retry + " n1 mlx5_1/1")
	root := r.find(retry, "n1")
	if !strings.Contains(root.Summary, "2 nodes report this about n1") || !slices.Equal(root.Affected, []string{"n2", "n3"}) || root.Count != 2 {
		t.Errorf("got %+v", root)
	}
	// What the suspect says of others is no accusation of it.
	r.print(failed(1, 4), failed(1, 5))
	r.expectRoots(retry + " n1 mlx5_1/1")
	if root = r.find(retry, "n1"); !strings.Contains(root.Summary, "2 nodes report") || root.Count != 4 {
		t.Errorf("got %+v", root)
	}
	r.expect("opened " + retry)
}

func TestHighConfidenceNeedsThreeTrustedAccusers(t *testing.T) {
	for _, c := range []struct {
		accusers int
		source   string
		want     model.Confidence
	}{{2, "kmsg", model.Medium}, {3, "job", model.Medium}, {3, "kmsg", model.High}} {
		r := newCluster(t, 4)
		for i := range c.accusers {
			r.send(name(i+2), line(retry, "completion", c.source, map[string]string{"peer": "n1"}))
		}
		r.expectRoots(retry + " n1")
		if root := r.find(retry, "n1"); root.Confidence != c.want || root.Secondhand != (c.source == "kmsg") {
			t.Errorf("%+v: got %+v", c, root)
		}
	}
}

func TestErrorsThatSingleOutNobodyAreOneFindingWithoutANode(t *testing.T) {
	shapes := map[string][]model.Event{}
	rng := rand.New(rand.NewPCG(1, 1))
	for i := range 64 {
		next := (i + 1) % 64
		shapes["ring"] = append(shapes["ring"], failed(i, next))
		shapes["ring in both directions"] = append(shapes["ring in both directions"], failed(i, next), failed(next, i))
		shapes["separate pairs"] = append(shapes["separate pairs"], failed(i, 100+i))
		shapes["one random peer each"] = append(shapes["one random peer each"], failed(i, (i+1+rng.IntN(63))%64))
		shapes["four that all name"] = append(shapes["four that all name"], failed(i, 100), failed(i, 101), failed(i, 102), failed(i, 103))
		shapes["one pair of accusers among many"] = append(shapes["one pair of accusers among many"], failed(i, 100+max(i, 1)))
		shapes["no peer named"] = append(shapes["no peer named"], failed(i, 0, "peer", ""))
		for range 4 {
			shapes["mesh"] = append(shapes["mesh"], failed(i, (i+1+rng.IntN(63))%64))
		}
	}
	for i := range 5 {
		for j := range i {
			if i+j != 5 {
				shapes["all to all, with lines lost"] = append(shapes["all to all, with lines lost"], failed(i, j), failed(j, i))
			}
		}
	}
	shapes["chain"] = []model.Event{failed(1, 2), failed(2, 3)}
	shapes["two name two"] = []model.Event{failed(1, 3), failed(1, 4), failed(2, 3), failed(2, 4)}
	for shape, lines := range shapes {
		t.Run(shape, func(t *testing.T) {
			r := newRig(t)
			r.print(lines...)
			r.expectRoots(retry)
			r.expect("opened " + retry)
			root := r.find(retry, "")
			if root.Confidence != model.Low || root.Count != len(lines) || !strings.Contains(strings.Join(root.NextSteps, " "), "rdmawatch probe") {
				t.Errorf("got %+v", root)
			}
		})
	}
}

func TestTwoNodesThatAllOthersNameAreTwoSuspects(t *testing.T) {
	r := newRig(t)
	for i := 3; i < 20; i++ {
		r.print(failed(i, 1), failed(i, 2))
	}
	r.expectRoots(retry+" n1", retry+" n2")
}

func TestOnePairIsItsReporterAtLowConfidence(t *testing.T) {
	r := newRig(t)
	r.print(failed(1, 2), failed(2, 1))
	r.expectRoots(retry + " n1")
	if root := r.find(retry, "n1"); root.Peer != "n2" || root.Confidence != model.Low {
		t.Errorf("got %+v", root)
	}
}

func TestErrorsOfSeparateJobsOrTimesAreNotWeighedTogether(t *testing.T) {
	r := newRig(t)
	other := failed(3, 4)
	other.Log.Jobs = []string{"7"}
	r.print(failed(1, 2), other)
	r.expectRoots(retry+" n1", retry+" n3")
	r.wait(10 * time.Minute)
	r.print(failed(5, 2))
	r.expectRoots(retry+" n1", retry+" n3", retry+" n5")
}

// cascade has twenty ranks name n2 and twenty n3, as those exit.
func cascade() (lines []model.Event) {
	for i := 10; i < 50; i++ {
		lines = append(lines, failed(i, 2+i%2))
	}
	return lines
}

func TestFirstErrorsDecideAndTheRestAreTheJobComingApart(t *testing.T) {
	for _, pause := range []time.Duration{0, 10 * time.Second, time.Minute} {
		r := newRig(t)
		r.print(failed(2, 1), failed(3, 1))
		if pause > 0 {
			r.print(failed(4, 1), failed(2, 4)) // so that only the times tell
		}
		r.wait(pause)
		r.print(cascade()...)
		r.expectRoots(retry + " n1")
	}
}

func TestNodeThatSufferedFirstIsNotBlamedForExiting(t *testing.T) {
	r := newRig(t)
	r.print(failed(2, 1))
	r.wait(10 * time.Second)
	r.print(failed(3, 2), failed(4, 2), failed(5, 2))
	r.expectRoots(retry)
}

func TestLateErrorsMakeNoAccusationOfTheirOwn(t *testing.T) {
	r := newRig(t)
	r.print(failed(1, 2))
	r.wait(time.Minute)
	r.print(failed(4, 3), failed(5, 3), failed(6, 3))
	r.expectRoots(retry)
}

func TestLaterErrorsOfAJobFollowItsExplainedOne(t *testing.T) {
	r := newCluster(t, 2)
	r.send("n1", machine(1, down))
	r.print(failed(2, 1))
	r.wait(time.Minute)
	r.print(failed(7, 6), failed(8, 6), failed(9, 6))
	r.expectRoots("link.down n1 mlx5_0/1")
	if got := r.find("link.down", "n1").Affected; !slices.Equal(got, []string{"n2", "n7", "n8", "n9"}) {
		t.Errorf("the victims are %q", got)
	}
}

func TestKernelsErrorsAboutAVictimAreNoPartOfItsJob(t *testing.T) {
	r := newCluster(t, 4)
	r.send("n1", machine(1, down))
	r.send("n2", line(retry, "completion", "kmsg", map[string]string{"peer": "n1"}))
	r.wait(time.Minute)
	for _, node := range []string{"n3", "n4"} {
		r.send(node, line(retry, "completion", "kmsg", map[string]string{"peer": "n2"}))
	}
	r.expectRoots("link.down n1 mlx5_0/1", retry+" n2")
}

func TestSuspectIsWithdrawnWhenMoreErrorsSingleOutNobody(t *testing.T) {
	r := newRig(t)
	r.print(failed(1, 0), failed(2, 0))
	r.wait(2 * time.Second)
	early := r.find(retry, "n0")
	for i := 3; i < 20; i++ {
		r.print(failed(i, i+1), failed(i, i+2))
	}
	r.expectRoots(retry)
	r.expect("opened " + retry)
	if withdrawn := r.kept[early.ID]; withdrawn.State != model.Resolved || withdrawn.CausedBy != r.find(retry, "").ID {
		t.Errorf("got %+v", withdrawn)
	}
}

func TestFaultThatArrivesLateAdoptsTheSuspectsErrors(t *testing.T) {
	r := newCluster(t, 3)
	pulled := machine(1, down)
	pulled.Time = r.now
	r.wait(10 * time.Second)
	r.print(failed(2, 1), failed(3, 1))
	r.expectRoots(retry + " n1")
	r.wait(20 * time.Minute)
	r.send("n1", pulled)
	r.expectRoots("link.down n1 mlx5_0/1")
}

func TestPeerIsFoundOnceItsAddressIsKnown(t *testing.T) {
	r := newRig(t)
	r.print(failed(2, 0, "peer", "", "peer_lid", "3"))
	r.expectRoots(retry + " n2")
	r.send("n1", machine(1))
	r.print(failed(3, 1))
	r.expectRoots(retry + " n1 mlx5_0/1")
}

func TestAddressThatSeveralNodesHaveNamesNone(t *testing.T) {
	r := newRig(t)
	r.send("n1", machine(1))
	r.send("n2", machine(2, func(p *model.Port) { p.LID = 3 }))
	r.print(failed(3, 0, "peer", "", "peer_lid", "3"))
	if got := r.find(retry, "n3").Peer; got != "lid 3" {
		t.Errorf("the peer is %q", got)
	}
}

func TestLargeWebIsAnalysedLessOftenAndAlertsOnce(t *testing.T) {
	r := newRig(t)
	for second := range 20 {
		for i := 200 * second; i < 200*(second+1); i++ {
			r.send(name(i), line(retry, "completion", "kmsg", map[string]string{"peer": name(i + 1)}))
		}
		r.wait(time.Second)
	}
	if waiting := len(r.roots()); waiting == 1 {
		t.Error("4,000 errors are analysed every second")
	}
	r.expectRoots(retry)
	r.expect("opened " + retry)
}

func TestErrorsThatJoinALargeWebAreFiledAtOnce(t *testing.T) {
	shapes := map[string]struct {
		peerOf func(reporter int) int
		root   string
	}{
		"of a job without a suspect": {func(reporter int) int { return reporter + 1 }, retry},
		"about a suspect":            {func(int) int { return 0 }, retry + " n0"},
	}
	for what, shape := range shapes {
		t.Run(what, func(t *testing.T) {
			r := newRig(t)
			for second := range 10 {
				var errs []model.Event
				for i := 300*second + 1; i <= 300*(second+1); i++ {
					errs = append(errs, about(name(i), true, false, failed(i, shape.peerOf(i))))
				}
				r.print(errs...)
				r.wait(time.Second)
				if roots := r.roots(); !slices.Equal(roots, []string{shape.root}) {
					t.Fatalf("after %d s there are %d roots", second+1, len(roots))
				}
			}
			r.expectRoots(shape.root)
			r.expect("opened " + retry)
		})
	}
}

func TestSuspectIsFoundAmongErrorsThatWereFiledAtOnce(t *testing.T) {
	r := newRig(t)
	accuse := func(from, to int, peerOf func(reporter int) int) {
		for i := from; i < to; i++ {
			r.print(about(name(i), true, false, failed(i, peerOf(i))))
		}
		r.wait(time.Second)
	}
	accuse(1, 1000, func(reporter int) int { return reporter + 1 })
	accuse(2000, 4000, func(int) int { return 0 })
	if roots := r.roots(); !slices.Equal(roots, []string{retry}) {
		t.Fatalf("before the next analysis there are %d roots", len(roots))
	}
	r.expectRoots(retry + " n0")
}

func TestTrustedErrorIsNotFiledAtOnceUnderASuspectOfUsersLines(t *testing.T) {
	r := newRig(t)
	for i := 1; i <= 900; i++ {
		r.print(failed(i, 0))
		// This other web makes trusted errors wait for their analysis too.
		r.send(name(1000+i), line(retry, "completion", "kmsg", map[string]string{"peer": name(1001 + i)}))
	}
	r.wait(time.Second)
	r.send("n5000", line(retry, "completion", "kmsg", map[string]string{"peer": "n0"}))
	r.wait(time.Second)
	if suspect := r.find(retry, "n0"); suspect.Trusted || r.find(retry, "n5000").CausedBy != "" {
		t.Errorf("the trusted error has joined %+v", suspect)
	}
}

func TestOperatorCanResolveAGroupOfLinesButNotOfStates(t *testing.T) {
	r := newCluster(t, 3)
	r.print(failed(7, 6), failed(8, 6))
	for i := 1; i <= 3; i++ {
		r.send(name(i), machine(i, down))
	}
	r.expectRoots("fabric.outage", retry+" n6")
	for _, root := range []model.Incident{r.find("fabric.outage", ""), r.find(retry, "n6")} {
		r.control(control.Message{Action: &control.Action{Verb: control.Resolve, Incident: root.ID}})
	}
	r.expectRoots("fabric.outage")
}

func TestVictimsErrorThatSinglesOutNobodyIsPartOfWhatItSuffered(t *testing.T) {
	r := newCluster(t, 2)
	r.send("n1", machine(1, down))
	r.print(failed(2, 1), failed(2, 7), failed(8, 9))
	r.expectRoots("link.down n1 mlx5_0/1")
}
