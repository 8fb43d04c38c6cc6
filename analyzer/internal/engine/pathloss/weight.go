package pathloss

import (
	"cmp"
	"math"
	"slices"
)

const (
	// usualUplinks stands in where a leaf's are unknown.
	usualUplinks = 8
	// allPaths is the share of a fault that is not pinned, and maxPinnedShare the most of one that is.
	allPaths       = 1 - spared
	maxPinnedShare = 0.75
	// Below minPinnedRate, a few paths that lose much cannot be told from many that lose little.
	minPinnedRate = 10 * maxBackground
	// staleTables is the chance that paths keep to routes other than those which the tables give.
	staleTables = 0.02
	// lossEverywhere is the chance of that, against a fault in some one switch or link.
	lossEverywhere = 0.1
)

// weight is the evidence for a candidate, and the guess that fits best.
type weight struct {
	// score is the logarithm of the odds.
	score float64
	guess guess
	// share is that of the paths over it which the fault touches.
	share float64
}

// isPinned reports whether the fault touches only those of a group's paths that keep to the bad member, as under ECMP.
// Adaptive routing spreads the member's loss thinly over all of them.
func (w weight) isPinned() bool { return w.share < allPaths }

// weigh brings a candidate's weight up to date.
func (v *survey) weigh(c *candidate) {
	if c.isCurrent {
		return
	}
	for _, s := range c.samples {
		v.update(s)
	}
	c.weight = v.weighAt(c, allPaths)
	if c.kind == ofPart && c.part.IsGroup() {
		if pinned := v.weighPinned(c); pinned.score > c.score {
			c.weight = pinned
		}
	}
	c.score += math.Log(v.priorOf(c))
	c.isCurrent = true
}

// update brings a path's ratios up to date.
func (v *survey) update(s *sample) {
	if !s.isCurrent {
		s.allowFor(s.causes, v.background)
	}
}

// priorOf takes each kind to be as likely to have a fault, and shares that chance among its parts.
func (v *survey) priorOf(c *candidate) float64 {
	switch c.kind {
	case ofPart:
		return 1 / float64(v.fabric.Count(c.part.Kind))
	case ofHost:
		return 1 / float64(len(v.fabric.Ports()))
	default:
		return lossEverywhere
	}
}

// weighPinned tries a few shares, since a round trip may pass one member or two, and more than one may be bad.
func (v *survey) weighPinned(c *candidate) weight {
	members := float64(cmp.Or(v.fabric.Members(c.part), usualUplinks))
	best := weight{score: math.Inf(-1)}
	for _, bad := range []float64{1, 2, 4} {
		if next := v.weighAt(c, min(1-math.Exp(-bad/members), maxPinnedShare)); next.score > best.score {
			best = next
		}
	}
	if v.fabric.HasTables() {
		best.score += math.Log(staleTables)
	}
	return best
}

// weighAt weighs a fault that touches a share of a candidate's paths.
func (v *survey) weighAt(c *candidate, share float64) weight {
	// So many ratios can be multiplied within the range of a float.
	const maxFactors = 48
	// A guess whose score is so far below the best adds nothing.
	const negligible = 8
	var logs perGuess
	for g, term := range v.quietTermsAt(share) {
		logs[g] = float64(c.quiet) * term
		if share < allPaths && guess(g).lossRate() < minPinnedRate {
			logs[g] = math.Inf(-1)
		}
	}
	for samples := range slices.Chunk(c.samples, maxFactors) {
		var product perGuess
		for g := range product {
			product[g] = 1
		}
		for _, s := range samples {
			for g := range product {
				product[g] *= 1 - share + share*float64(s.ratios[g])
			}
		}
		for g := range logs {
			logs[g] += math.Log(product[g])
		}
	}
	best := slices.Max(logs[:])
	sum := 0.0
	for _, log := range logs {
		if log > best-negligible {
			sum += math.Exp(log - best)
		}
	}
	return weight{score: best + math.Log(sum/float64(guessCount)), guess: guess(slices.Index(logs[:], best)), share: share}
}

// quietTermsAt returns what a path without news adds to each guess's score.
func (v *survey) quietTermsAt(share float64) *perGuess {
	if v.quietTerms[share] == nil {
		quiet := newLikelihood((&sample{isProbed: true, probesPerSecond: v.paths.MeanProbesPerSecond()}).outcome(), v.background)
		quiet.allowFor(nil, v.background)
		terms := &perGuess{}
		for g, ratio := range quiet.ratios {
			terms[g] = math.Log(1 - share + share*float64(ratio))
		}
		v.quietTerms[share] = terms
	}
	return v.quietTerms[share]
}

// rank returns the candidates that reach a score, the best first.
func (v *survey) rank(candidates []*candidate, least float64) (ranked []*candidate) {
	for _, c := range candidates {
		if v.weigh(c); c.score >= least {
			ranked = append(ranked, c)
		}
	}
	slices.SortStableFunc(ranked, func(a, b *candidate) int { return cmp.Compare(b.score, a.score) })
	return ranked
}
