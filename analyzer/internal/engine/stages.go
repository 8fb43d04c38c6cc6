package engine

import (
	"slices"
	"time"

	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/alerting"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/correlate"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/detect"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/entity"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/incident"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/ingest"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/inventory"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/jobs"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/maintenance"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/pathloss"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/proof"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/settings"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/state"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/topology"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/trend"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/verdict"
	"github.com/rdmawatch/rdmawatch/model"
	"github.com/rdmawatch/rdmawatch/model/control"
	"github.com/rdmawatch/rdmawatch/rules"
)

// stages is the line that an event goes down:
//
//	ingest ─► inventory, topology, trend, jobs ─► detect, pathloss ─► incident ◄─► correlate, verdict
//	                                                                      └─► alerting
type stages struct {
	db       *state.DB
	totals   state.Value[Totals]
	settings *settings.Settings

	batches    *ingest.Batches
	files      *ingest.SharedFiles
	allowances *ingest.Allowances
	inventory  *inventory.Stage
	topology   *topology.Stage
	trend      *trend.Stage
	jobs       *jobs.Stage
	detect     *detect.Stage
	incidents  *incident.Stage
	pathLoss   *pathloss.Stage
	correlate  *correlate.Stage
	verdict    *verdict.Stage
	alerting   *alerting.Stage

	maintenance *maintenance.Stage
	proof       *proof.Stage
	counts      *counts
}

// newStages makes them in the order in which their timers fire, when due at the same moment.
func newStages(mode state.Mode, catalogue *rules.Catalogue) *stages {
	db := state.New(mode)
	s := &stages{db: db, totals: state.NewValue[Totals](db, "totals"), settings: settings.New(db, catalogue)}
	s.settings.Set(control.Settings{Rules: catalogue.SiteFiles()})
	s.batches = ingest.NewBatches(db)
	s.files = ingest.NewSharedFiles(db)
	s.allowances = ingest.NewAllowances(db)
	s.inventory = inventory.New(db)
	s.topology = topology.New(db, s.inventory)
	s.trend = trend.New(db)
	s.jobs = jobs.New(db, s.inventory.Nodes)
	s.incidents = incident.New(db, s.inventory.Gate)
	s.detect = detect.New(detect.Inputs{
		DB: db, Settings: s.settings, Allowances: s.allowances,
		Inventory: s.inventory, Topology: s.topology, Trend: s.trend, Jobs: s.jobs, Incidents: s.incidents,
	})
	s.pathLoss = pathloss.New(pathloss.Inputs{DB: db, Settings: s.settings, Inventory: s.inventory, Topology: s.topology, Trend: s.trend, Incidents: s.incidents})
	s.correlate = correlate.New(db, s.settings, s.inventory, s.topology, s.pathLoss, s.incidents)
	s.verdict = verdict.New(verdict.Inputs{
		DB: db, Settings: s.settings, Inventory: s.inventory, Topology: s.topology, Jobs: s.jobs, Incidents: s.incidents,
		PathLoss: s.pathLoss, Correlate: s.correlate,
	})
	s.alerting = alerting.New(db, s.settings, s.incidents.Records(), outlook{s})
	s.addMaintenance()
	s.counts = newCounts(s.inventory, s.incidents.Records())

	s.inventory.Nodes.OnExpiry = func(node string) { s.nodeChanged(node, db.Now()) }
	s.inventory.Addresses.OnNew = s.correlate.AddressAppeared
	s.correlate.OnAccused = func(node string) { s.nodeChanged(node, db.Now()) }
	db.ForgetChanges()
	return s
}

// outlook tells alerting what detection and correlation have yet to do.
type outlook struct{ *stages }

func (o outlook) FirstReviewAt(key entity.Key) time.Time {
	at := o.correlate.FirstReviewAt(key)
	record := o.incidents.Records().Peek(key)
	if rule := o.settings.PathLoss(); rule != nil && slices.Contains(rule.Explains, record.Rule) {
		return state.Latest(at, o.pathLoss.ExplainsBy(record.BeganAt()))
	}
	return at
}

