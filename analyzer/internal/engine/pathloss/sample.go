package pathloss

import (
	"slices"
	"time"

	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/routing"
)

// triesPerWrite is how often in a row a write has been lost when it fails.
const triesPerWrite = 3

// sample is a path that has had news, laid over the map.
type sample struct {
	ends
	hosts [2]routing.Host
	path  routing.Path
	// isProbed is set if it is probed all the time, and not only on demand.
	isProbed        bool
	probesPerSecond float64
	isDead          bool
	// losses holds how long ago each that the agent reported was, and aims how long ago each test was asked for.
	losses, aims []time.Duration
	tests        []test

	// candidates holds all that it crosses, and causes the faults among those that have been found.
	candidates []*candidate
	causes     []*cause
	likelihood
}

// test is the result of one on demand.
type test struct {
	age        time.Duration
	sent, lost int
	hasFailed  bool
}

func (s *sample) hasTrouble() bool { return s.isDead || s.lostCount() > 0 }

// isDown reports whether the path is dead, or its latest test has failed.
func (s *sample) isDown() bool {
	return s.isDead || len(s.tests) > 0 && s.tests[len(s.tests)-1].hasFailed
}

func (s *sample) lostCount() int {
	lost := len(s.losses)
	for _, t := range s.tests {
		lost += t.lost
	}
	return lost
}

// lastLoss returns how long ago that was, or the length of the memory.
func (s *sample) lastLoss() time.Duration {
	latest := memory
	for _, age := range s.losses {
		latest = min(latest, age)
	}
	for _, t := range s.tests {
		if t.lost > 0 {
			latest = min(latest, t.age)
		}
	}
	return latest
}

// take adds the reports from the time of the path's present route.
func (s *sample) take(reports []report, now time.Time) {
	for _, r := range reports {
		age := now.Sub(r.At)
		switch {
		case age > memory || r.At.Before(s.path.ReroutedAt):
		case r.Aimed:
			s.aims = append(s.aims, age)
		case r.Failed:
			s.tests = append(s.tests, test{age, r.Tested + triesPerWrite, r.Lost + triesPerWrite, true})
		case r.Tested > 0:
			s.tests = append(s.tests, test{age, r.Tested, r.Lost, false})
		default:
			for i := range r.Lost {
				s.losses = append(s.losses, age+reportInterval*time.Duration(i)/time.Duration(r.Lost))
			}
		}
	}
}

// unreported returns the time whose losses the agent still holds back, since it has just reported some.
func (s *sample) unreported() time.Duration {
	if len(s.losses) > 0 && slices.Min(s.losses) < reportInterval {
		return slices.Min(s.losses)
	}
	return 0
}

// outcome sorts the path's round trips by their age.
func (s *sample) outcome() outcome {
	seen := outcome{isDead: s.isDead, isAlive: s.isProbed && !s.isDead}
	if s.isProbed {
		from := s.unreported()
		for period, until := range onsets {
			seen.sent[period] = max(until-from, 0).Seconds() * s.probesPerSecond
			from = max(from, until)
		}
	}
	for _, t := range s.tests {
		seen.sent[periodOf(t.age)] += float64(t.sent)
		seen.lost[periodOf(t.age)] += t.lost
	}
	for _, age := range s.losses {
		seen.lost[periodOf(age)]++
	}
	return seen.thinned()
}
