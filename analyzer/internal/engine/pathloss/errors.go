package pathloss

import (
	"fmt"
	"math"
	"slices"

	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/routing"
	"github.com/rdmawatch/rdmawatch/model"
)

const (
	// Saved files hold no healthy paths. Errors name a place if so many of them, between distinct nodes, and such a share of all cross it.
	minErrorPairs = 3
	minErrorShare = 0.8
	// maxChance is how likely that may be by accident.
	maxChance = 0.01
	// maxErrors bounds the errors that are weighed, and maxMates the neighbours of each end.
	maxErrors = 1000
	maxMates  = 16
)

// Error is a program's error between two nodes that nothing else explains.
type Error struct{ Reporter, Peer End }

// placedError is one whose route is known.
type placedError struct {
	ends
	path routing.Path
}

// LocateErrors is for a snapshot, which has no probes. It opens an incident if the routes of some errors have more in common
// than their leaves account for, and reports whether it has.
func (s *Stage) LocateErrors(errs []Error) (found bool) {
	fabric := s.Map()
	placed := s.place(errs[:min(len(errs), maxErrors)])
	crossing := map[routing.Part][]*placedError{}
	var parts []routing.Part
	for _, e := range placed {
		for _, part := range e.path.Parts {
			if crossing[part] == nil {
				parts = append(parts, part)
			}
			crossing[part] = append(crossing[part], e)
		}
	}
	rivals := float64(len(parts))
	parts = slices.DeleteFunc(parts, func(part routing.Part) bool {
		return float64(len(crossing[part])) < minErrorShare*float64(len(placed)) || rivals*chanceOf(fabric, part, crossing[part]) > maxChance
	})
	if len(parts) == 0 {
		return false
	}
	// What the most errors cross stays. A link that all of a switch's errors cross says more than the switch does.
	most := len(crossing[slices.MaxFunc(parts, func(a, b routing.Part) int { return len(crossing[a]) - len(crossing[b]) })])
	parts = slices.DeleteFunc(parts, func(part routing.Part) bool { return len(crossing[part]) < most })
	if len(parts) > maxTied {
		return false
	}
	s.raiseForErrors(parts, crossing[parts[0]], len(placed))
	return true
}

// place leaves out the errors whose rail or route is unknown.
func (s *Stage) place(errs []Error) (placed []*placedError) {
	for _, e := range errs {
		rails := s.places.railsBetween(e.Reporter, e.Peer)
		if len(rails) != 1 {
			continue
		}
		next := &placedError{ends: rails[0]}
		if s.places.trace(next.ends, &next.path); next.path.IsTraced {
			placed = append(placed, next)
		}
	}
	return placed
}

// chanceOf returns how likely it is that some errors all cross a part, had each been between any two hosts of the same leaves.
// Errors that share a node count once, since one dead process causes many.
func chanceOf(fabric *routing.Map, part routing.Part, errs []*placedError) float64 {
	chance, pairs := 1.0, 0
	seen := map[string]bool{}
	var path routing.Path
	for _, e := range errs {
		if seen[e.From.Node] || seen[e.To.Node] {
			continue
		}
		seen[e.From.Node] = true
		seen[e.To.Node] = true
		pairs++
		tried, crossed := 0.0, 0.0
		for _, from := range fabric.Mates(e.From, maxMates) {
			for _, to := range fabric.Mates(e.To, maxMates) {
				tried++
				if fabric.Trace(from, to, &path); path.Crosses(part) {
					crossed++
				}
			}
		}
		chance *= math.Max(crossed, 1) / tried
	}
	if pairs < minErrorPairs {
		return 1
	}
	return chance
}

func (s *Stage) raiseForErrors(parts []routing.Part, errs []*placedError, total int) {
	f := s.wording.findingAt(parts)
	f.Verdict.Summary = "Packets may be lost on " + s.wording.list(parts, " or on ") + ", which the routes of the jobs' errors have in common"
	f.Verdict.ExplainsOnly = nil
	f.Verdict.NextSteps = s.wording.stepsFor(parts, errs[0].ends)
	f.Count = 1
	text := fmt.Sprintf("%d of %d errors cross it by the saved routes, the first being %s", len(errs), total, errs[0].ends)
	f.Evidence = []model.Evidence{{Source: "routes", Text: text}}
	key := s.freeKey(f)
	s.faults.Put(key, fault{Parts: s.places.namesOf(parts), Probed: s.places.namesOf(parts)})
	s.Incidents.Raise(key, f)
}
