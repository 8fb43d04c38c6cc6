package detect

import (
	"slices"
	"time"

	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/entity"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/finding"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/settings"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/state"
	"github.com/rdmawatch/rdmawatch/model"
	"github.com/rdmawatch/rdmawatch/rules"
	"github.com/rdmawatch/rdmawatch/rules/facts"
)

const (
	maxClues        = 64
	maxClueEvidence = 10
	maxRuns         = 200_000
	maxRunContexts  = 240
	runMemory       = 24 * time.Hour
)

// ClueRecord holds lines that prove nothing alone, for a rule's conditions to weigh.
type ClueRecord struct {
	Rule    string         `json:"rule"`
	Subject entity.Subject `json:"subject"`
	Seen    clueList       `json:"seen"`
	Trust   finding.Trust  `json:"trust,omitempty"`
	// Evidence and Uncounted wait for an incident to open.
	Evidence  []model.Evidence `json:"evidence,omitempty"`
	Uncounted int              `json:"uncounted,omitempty"`
	// Output, Origin and Jobs are those of the last clue.
	Output entity.Entity `json:"output,omitzero"`
	Origin entity.Entity `json:"origin,omitzero"`
	Jobs   []string      `json:"jobs,omitempty"`
	// CheckAt is when a condition's hold ends.
	CheckAt  time.Time `json:"check_at,omitzero"`
	ForgetAt time.Time `json:"forget_at,omitzero"`
}

// MoveTimes implements state.Record.
func (r *ClueRecord) MoveTimes(move state.Mover) {
	move.Times(&r.CheckAt, &r.ForgetAt)
	r.Evidence = move.Evidence(r.Evidence)
	for i := range r.Seen {
		r.Seen[i].Span.MoveTimes(move)
	}
}

// Run remembers the context lines of one file or source.
type Run struct {
	Seen     []string  `json:"seen"`
	ForgetAt time.Time `json:"forget_at"`
}

// MoveTimes implements state.Record.
func (r *Run) MoveTimes(move state.Mover) { move.Times(&r.ForgetAt) }

func contextName(rule, pattern string) string { return rule + " " + pattern }

// Clues weighs the lines of the roles clue and context.
type Clues struct {
	Inputs
	judge   *judge
	table   *state.Table[entity.Key, ClueRecord]
	byOwner state.Index[entity.Entity, entity.Key]
	byJob   state.Index[ruleInJob, entity.Key]
	runs    *state.Table[string, Run]
}

func newClues(in Inputs, judge *judge) *Clues {
	c := &Clues{Inputs: in, judge: judge, table: state.NewTableBeside[entity.Key, ClueRecord](in.DB, "clues", in.Incidents.Records())}
	c.table.SetTimer(state.Timer[entity.Key, ClueRecord]{
		Due:      func(r *ClueRecord) time.Time { return state.Earliest(r.CheckAt, r.ForgetAt) },
		Priority: func(r *ClueRecord) state.Priority { return r.Trust.Priority() },
		Fire:     c.fire,
	})
	c.byOwner = state.NewIndex(c.table, func(r *ClueRecord) (entity.Entity, bool) { return r.Subject.Entity.Owner(), true })
	c.byJob = state.NewIndex(c.table, func(r *ClueRecord) (ruleInJob, bool) { return c.ruleInJobOf(r), true })
	c.runs = state.NewTable[string, Run](in.DB, "run")
	c.runs.ExpireAt(func(r *Run) time.Time { return r.ForgetAt })
	return c
}

func (c *Clues) addContext(output entity.Entity, rule *rules.Rule, pattern *rules.Pattern) {
	if c.runs.Len() >= maxRuns && !c.runs.Has(output.Name) {
		return
	}
	c.runs.Upsert(output.Name, func(r *Run) {
		r.Seen = state.Union(r.Seen, maxRunContexts, contextName(rule.ID, pattern.Name))
		r.ForgetAt = c.DB.Now().Add(runMemory)
	})
}

