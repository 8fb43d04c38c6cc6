package correlate

import (
	"maps"
	"slices"
	"time"

	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/entity"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/finding"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/incident"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/state"
	"github.com/rdmawatch/rdmawatch/rules"
)

const (
	togetherName = "together"
	// minUndatedWindow is the least window of a rule for which files without times can show that faults came together.
	minUndatedWindow = time.Hour
)

// together makes one incident of the same fault on many nodes, if each began soon after another.
type together struct {
	// loose holds the faults that are in no group yet, and chains the time over which each group's members began.
	loose       *state.Table[entity.Key, looseFault]
	looseBySlot state.Index[slot, entity.Key]
	ownersIn    map[slot]map[entity.Entity]int
	chains      *state.Table[entity.Key, chain]
	chainBySlot state.Index[slot, entity.Key]
}

// slot is a stretch of time as long as a rule's window. Users' lines are never grouped with trusted evidence.
type slot struct {
	Rule    string `json:"rule"`
	Trusted bool   `json:"trusted,omitempty"`
	Number  int64  `json:"number"`
}

func (s slot) plus(step int64) slot { return slot{s.Rule, s.Trusted, s.Number + step} }

// chain is the time over which some faults began. Window is the rule's at that time.
type chain struct {
	Rule    string        `json:"rule"`
	Trusted bool          `json:"trusted,omitempty"`
	Window  time.Duration `json:"window"`
	Starts  finding.Span  `json:"starts"`
}

func (c *chain) MoveTimes(move state.Mover) { c.Starts.MoveTimes(move) }

func (c *chain) slotAt(t time.Duration) slot { return slot{c.Rule, c.Trusted, int64(t / c.Window)} }

func (c *chain) slots() (slots []slot) {
	for s := c.slotAt(c.Starts.Began); s.Number <= c.slotAt(c.Starts.Ended).Number; s = s.plus(1) {
		slots = append(slots, s)
	}
	return slots
}

// touches reports whether no more than the window lies between two chains of one kind.
func (c *chain) touches(other *chain) bool {
	return c.Rule == other.Rule && c.Trusted == other.Trusted &&
		other.Starts.Began-c.Starts.Ended <= c.Window && c.Starts.Began-other.Starts.Ended <= c.Window
}

// looseFault is a chain of one.
type looseFault struct {
	chain
	Owner entity.Entity `json:"owner"`
	key   entity.Key
}

func (f *looseFault) slot() slot { return f.slotAt(f.Starts.Began) }

func newTogether(db *state.DB, records incident.Table) *together {
	t := &together{ownersIn: map[slot]map[entity.Entity]int{}}
	t.loose = state.NewTableBeside[entity.Key, looseFault](db, "loose", records)
	t.looseBySlot = state.NewIndex(t.loose, func(f *looseFault) (slot, bool) { return f.slot(), true })
	t.loose.AddIndex(func(_ entity.Key, before, after *looseFault) {
		t.countOwner(before, -1)
		t.countOwner(after, 1)
	})
	t.chains = state.NewTable[entity.Key, chain](db, "chain")
	t.chainBySlot = state.NewMultiIndex(t.chains, (*chain).slots)
	records.OnChange(func(key entity.Key, _, after *incident.Record) {
		if after == nil {
			t.loose.Delete(key)
			t.chains.Delete(key)
		}
	})
	return t
}

func (t *together) countOwner(fault *looseFault, change int) {
	if fault == nil {
		return
	}
	at := fault.slot()
	if t.ownersIn[at] == nil {
		t.ownersIn[at] = map[entity.Entity]int{}
	}
	t.ownersIn[at][fault.Owner] += change
	if t.ownersIn[at][fault.Owner] == 0 {
		delete(t.ownersIn[at], fault.Owner)
	}
	if len(t.ownersIn[at]) == 0 {
		delete(t.ownersIn, at)
	}
}

func (*together) name() string { return togetherName }

func (t *together) review(p *pass, changed []entity.Key) {
	// Those that join a group at once never get into the table.
	arrived := map[slot][]looseFault{}
	var slots []slot
	take := func(key entity.Key) {
		fault, needsGroup := t.reconsider(p, key)
		if !needsGroup {
			return
		}
		if arrived[fault.slot()] == nil {
			slots = append(slots, fault.slot())
		}
		arrived[fault.slot()] = append(arrived[fault.slot()], fault)
	}
	for _, key := range changed {
		take(key)
	}
	for _, group := range slices.Sorted(maps.Keys(p.left)) {
		for _, key := range t.dissolveIfFew(p, group) {
			take(key)
		}
	}
	for _, at := range slots {
		if arrived[at] != nil {
			t.groupAround(p, at, arrived)
		}
	}
}

