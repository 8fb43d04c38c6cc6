// Package pathloss names the link or switch that loses packets. It lays the probes that fail and those that work over
// the routes, and takes the part that explains them best. docs/path-loss.md describes the method.
package pathloss

import (
	"slices"
	"time"

	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/entity"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/incident"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/inventory"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/routing"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/settings"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/state"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/topology"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/trend"
	"github.com/rdmawatch/rdmawatch/model"
)

const (
	// Reviews are further apart in a large fleet, where they cost more: 10 s among 240,000 paths.
	minReviewInterval  = 2 * time.Second
	reviewDelayPerPath = 40 * time.Microsecond
	// Without news, a review only notices that losses have ended.
	idleReviewInterval = 30 * time.Second
)

// Inputs is what the stage reads and writes.
type Inputs struct {
	DB        *state.DB
	Settings  *settings.Settings
	Inventory *inventory.Stage
	Topology  *topology.Stage
	Trend     *trend.Stage
	Incidents *incident.Stage
}

// schedule is when the stage next has work.
type schedule struct {
	ReviewAt   time.Time `json:"review_at,omitzero"`
	ReviewedAt time.Time `json:"reviewed_at,omitzero"`
	// Found holds the parts that the last review found.
	Found []routing.Name `json:"found,omitempty"`
	// InDoubt is set if it also found a likely one that no incident names yet.
	InDoubt bool `json:"in_doubt,omitempty"`
}

func (s *schedule) MoveTimes(move state.Mover) { move.Times(&s.ReviewAt, &s.ReviewedAt) }

// Stage is the stage. Until some switch is known, it does nothing.
type Stage struct {
	Inputs
	places   places
	counters counters
	wording  wording

	reports  *state.Table[string, pathReports]
	faults   *state.Table[entity.Key, fault]
	schedule state.Value[schedule]
	// tests holds those since TakeTests.
	tests []Test
}

// New adds its tables to a DB.
func New(in Inputs) *Stage {
	s := &Stage{
		Inputs:   in,
		places:   places{in.Topology},
		reports:  state.NewTable[string, pathReports](in.DB, "path-reports"),
		faults:   state.NewTable[entity.Key, fault](in.DB, "path-fault"),
		schedule: state.NewValue[schedule](in.DB, "path-review"),
	}
	s.counters = counters{in.DB, in.Trend, s.places}
	s.wording = wording{in, s.places, s.counters}
	s.reports.ExpireAt(func(p *pathReports) time.Time { return p.ForgetAt })
	s.faults.ExpireAt(func(f *fault) time.Time { return f.ForgetAt })
	s.schedule.SetTimer(func(due *schedule) time.Time { return due.ReviewAt }, s.review)
	return s
}

// Map returns the fabric as it is now.
func (s *Stage) Map() *routing.Map { return s.places.Map() }

func (s *Stage) isAway(name string) bool {
	node, _ := s.Inventory.Nodes.Get(name)
	return node.IsAway()
}

// AddLatency takes a node's report of slow probes.
func (s *Stage) AddLatency(node string, latency *model.Latency, at time.Time) {
	if lost := lossesIn(latency); lost > 0 {
		s.addReport(node, latency.Route, report{At: at, Lost: lost})
	}
}

// AddTest takes the result of a test on demand, such as the one that a job's error gets.
func (s *Stage) AddTest(result model.ProbeResult) {
	if result.Op != model.OpWrite {
		return
	}
	news := report{At: s.DB.Now(), Tested: result.Samples, Failed: result.Failure != ""}
	// The losses of any other test come as the agent's report.
	if result.Aimed {
		news.Lost = lossesIn(&result.Latency)
	}
	s.addReport(result.Node, result.Route, news)
}

func (s *Stage) addReport(node string, route model.Route, news report) {
	isOld := s.DB.Now().Sub(news.At) > memory
	if !isOld && s.Topology.Routes.HasSwitches() && inventory.IsUsableRoute(route) && s.reports.Len() < maxPaths {
		s.keep(endsOf(node, route), news)
		s.ReviewSoon()
	}
}

func (s *Stage) keep(path ends, news report) {
	s.reports.Upsert(path.String(), func(p *pathReports) {
		p.Ends = path
		p.add(news)
	})
}

// ReviewSoon is for a path that has died or come back, and for new routes.
func (s *Stage) ReviewSoon() {
	if s.Topology.Routes.HasSwitches() {
		s.reviewAfter(max(minReviewInterval, time.Duration(s.Inventory.Paths.ProbedCount())*reviewDelayPerPath))
	}
}

// reviewAfter has the next review follow the last by an interval, unless one is due earlier.
func (s *Stage) reviewAfter(interval time.Duration) {
	due := s.schedule.Get()
	at := state.Latest(s.DB.Now().Add(time.Second), due.ReviewedAt.Add(interval)).Truncate(time.Second)
	if due.ReviewAt.IsZero() || at.Before(due.ReviewAt) {
		s.schedule.Update(func(due *schedule) { due.ReviewAt = at })
	}
}

// TakeTests returns the tests that have been aimed at suspects since it was last called.
func (s *Stage) TakeTests() []Test {
	tests := s.tests
	s.tests = nil
	return tests
}

func (s *Stage) review() {
	s.schedule.Update(func(due *schedule) {
		due.ReviewAt = time.Time{}
		due.ReviewedAt = s.DB.Now()
	})
	var found []*location
	if s.Settings.PathLoss() != nil && s.reports.Len()+len(s.Inventory.Paths.Troubled()) > 0 {
		probes := s.newSurvey(s.DB.Now())
		var hints []*location
		found, hints = probes.locate()
		s.aim(newAimer(probes, s.DB.Now()).choose(found, hints))
	}
	hasMoved := s.markSteady(found)
	told := s.publish(found)
	likely := len(slices.DeleteFunc(found, func(l *location) bool { return l.score < keepScore }))
	s.schedule.Update(func(due *schedule) { due.InDoubt = likely > told })
	if hasMoved {
		s.ReviewSoon()
	} else if likely > 0 || s.anyFaultLasts() {
		s.reviewAfter(idleReviewInterval)
	}
}

// ExplainsBy returns when an error that began at a time may have got its cause from the next review, or the zero time.
func (s *Stage) ExplainsBy(began time.Time) time.Time {
	const patience = 25 * time.Second
	if due := s.schedule.Get(); due.InDoubt && !due.ReviewAt.IsZero() && due.ReviewAt.Sub(began) < patience {
		return due.ReviewAt.Add(2 * time.Second)
	}
	return time.Time{}
}

// markSteady marks the locations that the last review found too. While a fault's first reports come in, its place can seem to move.
func (s *Stage) markSteady(found []*location) (hasMoved bool) {
	before := s.schedule.Get().Found
	var names []routing.Name
	for _, l := range found {
		own := s.places.namesOf(l.parts)
		l.isSteady = !slices.ContainsFunc(own, func(name routing.Name) bool { return !slices.Contains(before, name) })
		if l.isClear() && l.score >= keepScore {
			names = append(names, own...)
		}
	}
	s.schedule.Update(func(due *schedule) { due.Found = names })
	return !slices.Equal(names, before)
}

func (s *Stage) aim(tests []Test) {
	s.tests = append(s.tests, tests...)
	for _, test := range tests {
		s.keep(test.ends(), report{At: s.DB.Now(), Aimed: true})
	}
}
