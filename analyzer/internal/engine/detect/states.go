package detect

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/entity"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/finding"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/inventory"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/state"
	"github.com/rdmawatch/rdmawatch/model"
	"github.com/rdmawatch/rdmawatch/rules"
)

// agentLead is how long before its agent's silence or return shows it a node may have failed.
const agentLead = 15 * time.Minute

// States follows the conditions that last: those on ports, hosts, agents and probed paths.
type States struct {
	Inputs
	judge       *judge
	subjects    *Subjects
	clues       *Clues
	acceptances *Acceptances
	conditions  *state.Table[entity.Key, ActiveCondition]
	byOwner     state.Index[entity.Entity, entity.Key]
	// holders lists the conditions that hold an incident of the whole fabric open.
	holders  state.Index[entity.Key, entity.Key]
	progress state.Value[reevaluation]
	memo     stateMemo
	// vars is room for all that is known of a subject, of which a case keeps little.
	vars finding.Vars
}

// reevaluation is how far judging all nodes again has come.
type reevaluation struct {
	// At is set while it is under way, and Done is the last node that has been judged.
	At   time.Time `json:"at,omitzero"`
	Done string    `json:"done,omitempty"`
	// Again is set if it must start anew when it has finished.
	Again bool `json:"again,omitempty"`
}

func (r *reevaluation) MoveTimes(move state.Mover) { move.Times(&r.At) }

func newStates(in Inputs, judge *judge, subjects *Subjects, clues *Clues, acceptances *Acceptances) *States {
	s := &States{Inputs: in, judge: judge, subjects: subjects, clues: clues, acceptances: acceptances, memo: stateMemo{}, vars: finding.Vars{}}
	s.conditions = state.NewTableBeside[entity.Key, ActiveCondition](in.DB, "condition", in.Incidents.Records())
	s.conditions.SetTimer(state.Timer[entity.Key, ActiveCondition]{Due: (*ActiveCondition).dueAt, Fire: s.endHold})
	s.byOwner = state.NewIndex(s.conditions, func(c *ActiveCondition) (entity.Entity, bool) { return c.owner(), true })
	s.holders = state.NewIndex(s.conditions, func(c *ActiveCondition) (entity.Key, bool) {
		if !c.isShared() || !c.Opened {
			return "", false
		}
		return c.incidentKey(), true
	})
	s.progress = state.NewValue[reevaluation](in.DB, "reevaluation")
	s.progress.SetTimer(func(r *reevaluation) time.Time { return r.At }, s.reevaluateNext)
	in.Topology.OnChange = func(owner entity.Entity) { s.Evaluate(owner, s.DB.Now()) }
	return s
}

// Evaluate judges a node or switch as it stands.
func (s *States) Evaluate(owner entity.Entity, at time.Time) {
	v := &survey{States: s, owner: owner, at: at}
	portsAreCurrent := true
	if node, found := s.Inventory.Nodes.Get(owner.Name); found && owner.Kind == entity.Node {
		v.node = node
		env := s.judge.envOf(owner)
		defer s.judge.release(env)
		v.agent(env)
		hardware := s.Inventory.Hardware.Of(node.Name)
		portsAreCurrent = !node.Stale
		if portsAreCurrent && hardware.Read {
			v.host(env, hardware)
			v.ports(env, hardware.Ports)
			v.deadPaths(env)
		}
	}
	if unwatched := s.Topology.Unwatched(owner); len(unwatched.Ports) > 0 {
		env := s.judge.blankEnv()
		defer s.judge.release(env)
		if unwatched.FromFiles {
			env.Host = hostFacts(inventory.Hardware{FromFiles: true, Ports: unwatched.Ports}, model.Expectation{})
		}
		v.ports(env, unwatched.Ports)
	}
	v.cabling()
	for _, key := range s.byOwner.Sorted(owner) {
		condition, _ := s.conditions.Get(key)
		if _, still := v.found[key]; !still && (portsAreCurrent || condition.isOfAgent()) {
			s.end(key, &condition, at)
		} else if condition.Paused && !s.Inventory.Gate(owner).Closed {
			s.conditions.Update(key, func(c *ActiveCondition) { c.Paused = false })
		}
	}
	for _, key := range slices.Sorted(maps.Keys(v.found)) {
		s.keep(key, v.found[key])
	}
}

