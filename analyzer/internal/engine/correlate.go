package engine

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/rdmawatch/rdmawatch/model"
	"github.com/rdmawatch/rdmawatch/rules"
)

const (
	// correlateDelay gathers a burst of changes into one pass, well within alertWait.
	correlateDelay = time.Second
	// repeatDelayPerTrack keeps passes to one share of the time however many incidents each looks at: 10 s for 20,000.
	repeatDelayPerTrack = 500 * time.Microsecond
	// causeLead is how much earlier than its cause a symptom may seem to begin,
	// for holds and clocks. causeReach is how long after its cause it may come.
	causeLead  = 3 * time.Minute
	causeReach = 5 * time.Minute
	lateLead   = 15 * time.Minute
	// settledAfter is how long a resolved incident still takes part, for its open siblings and for late news.
	settledAfter = 2 * time.Hour
	// staleCause is the age past which a fault no longer explains errors that name no port.
	staleCause        = time.Hour
	maxChangesPerPass = 2500
	mostAffected      = 10_000
)

func (e *Engine) correlateSoon() { e.correlateWithin(correlateDelay) }

// correlateRepeat is for more of what is known already, which can go on for hours.
func (e *Engine) correlateRepeat() {
	e.correlateWithin(max(correlateDelay, time.Duration(len(e.tracks))*repeatDelayPerTrack))
}

// correlatesSoon reports whether a pass is about to run.
func (e *Engine) correlatesSoon() bool {
	return !e.meta.CorrelateAt.IsZero() && e.meta.CorrelateAt.Sub(e.meta.Now) <= correlateDelay
}

func (e *Engine) correlateWithin(delay time.Duration) {
	if due := e.meta.Now.Add(delay); (e.meta.CorrelateAt.IsZero() || due.Before(e.meta.CorrelateAt)) && !e.snapshot {
		e.meta.CorrelateAt = due
		e.timers.set(recordID{kind: metaKind}, e.meta.CorrelateAt)
	}
}

// A pass works out from scratch which incident explains which, so that the
// order in which they arrived makes no difference.
type pass struct {
	*Engine
	// symptoms holds the incidents that can be adopted, earliest first.
	symptoms []*track
	// shared holds the roots that correlation has opened, in this pass too.
	shared  []*track
	parents map[*track]*track
	// members holds each shared root's symptoms.
	members map[*track][]*track
	changed int
}

// correlate returns how many records it changed. It comes back for more if that was the limit.
func (e *Engine) correlate() int {
	due := e.meta.CorrelateAt
	p := &pass{Engine: e, parents: map[*track]*track{}, members: map[*track][]*track{}}
	for _, t := range e.tracks {
		switch {
		case t.Incident == nil || e.rule(t.Rule) == nil:
		case t.Shared:
			p.shared = append(p.shared, t)
		case !p.settled(t):
			p.symptoms = append(p.symptoms, t)
		}
	}
	slices.SortFunc(p.symptoms, func(a, b *track) int {
		if order := a.Began.Compare(b.Began); order != 0 {
			return order
		}
		return compareKeys(a, b)
	})

	pairs := p.pairs()
	p.countAccusers(pairs)
	for _, t := range p.symptoms {
		p.adopt(t, p.bestCause(t, t.About.Node, t.About.Slot))
	}
	p.blame(pairs)
	p.foldSharedCauses()
	p.closeSharedRoots()
	p.publish()

	e.meta.CorrelateAt = time.Time{}
	if p.changed >= maxChangesPerPass && !e.snapshot {
		e.meta.CorrelateAt = due
	}
	e.timers.set(recordID{kind: metaKind}, e.meta.CorrelateAt)
	return p.changed
}

func compareKeys(a, b *track) int { return cmp.Compare(a.key(), b.key()) }

func (p *pass) sharedRoots() []*track {
	slices.SortFunc(p.shared, compareKeys)
	p.shared = slices.Compact(p.shared)
	return p.shared
}

func (p *pass) settled(t *track) bool {
	return !t.isOpen() && !p.snapshot && p.meta.Now.Sub(t.Incident.ResolvedAt) > settledAfter
}

// adopt makes cause explain t, unless that would close a circle.
func (p *pass) adopt(t, cause *track) bool {
	for up := cause; up != nil; up = p.parents[up] {
		if up == t {
			return false
		}
	}
	if cause != nil {
		p.parents[t] = cause
	}
	return cause != nil
}

func (p *pass) rootOf(t *track) *track {
	for p.parents[t] != nil {
		t = p.parents[t]
	}
	return t
}

// bestCause returns the incident on a node that best explains t, or nil. slot
// is the port through which t touches that node, if that is known.
func (p *pass) bestCause(t *track, nodeName, slot string) *track {
	if nodeName == "" && !p.snapshot {
		return nil
	}
	var best *track
	for _, cause := range p.tracksOf[nodeName] {
		if cause == t || cause.Shared || cause.Incident == nil || p.rule(cause.Rule) == nil {
			continue
		}
		if p.explains(cause, t) && p.touches(cause, t, slot) && (best == nil || cmp.Or(compareCauses(cause, best, slot), compareKeys(cause, best)) < 0) {
			best = cause
		}
	}
	return best
}

func compareCauses(a, b *track, slot string) int {
	elsewhere := func(t *track) int {
		if slot != "" && t.About.Slot == slot {
			return 0
		}
		return 1
	}
	return cmp.Or(elsewhere(a)-elsewhere(b), b.Incident.Severity.Rank()-a.Incident.Severity.Rank(), b.Began.Compare(a.Began))
}

