package pathloss

import (
	"slices"
	"time"
)

// maxCauses bounds the faults of one moment, hosts' own included.
const maxCauses = 32

// cause is a candidate that is taken to have a fault, with the weight that it had then.
type cause struct {
	of *candidate
	weight
}

// explanation is the faults that together account for a survey's losses. Each candidate is weighed by what it would add to them.
type explanation struct {
	*survey
	candidates []*candidate
	causes     []*cause
}

func (e *explanation) add(c *candidate) *cause {
	added := &cause{c, c.weight}
	e.causes = append(e.causes, added)
	for _, s := range c.samples {
		s.causes = append(s.causes, added)
		s.outdate()
	}
	return added
}

func (e *explanation) remove(gone *cause) {
	isGone := func(c *cause) bool { return c == gone }
	e.causes = slices.DeleteFunc(e.causes, isGone)
	for _, s := range gone.of.samples {
		s.causes = slices.DeleteFunc(s.causes, isGone)
		s.outdate()
	}
}

func (s *sample) outdate() {
	s.isCurrent = false
	for _, c := range s.candidates {
		c.isCurrent = false
	}
}

// rankOthers ranks those of some candidates that are no cause yet.
func (e *explanation) rankOthers(candidates []*candidate, least float64) []*candidate {
	return slices.DeleteFunc(e.rank(candidates, least), func(c *candidate) bool {
		return slices.ContainsFunc(e.causes, func(known *cause) bool { return known.of == c })
	})
}

// extend adds the best of some candidates for as long as one is likely, and returns up to so many new causes.
func (e *explanation) extend(candidates []*candidate, limit int) (added []*cause) {
	for len(added) < limit {
		ranked := e.rankOthers(candidates, suspectScore)
		if len(ranked) == 0 {
			break
		}
		added = append(added, e.add(ranked[0]))
	}
	return added
}

// search finds the faults one by one. The first may have been chosen for losses that a later one explains, so each is then chosen anew.
func (e *explanation) search() {
	e.extend(e.candidates, maxCauses)
	if len(e.causes) < 2 {
		return
	}
	for _, c := range slices.Clone(e.causes) {
		e.remove(c)
		e.extend(e.candidates, 1)
	}
	e.extend(e.candidates, maxCauses-len(e.causes))
}

// estimateBackground goes by the share of the paths that have lost any, apart from those that the faults found so far explain.
func (e *explanation) estimateBackground() float64 {
	const window = time.Minute
	// A guess that is too low would have chance losses accuse a place, so a few more are assumed than were seen.
	lossy := 3
	for _, s := range e.samples {
		if s.isProbed && len(s.causes) == 0 && len(s.losses) > 0 && slices.Min(s.losses) < window {
			lossy++
		}
	}
	paths := e.paths.ProbedCount()
	for _, c := range e.causes {
		paths -= c.of.crossing()
	}
	// Too few are left to go by.
	if 4*paths < e.paths.ProbedCount() {
		return e.background
	}
	sent := float64(max(paths, 1)) * window.Seconds() * e.paths.MeanProbesPerSecond()
	return min(max(float64(lossy)/sent, minBackground), maxBackground)
}

// lossOfTestsElsewhere returns a cautious guess at the share that tests lose on paths which cross no fault.
func (e *explanation) lossOfTestsElsewhere() float64 {
	lost, sent := 2, 1
	for _, s := range e.samples {
		for _, t := range s.tests {
			if len(s.causes) == 0 {
				lost += t.lost
				sent += t.sent
			}
		}
	}
	return min(float64(lost)/float64(sent), maxBackground)
}

// split is some smaller faults in the place of one, as two bad links are for the switch that they share.
type split struct {
	first *candidate
	score float64
}

// bestSplit returns the best in the place of the first of the ranked candidates, or the zero value.
func (e *explanation) bestSplit(ranked []*candidate) (best split) {
	const maxSmaller, maxFirsts, maxOthers = 48, 4, 2
	// Faults that begin together and side by side are rare, so each further piece has to add so much.
	const costOfPiece = 4
	whole := ranked[0]
	ofWhole := setOf(whole.explained())
	var smaller []*candidate
	for _, c := range ranked[1:] {
		if len(smaller) < maxSmaller && c.crossing() < whole.crossing() && c.score >= suspectScore && overlaps(c.explained(), ofWhole) {
			smaller = append(smaller, c)
		}
	}
	firsts := slices.Clone(smaller[:min(len(smaller), maxFirsts)])
	if host := slices.IndexFunc(smaller, func(c *candidate) bool { return c.kind == ofHost }); host >= maxFirsts {
		firsts = append(firsts, smaller[host])
	}
	for _, first := range firsts {
		e.weigh(first)
		tried := append([]*cause{e.add(first)}, e.extend(smaller, maxOthers)...)
		next := split{first: first, score: -costOfPiece * float64(len(tried)-1)}
		for _, c := range tried {
			next.score += c.score
			e.remove(c)
		}
		if len(tried) > 1 && next.score > best.score {
			best = next
		}
	}
	return best
}

func setOf(samples []*sample) map[*sample]bool {
	set := make(map[*sample]bool, len(samples))
	for _, s := range samples {
		set[s] = true
	}
	return set
}

// overlaps reports whether most of the smaller of two sets of paths is in the other.
func overlaps(samples []*sample, set map[*sample]bool) bool {
	shared := 0
	for _, s := range samples {
		if set[s] {
			shared++
		}
	}
	return 2*shared > min(len(samples), len(set))
}