// keep records that a condition is true.
func (s *States) keep(key entity.Key, now ActiveCondition) {
	before, wasTrue := s.conditions.Get(key)
	now.OpenAt = s.DB.Now().Add(now.Hold)
	switch {
	case !wasTrue:
		// A fault that comes back before it has stayed clear was never over.
		if known := s.Incidents.Get(now.incidentKey()); known.IsOpen() && known.Trust > finding.Untrusted {
			now.OpenAt = s.DB.Now()
		}
	case now.saysTheSameAs(&before) && now.Wording == before.Wording:
		return
	default:
		// A more urgent condition may have become true in the meantime.
		now.OpenAt = state.Earliest(before.OpenAt, now.OpenAt)
		now.Since = before.Since
		now.Hold = before.Hold
		now.Opened = before.Opened
	}
	switch {
	case now.Opened:
		s.reword(key, &before, now)
	case s.DB.IsSnapshot():
		s.open(key, now)
	default:
		s.conditions.Put(key, now)
		if s.DB.IsDue(now.OpenAt) {
			s.endHold(key)
		}
	}
}

// endHold opens the incident, unless the node's own news may be missing.
func (s *States) endHold(key entity.Key) {
	condition, _ := s.conditions.Get(key)
	var gate inventory.Gate
	if !condition.isOfAgent() {
		gate = s.Inventory.Gate(condition.owner())
	}
	switch {
	case s.Settings.Rule(condition.Rule) == nil:
		s.conditions.Delete(key)
	case gate.Closed:
		s.conditions.Update(key, func(c *ActiveCondition) { c.Paused = true })
	case gate.OpensAt.After(s.DB.Now()):
		s.conditions.Update(key, func(c *ActiveCondition) { c.OpenAt = gate.OpensAt })
	default:
		s.open(key, condition)
	}
}

func (s *States) open(key entity.Key, condition ActiveCondition) {
	f := s.handOver(key, condition)
	f.Count = 1
	f.Evidence = slices.Concat(s.clues.takeEvidence(condition.incidentKey()), f.Evidence)
	s.Incidents.Raise(condition.incidentKey(), f)
}

func (s *States) reword(key entity.Key, before *ActiveCondition, now ActiveCondition) {
	f := s.handOver(key, now)
	f.At = cmp.Or(f.Evidence[0].Time, f.At)
	if now.saysTheSameAs(before) {
		f.Evidence = nil
	}
	s.Incidents.Raise(now.incidentKey(), f)
}

// handOver marks a condition as opened, and returns its case as a finding.
func (s *States) handOver(key entity.Key, condition ActiveCondition) *finding.Finding {
	held := condition.Case
	subject := condition.Subject
	f := &finding.Finding{
		Rule: s.Settings.Rule(condition.Rule), Subject: subject, Verdict: held.Verdict, Cause: condition.Cause,
		Basis: finding.State, OfAgent: condition.isOfAgent(), Trust: condition.Trust, Evidence: held.Evidence,
		At: condition.Since, Span: finding.SpanAt(condition.Since, 0), Jobs: s.judge.jobsOn(subject.Entity.Owner()),
		Details: func() finding.Details { return finding.Details{Vars: held.Vars, Hardware: s.readingOf(subject)} },
	}
	if f.OfAgent {
		f.Lead = agentLead
	}
	condition.Opened = true
	condition.Paused = false
	condition.Case = nil
	s.conditions.Put(key, condition)
	return f
}

func (s *States) readingOf(subject entity.Subject) *model.Port {
	owner := subject.Entity.Owner()
	if port, found := s.Topology.Port(owner, subject.Via); found {
		return new(s.Topology.Reading(owner, &port))
	}
	return nil
}

// portSource returns where a port's readings come from.
func (s *States) portSource(owner entity.Entity, port *inventory.Port) (string, finding.Trust) {
	if unwatched := s.Topology.Unwatched(owner); !unwatched.Has(port.ID) || unwatched.FromFiles {
		return sysfsSource, finding.Firsthand
	}
	cable, _ := s.Topology.CableAt(owner, port)
	return readBy(cable.SweptBy, sweepSource), finding.Secondhand
}

