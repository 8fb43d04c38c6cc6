package pathloss

import (
	"slices"
	"time"

	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/inventory"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/routing"
)

// The share of probes that a healthy fabric loses is measured, within these bounds.
const minBackground, maxBackground = 1e-5, 2e-4

// survey is all probes of one moment, laid over the map.
type survey struct {
	fabric  *routing.Map
	paths   *inventory.Paths
	samples []*sample
	byEnds  map[ends]*sample
	// isAway is true of a node whose news may be missing. Its paths count neither as dead nor as healthy.
	isAway func(node string) bool
	// background is the share of probes that is lost anywhere.
	background float64
	// quietTerms holds what a probed path that has had no news says, for each share that has been asked for.
	quietTerms map[float64]*perGuess
}

func (s *Stage) newSurvey(now time.Time) *survey {
	v := &survey{fabric: s.Map(), paths: s.Inventory.Paths, byEnds: map[ends]*sample{}, isAway: s.isAway}
	for _, node := range v.paths.Troubled() {
		for _, path := range v.paths.Of(node) {
			if !path.IsDead() {
				continue
			}
			// A path that has never worked may not be meant to.
			found := v.sampleOf(endsOf(node, path.Route()))
			if found != nil && (found.path.IsTraced || path.Declared || v.paths.HasWorked(node, path.Route())) {
				found.isDead = true
			}
		}
	}
	for _, key := range s.reports.Keys() {
		known, _ := s.reports.Get(key)
		if found := v.sampleOf(known.Ends); found != nil {
			found.take(known.Reports, now)
		}
	}
	return v
}

// setBackground works out anew what each path's outcome says.
func (v *survey) setBackground(background float64) {
	v.background = background
	v.quietTerms = map[float64]*perGuess{}
	for _, s := range v.samples {
		s.outdate()
		s.likelihood = newLikelihood(s.outcome(), background)
	}
}

// sampleOf returns nil for a path whose ends the map lacks.
func (v *survey) sampleOf(e ends) *sample {
	from, hasFrom := v.fabric.Host(e.From)
	to, hasTo := v.fabric.Host(e.To)
	if v.byEnds[e] != nil || !hasFrom || !hasTo || v.isAway(e.From.Node) || v.isAway(e.To.Node) {
		return v.byEnds[e]
	}
	s := &sample{ends: e, hosts: [2]routing.Host{from, to}, probesPerSecond: v.paths.ProbesPerSecond(e.From.Node)}
	v.fabric.Trace(from, to, &s.path)
	s.isProbed = slices.ContainsFunc(v.paths.Of(e.From.Node), func(p inventory.Path) bool { return p.Probed && p.Route() == e.From.RouteTo(e.To) })
	v.byEnds[e] = s
	v.samples = append(v.samples, s)
	return s
}

// countQuietPaths follows every probed path, which takes long in a large fleet.
func (v *survey) countQuietPaths(candidates []*candidate) {
	var over [routing.Switches + 1][]int
	for kind := range over {
		over[kind] = make([]int, v.fabric.Count(routing.Kind(kind)))
	}
	atHost := make([]int, len(v.fabric.Ports()))
	var traced routing.Path
	all := 0
	isAway := map[string]bool{}
	for node, path := range v.paths.Probed() {
		if _, known := isAway[node]; !known {
			isAway[node] = v.isAway(node)
		}
		e := endsOf(node, path.Route())
		from, hasFrom := v.fabric.Host(e.From)
		to, hasTo := v.fabric.Host(e.To)
		if !hasFrom || !hasTo || isAway[node] || v.byEnds[e] != nil {
			continue
		}
		all++
		atHost[from.Index]++
		atHost[to.Index]++
		v.fabric.Trace(from, to, &traced)
		for _, part := range traced.Parts {
			over[part.Kind][part.Index]++
		}
	}
	for _, c := range candidates {
		c.isCurrent = false
		switch c.kind {
		case ofPart:
			c.quiet = over[c.part.Kind][c.part.Index]
		case ofHost:
			for _, host := range c.hosts {
				c.quiet += atHost[host]
			}
		case ofEverything:
			c.quiet = all
		}
	}
}