func (o outlook) CauseMayAppear(record *incident.Record, before time.Time) bool {
	return o.correlate.RunsSoon() || o.detect.States.OpensSoon(record.Owner(), record.Rule, before) ||
		o.detect.States.OpensSoon(entity.NodeNamed(record.Subject.Peer.Name), record.Rule, before)
}

// applyEvent hands one of an agent's events to the stages that take its kind.
func (s *stages) applyEvent(node, epoch string, event model.Event) {
	at := event.Time
	switch {
	case event.Log != nil:
		if messages := s.files.Uncounted(node, event.Log); messages > 0 {
			s.detect.Lines.Apply(detect.Line{Log: event.Log, Reader: node, FromFile: s.db.IsSnapshot(), At: at, Messages: messages})
		}
	case event.Job != nil:
		s.inventory.Nodes.NoteJob(node, *event.Job, at)
	case event.Loss != nil && event.Loss.Job != "":
		s.inventory.Nodes.NoteUnread(node, *event.Loss, at)
	case event.Loss != nil:
		s.applyLoss(entity.NodeNamed(node), *event.Loss, at)
	case event.Fabric != nil:
		s.applySweep(node, event.Fabric, at)
	case !s.inventory.Speaks(node, epoch, event):
	case event.Host != nil:
		s.applyHost(node, epoch, event.Host, at)
	case event.Counters != nil:
		s.applyCounters(node, event.Counters, at)
	case event.Latency != nil:
		s.detect.Measurements.Latency(node, event.Latency, at)
		s.detect.Links.Latency(node, event.Latency, at)
		s.pathLoss.AddLatency(node, event.Latency, at)
	case event.Phy != nil:
		s.detect.Links.Reading(node, event.Phy, at)
	case event.Registration != nil:
		s.detect.Measurements.Registration(node, event.Registration, at)
	case event.Paths != nil:
		s.applyPaths(node, event.Paths, at)
	case event.Source != nil:
		s.inventory.Nodes.ApplySource(node, *event.Source)
		s.nodeChanged(node, at)
	case event.Agent != nil:
		s.detect.States.DropUnopened(node)
		s.trend.Links.ExcuseDrops(entity.NodeNamed(node), at)
		s.inventory.ApplyAgent(node, epoch, event.Agent)
		s.nodeChanged(node, at)
	}
}

func (s *stages) applyLoss(owner entity.Entity, loss model.Loss, at time.Time) {
	s.totals.Update(func(t *Totals) { t.Lost += max(loss.Count, 1) })
	s.detect.Measurements.Loss(owner, loss, at)
}

func (s *stages) applyHost(node, epoch string, host *model.Host, at time.Time) {
	s.applyCordon(node, host)
	before := s.inventory.Hardware.Of(node).Ports
	dropped := s.inventory.ApplyHost(node, epoch, host, s.settings.RoleOverrides(node), at)
	if s.maintenance.Periods.On(node) != nil {
		s.inventory.Hardware.KeepBaselines(node, before)
	}
	s.resolveDemoted(node, before)
	for _, owner := range s.topology.Release(node) {
		s.detect.States.Evaluate(owner, at)
	}
	s.nodeChanged(node, at)
	for _, port := range dropped {
		s.detect.Measurements.Dropped(node, port, at)
		s.jobs.Drops.Add(node, jobs.Drop{Port: port, At: at})
	}
	s.excuseDropsOfBoot(node, at)
}

func (s *stages) applyCounters(node string, counters *model.Counters, at time.Time) {
	s.detect.Measurements.Counters(node, counters, at)
	if !counters.ShowsDrop() {
		return
	}
	if port, found := s.inventory.Hardware.Of(node).Ports.At(counters.Device, counters.Port); found {
		s.jobs.Drops.Add(node, jobs.Drop{Port: port.ID, At: at})
	}
	s.excuseDropsOfBoot(node, at)
}