// end records that a condition is no longer true.
func (s *States) end(key entity.Key, condition *ActiveCondition, at time.Time) {
	if rule := s.Settings.Rule(condition.Rule); rule != nil {
		// Both ends of a fault can arrive at once from a spool, with no time to hold it in between.
		isLate := s.DB.Now().Sub(at) > time.Second
		if !condition.Opened && !condition.isOfAgent() && isLate && at.Sub(condition.Since) >= condition.Hold {
			s.open(key, *condition)
			condition.Opened = true
		}
		s.conditions.Delete(key)
		if condition.Opened && s.holders.Count(condition.incidentKey()) == 0 {
			s.Incidents.EndState(condition.incidentKey(), rule, s.evidenceOfEnd(condition, at))
		}
	} else {
		// The site's rules did not load after a restart, and nothing else would end the incident.
		s.Incidents.Resolve(condition.incidentKey(), s.DB.Now())
		s.conditions.Delete(key)
	}
}

func (s *States) evidenceOfEnd(condition *ActiveCondition, at time.Time) model.Evidence {
	owner := condition.owner()
	evidence := model.Evidence{Time: at, Node: owner.Name, Source: agentSource, Text: "cleared"}
	port, found := s.Topology.Port(owner, condition.Subject.Via)
	switch {
	case condition.On == rules.OnPath:
		evidence.Source = ProbeSource
		evidence.Text = "cleared: probes no longer find the path dead"
	case condition.On == rules.OnCabling:
		evidence.Source = topologySource
	case found && !port.Missing:
		evidence.Source, _ = s.portSource(owner, &port)
		evidence.Text = state.Tidy("cleared: " + port.Reading().Describe())
	}
	return evidence
}

// DropUnopened is for an agent's start or stop: what a port did while its node shut down or started is no fault.
func (s *States) DropUnopened(node string) {
	for _, key := range s.byOwner.Sorted(entity.NodeNamed(node)) {
		if condition, _ := s.conditions.Get(key); !condition.Opened && !condition.isOfAgent() {
			s.conditions.Delete(key)
		}
	}
}

// endShared ends what a node or switch adds to incidents that are not its own: those of the whole fabric, and dead paths to it.
func (s *States) endShared(owner entity.Entity) {
	for _, other := range s.Inventory.Paths.CannotReach(owner.NodeName()) {
		for _, key := range s.byOwner.Sorted(entity.NodeNamed(other)) {
			if condition, _ := s.conditions.Get(key); condition.On == rules.OnPath && condition.Subject.Peer.Name == owner.Name {
				s.end(key, &condition, s.DB.Now())
			}
		}
	}
	for _, key := range s.byOwner.Sorted(owner) {
		if condition, _ := s.conditions.Get(key); condition.isShared() {
			s.end(key, &condition, s.DB.Now())
		}
	}
}

// Acceptable returns the state that holds an incident open, if an operator can accept it.
func (s *States) Acceptable(key entity.Key) (observed string, ok bool) {
	condition, _ := s.conditions.Get(key)
	return condition.State, condition.Opened && !condition.isOfAgent()
}

// OpensSoon reports whether a fault on a node that would explain a signature ends its hold before a time.
func (s *States) OpensSoon(owner entity.Entity, signature string, before time.Time) bool {
	for key := range s.byOwner.Each(owner) {
		condition, _ := s.conditions.Get(key)
		due := condition.dueAt()
		if rule := s.Settings.Rule(condition.Rule); rule != nil && !due.IsZero() && due.Before(before) && slices.Contains(rule.Explains, signature) {
			return true
		}
	}
	return false
}

// ReevaluateAll has every node judged again, between other work.
func (s *States) ReevaluateAll() {
	s.Inventory.Fleet.TakeChanged() // this covers whatever has changed there
	s.progress.Update(func(r *reevaluation) {
		r.Again = r.Done != ""
		r.At = s.DB.Now()
	})
}

func (s *States) reevaluateNext() {
	progress := s.progress.Get()
	names := s.Inventory.Nodes.Names()
	next, found := slices.BinarySearch(names, progress.Done)
	if found {
		next++
	}
	switch {
	case next < len(names):
		s.Evaluate(entity.NodeNamed(names[next]), s.DB.Now())
		progress.Done = names[next]
		progress.At = s.DB.Now()
	case progress.Again:
		progress = reevaluation{At: s.DB.Now()}
	default:
		progress = reevaluation{}
	}
	s.progress.Update(func(r *reevaluation) { *r = progress })
}

// Import adds a condition from a store of an earlier format.
func (s *States) Import(key entity.Key, condition ActiveCondition) { s.conditions.Put(key, condition) }
