package pathloss

import (
	"slices"

	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/routing"
)

// Scores are the logarithms of odds. The fabric is looked at every few seconds, so a fault needs long ones.
const (
	hintScore    = -5
	suspectScore = 0
	keepScore    = 5
	raiseScore   = 12
	sureScore    = 25
	// A candidate within tieMargin of the best cannot be told from it.
	tieMargin = 4
	// maxTied bounds the parts that one fault may name.
	maxTied = 4
)

// location is one fault that the probes show.
type location struct {
	// parts holds what cannot be told apart, the likeliest first. It is empty if only hosts come into question.
	parts []routing.Part
	weight
	// explained holds the paths whose losses it accounts for, and crossing counts all over the likeliest.
	explained []*sample
	crossing  int
	// contenders holds the likeliest, and all that tests should tell it from.
	contenders []*candidate
	// hasRival is set if a host's fault, several smaller ones or a passing moment would look the same.
	hasRival bool
	// needsControls is set if it loses so little that tests as long as its own might find the same anywhere.
	needsControls bool
	isSteady      bool
}

// isClear reports whether the location is narrow enough to be told.
func (l *location) isClear() bool { return !l.hasRival && !l.needsControls && len(l.parts) <= maxTied }

// locate returns the faults of links and switches that the probes show, and the parts at which the rest of the losses hint.
func (v *survey) locate() (found, hints []*location) {
	e := &explanation{survey: v, candidates: v.candidates()}
	dropMoments(e.candidates)
	v.setBackground(e.estimateBackground())
	// Quiet paths only count against a candidate. Most often none is left even without them.
	if !slices.ContainsFunc(v.rank(e.candidates, suspectScore), func(c *candidate) bool { return c.kind == ofPart }) {
		return nil, nil
	}
	v.countQuietPaths(e.candidates)
	e.search()
	if background := e.estimateBackground(); 2*background < v.background {
		v.setBackground(background)
		e.search()
	}
	// Looking at a cause moves it, or those that replace it, to the end. A host that is in doubt may yet yield to a link.
	for _, c := range slices.Clone(e.causes) {
		if c.of.kind != ofHost || c.score < sureScore {
			e.remove(c)
			found = append(found, e.settle()...)
		}
	}
	elsewhere := e.lossOfTestsElsewhere()
	for _, l := range found {
		l.needsControls = l.guess.lossRate() < leastExcess*elsewhere
	}
	isVoid := func(l *location) bool { return len(l.parts) == 0 || !l.lasts() }
	return slices.DeleteFunc(found, isVoid), slices.DeleteFunc(e.hints(), isVoid)
}

// settle adds the best candidate, or the smaller ones that explain more together, and returns their locations.
func (e *explanation) settle() (found []*location) {
	const maxPieces = 3
	ranked := e.rankOthers(e.candidates, suspectScore-tieMargin)
	if len(ranked) == 0 || ranked[0].score < suspectScore {
		return nil
	}
	whole := ranked[0]
	l := e.locationOf(ranked)
	pieces := e.bestSplit(ranked)
	if pieces.score <= l.score {
		if pieces.first != nil && pieces.score > l.score-tieMargin {
			l.hasRival = true
			l.contenders = append(l.contenders, pieces.first)
		}
		e.weigh(whole)
		e.add(whole)
		return []*location{l}
	}
	others := slices.DeleteFunc(slices.Clone(e.candidates), func(c *candidate) bool { return c == whole })
	e.weigh(pieces.first)
	for _, piece := range append([]*cause{e.add(pieces.first)}, e.extend(others, maxPieces-1)...) {
		e.remove(piece)
		if ranked = e.rankOthers(others, suspectScore-tieMargin); len(ranked) > 0 {
			next := e.locationOf(ranked)
			if pieces.score < l.score+tieMargin {
				next.hasRival = true
				next.contenders = append(next.contenders, whole)
			}
			found = append(found, next)
			e.add(ranked[0])
		}
	}
	return found
}

// hints returns the best of the candidates that are too weak to be a cause.
func (e *explanation) hints() (hints []*location) {
	const maxHints = 2
	ranked := e.rankOthers(e.candidates, hintScore)
	for len(ranked) > 0 && len(hints) < maxHints {
		l := e.locationOf(ranked)
		hints = append(hints, l)
		ranked = slices.DeleteFunc(ranked, func(c *candidate) bool { return slices.Contains(l.contenders, c) })
	}
	return hints
}

// locationOf returns the first of the ranked candidates, with those that explain the same paths about as well.
func (e *explanation) locationOf(ranked []*candidate) *location {
	best := ranked[0]
	l := &location{weight: best.weight, explained: best.explained(), crossing: best.crossing(), contenders: []*candidate{best}}
	ofBest := setOf(l.explained)
	for _, c := range ranked[1:] {
		if c.score >= best.score-tieMargin && overlaps(c.explained(), ofBest) {
			l.contenders = append(l.contenders, c)
		}
	}
	var tied []routing.Part
	for _, c := range l.contenders {
		if c.kind == ofPart {
			tied = append(tied, c.part)
		}
	}
	l.parts = slices.DeleteFunc(slices.Clone(tied), func(part routing.Part) bool {
		return slices.ContainsFunc(tied, func(group routing.Part) bool { return group != part && e.fabric.Contains(group, part) })
	})
	l.hasRival = len(tied) < len(l.contenders) || len(l.explained) < 2 || best.part.Kind != routing.Link && isOfFewHosts(l.explained)
	if _, isMoment := findMoment(l.explained, 2); isMoment {
		l.hasRival = true
	}
	return l
}

// isOfFewHosts reports whether most of some paths have one of two ports in common. A switch's fault would touch more.
func isOfFewHosts(samples []*sample) bool {
	rest := slices.Clone(samples)
	for range 2 {
		paths := map[int]int{}
		commonest := -1
		for _, s := range rest {
			for _, host := range s.hosts {
				paths[host.Index]++
				if paths[host.Index] > paths[commonest] {
					commonest = host.Index
				}
			}
		}
		rest = slices.DeleteFunc(rest, func(s *sample) bool { return s.hosts[0].Index == commonest || s.hosts[1].Index == commonest })
	}
	return 5*len(rest) < len(samples)
}