// dissolveIfFew is for a group that has lost members to a better cause, such as their switch. If too few are
// left to make a group, they only happened to fail at that time. It lets them go, and returns them.
func (t *together) dissolveIfFew(p *pass, group entity.Key) (released []entity.Key) {
	known, isGroup := t.chains.Get(group)
	rule := p.settings.Rule(known.Rule)
	taken := p.left[group]
	if !isGroup || rule == nil || rule.Together == nil || p.link(taken).Parent == "" || p.children.Count(group) >= rule.Together.Nodes {
		return nil
	}
	t.chains.Delete(group)
	for _, child := range p.children.Sorted(group) {
		if link := p.link(child); link.proposalBy(togetherName) == group {
			p.propose(togetherName, child, "")
			released = append(released, child)
		}
	}
	p.left[group] = taken // the group is filed under the cause that has taken its members
	return released
}

// reconsider leaves an incident in its group if it still belongs there, and otherwise returns it if it may join one.
func (t *together) reconsider(p *pass, key entity.Key) (fault looseFault, needsGroup bool) {
	record := p.records.Peek(key)
	if !p.canBeSymptom(record) {
		return fault, false
	}
	link := p.link(key)
	fault, eligible := looseFaultOf(p, key, record)
	eligible = eligible && p.earlierCause(togetherName, &link) == "" && !p.awaitsSource(record)
	if known, found := t.chainOf(p, link.proposalBy(togetherName), &fault); eligible && found && known.touches(&fault.chain) {
		return fault, false
	}
	p.propose(togetherName, key, "")
	t.loose.Delete(key)
	return fault, eligible
}

// chainOf returns a group's chain. One from a store of an earlier format has none, and gets that of its members.
func (t *together) chainOf(p *pass, group entity.Key, member *looseFault) (chain, bool) {
	if known, found := t.chains.Get(group); found || !p.records.Has(group) || member.Window == 0 {
		return known, found
	}
	imported := member.chain
	for child := range p.children.Each(group) {
		span := p.record(child).Span
		imported.Starts = imported.Starts.Join(finding.Span{Clock: span.Clock, Began: span.Began, Ended: span.Began})
	}
	t.chains.Put(group, imported)
	return imported, true
}

func looseFaultOf(p *pass, key entity.Key, record *incident.Record) (fault looseFault, eligible bool) {
	rule := p.settings.Rule(record.Rule).Together
	if rule == nil || p.settings.Rule(rule.Signature) == nil || record.Subject.Entity.Place() == "" || record.WorkID != "" {
		return fault, false
	}
	fault = looseFault{key: key, Owner: record.Owner()}
	fault.chain = chain{Rule: record.Rule, Trusted: record.Trust > finding.Untrusted, Window: max(rule.Within, time.Second)}
	if record.Span.Clock != finding.Wall {
		return fault, rule.Within >= minUndatedWindow
	}
	fault.Starts = finding.Span{Clock: finding.Wall, Began: record.Span.Began, Ended: record.Span.Began}
	return fault, true
}

// groupAround groups the loose faults of a slot and of those that follow each other on either side of it.
func (t *together) groupAround(p *pass, start slot, arrived map[slot][]looseFault) {
	hasFaults := func(at slot) bool { return arrived[at] != nil || t.ownersIn[at] != nil }
	for hasFaults(start.plus(-1)) {
		start = start.plus(-1)
	}
	rule := p.settings.Rule(start.Rule).Together
	var faults []looseFault
	owners := map[entity.Entity]bool{}
	nearGroup := t.chainBySlot.Count(start.plus(-1)) > 0
	end := start
	for ; hasFaults(end); end = end.plus(1) {
		nearGroup = nearGroup || t.chainBySlot.Count(end)+t.chainBySlot.Count(end.plus(1)) > 0
		for owner := range t.ownersIn[end] {
			owners[owner] = true
		}
		for _, fault := range arrived[end] {
			owners[fault.Owner] = true
		}
		faults = append(faults, arrived[end]...)
		delete(arrived, end)
	}
	if nearGroup || len(owners) >= rule.Nodes {
		faults = t.groupRuns(p, rule, slices.Concat(faults, t.looseIn(start, end)))
	}
	for _, fault := range faults {
		if !t.loose.Has(fault.key) {
			t.loose.Put(fault.key, fault)
		}
		if rule.Wait > 0 {
			p.putOffWhileNew(fault.key, rule.Wait)
		}
	}
}