func (c *Clues) add(key entity.Key, pattern *rules.Pattern, output entity.Entity, f *finding.Finding) {
	// A user's lines are never weighed together with trusted ones.
	record, _ := c.table.Get(key)
	switch {
	case f.Trust == finding.Untrusted && record.Trust > finding.Untrusted:
		return
	case f.Trust > finding.Untrusted && record.Trust == finding.Untrusted:
		record = ClueRecord{}
	}
	if record.Rule == "" || f.Subject.Device != "" {
		record.Subject = f.Subject
	}
	record.Rule = f.Rule.ID
	record.Trust = max(record.Trust, f.Trust)
	record.Output = output
	record.Origin = f.Origin
	record.Jobs = f.Jobs
	record.ForgetAt = state.Latest(record.ForgetAt, f.At.Add(f.Rule.QuietPeriod))
	record.Evidence = append(slices.Clip(record.Evidence[max(0, len(record.Evidence)-maxClueEvidence+1):]), f.Evidence...)
	for range min(f.Count, maxClues) {
		record.Seen = append(record.Seen[max(0, len(record.Seen)-maxClues+1):], Clue{pattern.Name, f.Span, f.Evidence[0].Fields})
	}
	// A rule's first clue is the fault itself. The others only qualify it.
	first := slices.IndexFunc(f.Rule.Patterns, func(p rules.Pattern) bool { return p.Role == model.RoleClue })
	if f.Rule.Patterns[first].Name == pattern.Name {
		record.Uncounted += f.Count
	}
	c.table.Put(key, record)
	c.weigh(key, false)
	if known := c.Incidents.Get(key); known.IsOpen() {
		c.Incidents.AddEvidence(key, c.takeEvidence(key)...)
	}
}

// clear drops a subject's clues, unless they are more trusted than the line which says that its fault is over.
func (c *Clues) clear(key entity.Key, trust finding.Trust) {
	if record, _ := c.table.Get(key); record.Trust <= trust {
		c.table.Delete(key)
	}
}

// takeEvidence returns the lines that wait for an incident to open.
func (c *Clues) takeEvidence(key entity.Key) []model.Evidence {
	record, _ := c.table.Get(key)
	if len(record.Evidence) > 0 {
		c.table.Update(key, func(r *ClueRecord) { r.Evidence = nil })
	}
	return record.Evidence
}

func (c *Clues) fire(key entity.Key) {
	if record, _ := c.table.Get(key); c.DB.IsDue(record.CheckAt) {
		c.endHold(key)
	} else {
		c.table.Delete(key)
	}
}

func (c *Clues) endHold(key entity.Key) {
	c.table.Update(key, func(r *ClueRecord) { r.CheckAt = time.Time{} })
	c.weigh(key, true)
}

// EndHolds is for the end of a snapshot, when no later line can come.
func (c *Clues) EndHolds() {
	for _, key := range c.table.Keys() {
		if record, _ := c.table.Get(key); !record.CheckAt.IsZero() {
			c.endHold(key)
		}
	}
}

// weigh tries a rule's conditions on its clues. One with a hold is tried
// again when that has passed, since a later line may still overturn it.
func (c *Clues) weigh(key entity.Key, held bool) {
	record, _ := c.table.Get(key)
	triggers := c.Settings.Triggers(rules.OnLog)
	i := slices.IndexFunc(triggers, func(t settings.Trigger) bool { return t.Rule.ID == record.Rule })
	if i < 0 {
		return
	}
	env := c.judge.envFor(record.Subject)
	defer c.judge.release(env)
	record.Seen.answer(env)
	env.InRun = func(pattern string) bool {
		run, _ := c.runs.Get(record.Output.Name)
		return slices.Contains(run.Seen, contextName(record.Rule, pattern))
	}
	env.OddOne = func(pattern string) bool { return c.isOddOne(&record, pattern) }
	found, holds := c.judge.firstTrue(triggers[i], env)
	known := c.Incidents.Get(key)
	switch {
	case !holds, known.IsOpen() && record.Uncounted == 0:
	case found.condition.Hold > 0 && !held && !known.IsOpen():
		c.table.Update(key, func(r *ClueRecord) { r.CheckAt = state.Earliest(r.CheckAt, c.DB.Now().Add(found.condition.Hold)) })
	default:
		c.raise(key, &record, found, env)
	}
}

func (c *Clues) raise(key entity.Key, record *ClueRecord, found match, env *facts.Env) {
	last := record.Seen[len(record.Seen)-1]
	f := &finding.Finding{
		Rule: found.rule, Subject: record.Subject, Verdict: found.verdict, Trust: record.Trust, Evidence: record.Evidence,
		Count: max(record.Uncounted, 1), At: last.Span.EndTime(), Span: record.Seen.lastBurst(), Lead: found.rule.DetectionDelay,
		Jobs: record.Jobs, Origin: record.Origin,
		Details: func() finding.Details { return c.judge.details(record.Subject, env, last.Fields) },
	}
	if n := len(f.Evidence); n > 0 {
		f.FirstAt = f.Evidence[0].Time
		f.At = f.Evidence[n-1].Time
	}
	c.table.Update(key, func(r *ClueRecord) {
		r.Evidence = nil
		r.Uncounted = 0
	})
	c.judge.raise(key, f)
}

// Import adds clues from a store of an earlier format.
func (c *Clues) Import(key entity.Key, record ClueRecord) { c.table.Put(key, record) }