// excuseDropsOfBoot keeps what links do while their node starts from counting as wear.
func (s *stages) excuseDropsOfBoot(name string, at time.Time) {
	const bootTime = 10 * time.Minute
	if node, _ := s.inventory.Nodes.Get(name); at.Sub(node.BootedAt) < bootTime {
		s.trend.Links.ExcuseDrops(entity.NodeNamed(name), at)
	}
}

// resolveDemoted ends the incidents of ports that have lost their role. A fault that lasts opens again, with the severity of the new role.
func (s *stages) resolveDemoted(node string, before inventory.Ports) {
	demoted := s.inventory.Hardware.Of(node).Ports.DemotedSince(before)
	if len(demoted) == 0 {
		return
	}
	for _, key := range s.incidents.On(entity.NodeNamed(node)) {
		if record := s.incidents.Get(key); record.IsOpen() && slices.Contains(demoted, record.Subject.Via) {
			s.detect.Drop(key)
			s.incidents.Resolve(key, s.db.Now())
		}
	}
}

func (s *stages) applyPaths(node string, paths *model.Paths, at time.Time) {
	if troubled := s.inventory.Paths.Apply(node, paths, len(s.inventory.Hardware.Of(node).Ports)); !troubled {
		return
	}
	s.nodeChanged(node, at)
	s.pathLoss.ReviewSoon()
	// Whether this node reaches others is part of the verdict of those that cannot reach it.
	for _, other := range s.inventory.Paths.CannotReach(node) {
		s.detect.States.Evaluate(entity.NodeNamed(other), s.db.Now())
	}
}

func (s *stages) applySweep(sweeper string, fabric *model.Fabric, at time.Time) {
	news := s.topology.Apply(sweeper, fabric, at)
	if news.Rerouted || len(news.Errors) > 0 {
		s.pathLoss.ReviewSoon()
	}
	s.detect.Measurements.Swept(sweeper, news, fabric.Interval, at)
	for _, owner := range news.Owners {
		s.detect.States.Evaluate(owner, at)
	}
}

// nodeChanged judges a node again after the inventory has learned something about it.
func (s *stages) nodeChanged(name string, at time.Time) {
	if node, _ := s.inventory.Nodes.Get(name); node.Presence.Silent {
		s.inventory.Nodes.RaiseAccusers(name, s.correlate.Accusers(name))
	}
	if former := s.inventory.FormerName(name); former != "" {
		s.forget(entity.NodeNamed(former))
	}
	owner := entity.NodeNamed(name)
	s.detect.States.Evaluate(owner, at)
	s.incidents.Resume(owner)
	if s.inventory.Fleet.TakeChanged() {
		s.detect.States.ReevaluateAll()
	}
}

// forget drops a node or switch from every stage. Its incidents resolve, and stay in the history.
func (s *stages) forget(owner entity.Entity) {
	s.topology.Forget(owner)
	s.trend.Forget(owner)
	s.detect.Forget(owner)
	if owner.Kind == entity.Node {
		s.batches.Forget(owner.Name)
		s.allowances.Forget(owner.Name)
		s.inventory.Forget(owner.Name, s.db.Now())
	}
	for _, key := range s.incidents.On(owner) {
		s.resolveMembers(key)
		s.incidents.Resolve(key, s.db.Now())
	}
	if s.inventory.Fleet.TakeChanged() {
		s.detect.States.ReevaluateAll()
	}
}

// resolveMembers comes before a group is resolved, since its members would otherwise reopen it.
func (s *stages) resolveMembers(key entity.Key) {
	if !s.incidents.Get(key).Subject.IsGroup() {
		return
	}
	for _, symptom := range s.correlate.Symptoms(key) {
		if !s.incidents.Get(symptom).Held {
			s.detect.Drop(symptom)
			s.incidents.Resolve(symptom, s.db.Now())
		}
	}
}