// nodesNeeded returns how many nodes make a run a group. In a large cluster, a few may fail together by chance.
func nodesNeeded(p *pass, rule *rules.Together, run []looseFault) int {
	if rule.GrowsFrom <= 0 {
		return rule.Nodes
	}
	first := switchOf(p.records.Peek(run[0].key))
	if first != "" && !slices.ContainsFunc(run, func(fault looseFault) bool { return switchOf(p.records.Peek(fault.key)) != first }) {
		return rule.Nodes
	}
	needed := rule.Nodes
	for size := p.inventory.Nodes.Records().Len() / 2; size >= rule.GrowsFrom; size /= 2 {
		needed++
	}
	return needed
}

func (t *together) looseIn(start, end slot) (faults []looseFault) {
	for at := start; at != end; at = at.plus(1) {
		for key := range t.looseBySlot.Each(at) {
			fault, _ := t.loose.Get(key)
			fault.key = key
			faults = append(faults, fault)
		}
	}
	return faults
}

// groupRuns splits faults wherever a gap is longer than the window, and returns those that get into no group.
func (t *together) groupRuns(p *pass, rule *rules.Together, faults []looseFault) (left []looseFault) {
	slices.SortFunc(faults, func(a, b looseFault) int {
		return compareBeginnings(a.Starts.Began, b.Starts.Began, a.key, b.key)
	})
	for len(faults) > 0 {
		length := 1
		for length < len(faults) && faults[length-1].touches(&faults[length].chain) {
			length++
		}
		current, over := splitOver(p, faults[:length])
		left = append(left, over...)
		if !t.groupRun(p, rule, current) {
			left = append(left, current...)
		}
		faults = faults[length:]
	}
	return left
}

// splitOver sets apart the faults that were over well before the last one began. They have no cause in common with it.
func splitOver(p *pass, run []looseFault) (current, over []looseFault) {
	last := run[len(run)-1].Starts.Began
	current = make([]looseFault, 0, len(run))
	for _, fault := range run {
		if record := p.records.Peek(fault.key); !p.db.IsSnapshot() && !record.IsOpen() && record.Span.Ended+finding.Reach < last {
			over = append(over, fault)
		} else {
			current = append(current, fault)
		}
	}
	return current, over
}

// groupRun puts a run into the group that it touches, or into a new one if it has enough nodes.
func (t *together) groupRun(p *pass, rule *rules.Together, run []looseFault) (grouped bool) {
	whole := run[0].chain
	owners := map[entity.Entity]bool{}
	for _, fault := range run {
		whole.Starts = whole.Starts.Join(fault.Starts)
		owners[fault.Owner] = true
	}
	touched := t.groupsTouching(p, &whole)
	if len(touched) == 0 && len(owners) < nodesNeeded(p, rule, run) {
		return false
	}
	subject := entity.Subject{Entity: entity.TheFabric(), Group: entity.Group{
		Kind: entity.Together, MemberRule: whole.Rule, ID: state.Digest(string(run[0].key) + whole.Starts.Began.String()),
	}}
	if len(touched) > 0 {
		subject = p.record(touched[0]).Subject
	}
	group := p.openGroup(p.settings.Rule(rule.Signature), subject)
	for _, fault := range run {
		t.loose.Delete(fault.key)
		p.propose(togetherName, fault.key, group)
	}
	// A run can bridge two groups.
	for _, other := range touched {
		known, _ := t.chains.Get(other)
		whole.Starts = whole.Starts.Join(known.Starts)
		if other != group {
			t.merge(p, other, group)
		}
	}
	t.chains.Put(group, whole)
	return true
}

// groupsTouching returns the groups that a run can join: those that are open, or were when it began.
func (t *together) groupsTouching(p *pass, run *chain) (groups []entity.Key) {
	slots := run.slots()
	for _, at := range append(slots, slots[0].plus(-1), slots[len(slots)-1].plus(1)) {
		groups = slices.AppendSeq(groups, t.chainBySlot.Each(at))
	}
	slices.Sort(groups)
	return slices.DeleteFunc(slices.Compact(groups), func(key entity.Key) bool {
		known, _ := t.chains.Get(key)
		record := p.record(key)
		return record.ID == "" || !known.touches(run) || !record.IsOpen() && record.Span.IsApartFrom(run.Starts)
	})
}

func (t *together) merge(p *pass, from, into entity.Key) {
	t.chains.Delete(from)
	for _, child := range p.children.Sorted(from) {
		if link := p.link(child); link.proposalBy(togetherName) == from {
			p.propose(togetherName, child, into)
		}
	}
}
