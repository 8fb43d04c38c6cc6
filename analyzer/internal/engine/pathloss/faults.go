package pathloss

import (
	"slices"
	"time"

	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/entity"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/finding"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/routing"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/state"
	"github.com/rdmawatch/rdmawatch/model"
)

const (
	// faultMemory is how long a fault that is over can still explain errors that arrive late.
	faultMemory  = 2 * time.Hour
	maxWitnesses = 16
)

// fault is where one incident's losses are. Its key stays the incident's while the place narrows.
type fault struct {
	Parts []routing.Name `json:"parts"`
	// Probed is what the probes alone show. It is wider than Parts if counters have decided.
	Probed []routing.Name `json:"probed"`
	// Witnesses are some of the nodes whose probes have shown it.
	Witnesses []string `json:"witnesses"`
	// Verdict tells when the incident needs new words.
	Verdict string `json:"verdict"`
	// ForgetAt is set once it is over.
	ForgetAt time.Time `json:"forget_at,omitzero"`
}

func (f *fault) MoveTimes(move state.Mover) { move.Times(&f.ForgetAt) }

func (f *fault) lasts() bool { return f.ForgetAt.IsZero() }

// publish opens, rewords and ends the incidents, and returns how many locations have one.
func (s *Stage) publish(found []*location) (told int) {
	unmatched := slices.DeleteFunc(s.faults.Keys(), func(key entity.Key) bool {
		record := s.Incidents.Get(key)
		return !record.IsOpen()
	})
	var likely []routing.Part
	for _, l := range found {
		if l.score >= keepScore {
			likely = append(likely, l.parts...)
		}
	}
	found = slices.DeleteFunc(slices.Clone(found), func(l *location) bool { return !l.isClear() || l.score < keepScore })
	keys := make([]entity.Key, len(found))
	// A fault stays with the incident that names the same part, or else with one whose place overlaps its own.
	for _, widen := range []func([]routing.Part) []routing.Part{slices.Clone[[]routing.Part], s.places.linksOf} {
		for i, l := range found {
			if at := s.indexOfOverlap(unmatched, widen(l.parts), widen); at >= 0 && keys[i] == "" {
				keys[i] = unmatched[at]
				unmatched = slices.Delete(unmatched, at, at+1)
			}
		}
	}
	for _, key := range unmatched {
		if !s.mayLast(key, likely) {
			s.end(key)
		}
	}
	for i, l := range found {
		isNew := keys[i] == "" && l.isSteady && l.score >= raiseScore
		if keys[i] != "" || isNew {
			told++
		}
		if keys[i] != "" && l.isSteady || isNew {
			s.raise(keys[i], l, found)
		}
	}
	for _, key := range s.faults.Keys() {
		if record := s.Incidents.Get(key); !record.IsOpen() {
			s.end(key)
		}
	}
	return told
}

// mayLast is for a fault that no clear location shows. It is not over while its place is still among the likely ones, or most of its witnesses are away.
func (s *Stage) mayLast(key entity.Key, likely []routing.Part) bool {
	known, _ := s.faults.Get(key)
	present := slices.DeleteFunc(slices.Clone(known.Witnesses), s.isAway)
	return 2*len(present) < len(known.Witnesses) || slices.ContainsFunc(s.places.partsNamed(known.Probed), func(part routing.Part) bool { return slices.Contains(likely, part) })
}

func (s *Stage) anyFaultLasts() bool {
	for _, known := range s.faults.All() {
		if known.lasts() {
			return true
		}
	}
	return false
}

func (s *Stage) indexOfOverlap(keys []entity.Key, parts []routing.Part, widen func([]routing.Part) []routing.Part) int {
	return slices.IndexFunc(keys, func(key entity.Key) bool {
		known, _ := s.faults.Get(key)
		return slices.ContainsFunc(widen(s.places.partsNamed(known.Probed)), func(part routing.Part) bool { return slices.Contains(parts, part) })
	})
}

// raise opens a location's incident or, given its key, brings it up to date.
func (s *Stage) raise(key entity.Key, l *location, found []*location) {
	told := telling{location: l, parts: l.parts}
	if len(l.parts) > 1 || l.parts[0].IsGroup() {
		told.narrow(s.counters.narrow(l, found))
	}
	f := s.wording.findingOf(told)
	if key == "" {
		key = s.freeKey(f)
	}
	known, _ := s.faults.Get(key)
	next := fault{
		Parts: s.places.namesOf(told.parts), Probed: s.places.namesOf(l.parts),
		Verdict: state.Digest(f.Verdict.Summary + string(f.Verdict.Severity) + string(f.Verdict.Confidence)),
	}
	record := s.Incidents.Get(key)
	if record.Held && known.Verdict == next.Verdict && slices.Equal(known.Probed, next.Probed) {
		return
	}
	for _, path := range l.explained {
		next.Witnesses = state.Union(next.Witnesses, maxWitnesses, path.From.Node)
	}
	if !record.Held {
		f.Count = 1
	}
	s.faults.Put(key, next)
	s.Incidents.Raise(key, f)
}

// freeKey returns the key for a new fault. Another that lasts may have begun at the same place, and narrowed to elsewhere.
func (s *Stage) freeKey(f *finding.Finding) entity.Key {
	subject := f.Subject
	if !subject.Via.IsZero() {
		subject.Entity = subject.Entity.WithPort(subject.Via)
	}
	key := subject.Key(f.Rule.ID)
	for s.Incidents.Get(key).Held {
		key += "+"
	}
	return key
}

func (s *Stage) end(key entity.Key) {
	if known, _ := s.faults.Get(key); !known.lasts() {
		return
	}
	s.faults.Update(key, func(f *fault) { f.ForgetAt = s.DB.Now().Add(faultMemory) })
	rule := s.Settings.Rule(s.Incidents.Get(key).Rule)
	if rule == nil {
		s.Incidents.Resolve(key, s.DB.Now())
		return
	}
	s.Incidents.EndState(key, rule, model.Evidence{Time: s.DB.Now(), Source: evidenceSource, Text: "cleared: probes no longer show loss there"})
}

// Faults returns the keys of the incidents that name a place, now or lately.
func (s *Stage) Faults() []entity.Key { return s.faults.Keys() }

// Has reports whether an incident is one of those.
func (s *Stage) Has(key entity.Key) bool { return s.faults.Has(key) }

// Ports returns the ports under which the links of a fault's place are filed. isExact is set if it names just those links.
func (s *Stage) Ports(key entity.Key) (ports []entity.Entity, isExact bool) {
	known, _ := s.faults.Get(key)
	for _, link := range s.places.linksOf(s.places.partsNamed(known.Parts)) {
		ports = append(ports, s.places.portOf(link))
	}
	return ports, !slices.ContainsFunc(known.Parts, func(name routing.Name) bool { return name.Kind == routing.Uplinks || name.Kind == routing.Switches })
}

// End is a node, and its device unless that is "".
type End struct{ Node, Device string }

// LiesBetween reports whether packets between two nodes may cross a fault.
func (s *Stage) LiesBetween(key entity.Key, a, b End) bool {
	known, _ := s.faults.Get(key)
	parts := s.places.partsNamed(known.Probed)
	var path routing.Path
	return slices.ContainsFunc(s.places.railsBetween(a, b), func(rail ends) bool {
		s.places.trace(rail, &path)
		return slices.ContainsFunc(parts, path.Crosses)
	})
}
