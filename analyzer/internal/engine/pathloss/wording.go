package pathloss

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/entity"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/finding"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/routing"
	"github.com/rdmawatch/rdmawatch/model"
)

const (
	evidenceSource = "probe"
	// listedPaths is how many lend the incident a line of evidence.
	listedPaths = 5
)

// telling is a location as its incident tells it.
type telling struct {
	*location
	parts      []routing.Part
	byCounters bool
}

func (t *telling) narrow(parts []routing.Part) {
	if parts != nil {
		t.parts = parts
		t.byCounters = true
	}
}

func (t *telling) deadCount() int {
	return len(slices.DeleteFunc(slices.Clone(t.explained), func(s *sample) bool { return !s.isDown() }))
}

// wording makes the finding for a place.
type wording struct {
	Inputs
	places   places
	counters counters
}

// findingAt returns a finding with the rule's own verdict, and no time.
func (w wording) findingAt(parts []routing.Part) *finding.Finding {
	rule := w.Settings.PathLoss()
	subject := entity.Subject{Entity: entity.SwitchNamed(w.places.Map().Name(parts[0]).Switch)}
	details := finding.Details{Vars: finding.Vars{"switch": subject.Entity.Name}}
	if parts[0].Kind == routing.Link && len(parts) == 1 {
		if port, found := w.Topology.Port(subject.Entity, w.places.portOf(parts[0]).Part); found {
			subject.Via = port.ID
			subject.Port = port.Common.Number
			details.Hardware = new(w.Topology.Reading(subject.Entity, &port))
		}
	}
	return &finding.Finding{
		Rule: rule, Subject: subject, Verdict: rule.Verdict, Basis: finding.State, Trust: finding.Secondhand,
		Details: func() finding.Details { return details },
	}
}

func (w wording) findingOf(t telling) *finding.Finding {
	f := w.findingAt(t.parts)
	f.At = w.DB.Now()
	f.Span = finding.SpanAt(f.At, 0)
	f.Lead = t.guess.onset()
	f.Evidence = w.evidenceOf(t)
	f.Verdict.NextSteps = w.stepsFor(t.parts, t.explained[0].ends)
	if isOne(t.parts) || t.byCounters {
		f.Verdict.Summary = "Packets are lost on " + w.list(t.parts, " and on ")
	} else {
		f.Verdict.Summary = "Packets are lost on " + w.list(t.parts, " or on ") + "; probes cannot tell which"
	}
	if isOne(t.parts) && t.score >= sureScore {
		f.Verdict.Confidence = model.High
	}
	if t.deadCount() > 1 || t.guess.lossRate() >= f.Rule.Thresholds["critical_share"] {
		f.Verdict.Severity = model.Critical
		f.Verdict.ExplainsOnly = nil
	}
	return f
}

// isOne reports whether some parts are a single link or switch.
func isOne(parts []routing.Part) bool { return len(parts) == 1 && !parts[0].IsGroup() }

func (w wording) list(parts []routing.Part, separator string) string {
	var places []string
	for _, part := range parts {
		places = append(places, w.places.Map().Describe(part))
	}
	slices.Sort(places)
	return strings.Join(places, separator)
}

// stepsFor returns the advice for a place, with a path over it that has failed.
func (w wording) stepsFor(parts []routing.Part, failed ends) []string {
	steps := w.Settings.PathLoss().NextSteps
	if isOne(parts) {
		steps = w.stepsAt(parts[0])
	}
	return append(slices.Clip(steps), fmt.Sprintf("Test a path that has failed, now and after the repair: rdmawatch probe %s %s --count 1000", failed.From.Node, failed.To.Node))
}

func (w wording) stepsAt(part routing.Part) []string {
	if part.Kind == routing.Switch {
		return []string{
			"Read the log of {switch}, and check its temperature and firmware.",
			"See whether its ports count errors or discards: rdmawatch ports {switch}",
		}
	}
	ends := w.places.Map().Cable(part).Ends
	return []string{
		fmt.Sprintf("Read the counters of both ends: perfquery %d %d; perfquery %d %d", ends[0].LID, ends[0].Port, ends[1].LID, ends[1].Port),
		"If they show errors, reseat or replace the cable. If they show discards, look for congestion behind the link.",
		"To have traffic routed around it until then, disable one of its two ports.",
	}
}

func (w wording) evidenceOf(t telling) (evidence []model.Evidence) {
	add := func(node, format string, args ...any) {
		evidence = append(evidence, model.Evidence{Time: w.DB.Now(), Node: node, Source: evidenceSource, Text: fmt.Sprintf(format, args...)})
	}
	probed := t.location.parts[0]
	routes := ""
	if readAt := w.places.Map().TableReadAt(probed); !probed.IsGroup() && !readAt.IsZero() {
		routes = ", by the routes of " + readAt.Format(time.DateTime+" MST")
	}
	add("", "%d of the %d probed paths over %s lose packets, and %d of those are dead%s", len(t.explained), t.crossing, w.places.Map().Describe(probed), t.deadCount(), routes)
	for _, part := range t.parts {
		if t.byCounters && part.Kind == routing.Link {
			add("", "%s has counted %d errors and discards in %.0f minutes", w.places.Map().Describe(part), w.counters.errorsOn(part), memory.Minutes())
		} else if t.byCounters {
			add("", "most links of %s count errors or discards", w.places.Map().Describe(part))
		}
	}
	for _, path := range t.explained[:min(len(t.explained), listedPaths)] {
		if path.isDown() {
			add(path.From.Node, "%s: dead", path.ends)
		} else {
			add(path.From.Node, "%s: %d lost", path.ends, path.lostCount())
		}
	}
	return evidence
}