func (p *pass) explains(cause, t *track) bool {
	rule := p.rule(cause.Rule)
	switch {
	case !slices.Contains(rule.Explains, t.Rule),
		cause.Incident.Severity == model.Info && !rule.RaisedBySymptoms,
		// A process that died explains what its peers saw, and nothing on its own node.
		rule.RaisedBySymptoms && !cause.NoticedLate && cause.About.Node == t.About.Node && !t.Shared,
		// A port takes its node's agent with it only if both go at once.
		t.NoticedLate && t.About.Part == "" && cause.About.Part != "" && t.Began.Sub(cause.Began).Abs() > causeLead && t.About.Peer == "",
		// A line that any user can print must not silence what the kernel said.
		!cause.Incident.Trusted && t.Incident.Trusted,
		// A job's error is no cause of another path's.
		rule.Subject == rules.SubjectPair && (cause.About.Node != t.About.Node || t.About.Peer != "" && t.About.Peer != cause.About.Peer):
		return false
	case t.active() && !p.snapshot:
		// A state that outlasts its cause needs another explanation.
		return cause.isOpen() && (cause.active() || coincide(cause, t))
	}
	return coincide(cause, t)
}

// coincide reports whether t happened while cause did. Files may have no times, or times of different kinds.
func coincide(cause, t *track) bool {
	sinceBoot := func(t *track) bool { return t.Began.Year() < 1990 }
	if cause.Began.IsZero() || t.Began.IsZero() || sinceBoot(cause) != sinceBoot(t) {
		return true
	}
	lead := causeLead
	if cause.NoticedLate {
		lead = lateLead
	}
	last := t.Ended
	if t.active() {
		last = t.Began
	}
	return !last.Before(cause.Began.Add(-lead)) && (cause.active() || !last.After(cause.Ended.Add(causeReach)))
}

// touches reports whether cause is on the hardware that t is about.
func (p *pass) touches(cause, t *track, slotKey string) bool {
	n := p.nodes[cause.About.Node]
	own, theirs := n.slot(cause.About.Slot), n.slot(slotKey)
	switch {
	case cause.About.Part == "":
		return true
	case own != nil && theirs != nil && p.rule(cause.Rule).Subject == rules.SubjectPort:
		return own == theirs
	case own != nil && theirs != nil:
		return sameCard(own.deviceKey(), theirs.deviceKey())
	case t.About.Part != "" && t.About.Node == cause.About.Node && t.About.Device != "" && cause.About.Device != "":
		partOf := func(t *track) string { return t.About.Part[:cutAt(t.About.Part, '/')] }
		return sameCard(partOf(cause), partOf(t)) || isPCI(partOf(cause)) != isPCI(partOf(t)) && own == nil && theirs == nil
	}
	// With no port named, an old fault on one of several ports proves nothing.
	return t.Ended.Sub(cause.Began) < staleCause || cause.Began.IsZero() || n == nil || hostFacts(n, model.Expectation{}).Up == 0
}

func cutAt(s string, separator byte) int {
	if i := slices.Index([]byte(s), separator); i >= 0 {
		return i
	}
	return len(s)
}

func isPCI(name string) bool {
	return len(name) >= 12 && name[len(name)-2] == '.' && name[len(name)-5] == ':'
}

// sameCard takes two PCI functions of one device for the same.
func sameCard(a, b string) bool {
	return a == b || isPCI(a) && isPCI(b) && a[:len(a)-1] == b[:len(b)-1]
}

// publish writes the pass's result into the incidents.
func (p *pass) publish() {
	affected, jobs := map[*track][]string{}, map[*track][]string{}
	for _, t := range p.symptoms {
		if root := p.rootOf(t); root != t {
			affected[root] = append(affected[root], t.About.Node)
			jobs[root] = append(jobs[root], t.Incident.Jobs...)
		}
	}
	for _, t := range slices.SortedFunc(maps.Keys(affected), compareKeys) {
		p.publishRoot(t, affected[t], jobs[t])
	}
	for _, t := range p.symptoms {
		if p.changed >= maxChangesPerPass && !p.snapshot {
			return
		}
		parent, causedBy := "", ""
		if p.parents[t] != nil {
			parent, causedBy = p.parents[t].key(), p.rootOf(t).Incident.ID
		}
		if parent != t.Parent || causedBy != t.Incident.CausedBy {
			t.Parent, t.Incident.CausedBy = parent, causedBy
			p.commit(t)
		}
	}
}

func (p *pass) publishRoot(t *track, nodes, jobs []string) {
	incident := t.Incident
	before := len(incident.Affected) + len(incident.Jobs)
	nodes = slices.DeleteFunc(append(nodes, incident.Affected...), func(name string) bool { return name == t.About.Node || name == "" })
	slices.Sort(nodes)
	nodes = slices.Compact(nodes)
	incident.Affected = append([]string(nil), nodes[:min(len(nodes), mostAffected)]...)
	incident.Jobs = addSorted(incident.Jobs, mostJobs, jobs...)
	raised := incident.Severity == model.Info && p.rule(t.Rule).RaisedBySymptoms
	if raised {
		incident.Severity, t.Alert.Owed = model.Warning, true
		t.Alert.At = earliest(t.Alert.At, p.meta.Now.Add(alertWait))
	}
	if raised || before != len(incident.Affected)+len(incident.Jobs) {
		p.commit(t)
	}
}

func (p *pass) commit(t *track) {
	p.changed++
	if t.isOpen() {
		p.armAlert(t)
	}
	p.save(t)
}
