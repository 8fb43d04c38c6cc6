package correlate

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/entity"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/finding"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/incident"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/state"
	"github.com/rdmawatch/rdmawatch/model"
)

const (
	blameName = "blame"
	// A web of more than largeWeb errors waits until the last large one's share of the time is over.
	largeWeb           = 200
	largeDelayPerError = 4 * time.Millisecond
	// maxRounds is how often suspects are looked for among the errors that earlier suspects have left.
	maxRounds = 3
)

// blame takes the errors between nodes that no fault explains. They are a job coming apart after an explained error,
// or they single out a node, or they are one finding that names nobody.
type blame struct {
	pace     state.Value[blamePace]
	standing standingGroups
	// visited is empty between two walks.
	visited *state.Marks[entity.Key, failure]
}

type blamePace struct {
	// LargeAt is when the next large web may be analysed, by the priority of the error that has changed.
	LargeAt [2]time.Time `json:"large_at"`
}

func (b *blamePace) MoveTimes(move state.Mover) {
	move.Times(&b.LargeAt[state.Normal], &b.LargeAt[state.Low])
}

func newBlame(db *state.DB, records incident.Table) blame {
	return blame{state.NewValue[blamePace](db, "blame"), newStandingGroups(db), state.NewMarks[failure](records)}
}

func (blame) name() string { return blameName }

// failure is one error between nodes.
type failure struct {
	key      entity.Key
	rule     string
	reporter string
	// peer is "" if the error names no other node.
	peer     string
	origins  []entity.Entity
	span     finding.Span
	severity model.Severity
	trusted  bool
	// explained is set if an earlier correlator has its cause, and byFault if that is no mere error.
	explained, byFault bool
	// isSettled is set if its first proposal is its parent, so that making the same one again would change nothing.
	isSettled bool
	// cause is what this correlator proposes, and formerCause what it did before.
	cause, formerCause entity.Key

	web *web
	// joints holds those of its origins, and from and to, which are its reporter's and its peer's.
	joints   []*joint
	from, to *joint
	// firstJoints spares most errors a list of their own.
	firstJoints [3]*joint
}

// join gives the error the joint of one of its two nodes.
func (f *failure) join(at *joint) {
	f.joints = append(f.joints, at)
	if at.node == f.reporter {
		f.from = at
	} else {
		f.to = at
	}
}

// mayFollowExit reports whether a job's exit can cause the error. The kernel and our own probes talk to peers that outlive any job.
func (f *failure) mayFollowExit() bool { return len(f.origins) > 0 || f.peer == "" }

func (b blame) review(p *pass, changed []entity.Key) {
	defer b.visited.Clear()
	walk := newWebWalk(p, b.visited)
	for _, priority := range []state.Priority{state.Normal, state.Low} {
		b.reviewWebs(walk, priority, slices.DeleteFunc(slices.Clone(changed), func(key entity.Key) bool { return p.link(key).Priority != priority }))
	}
}

func (b blame) reviewWebs(walk *webWalk, priority state.Priority, changed []entity.Key) {
	p := walk.pass
	largeAt := b.pace.Get().LargeAt[priority]
	walk.limit = math.MaxInt
	if largeAt.After(p.db.Now()) {
		walk.limit = largeWeb
	}
	var large []*failure
	var waiting []entity.Key
	for _, key := range changed {
		web, complete := walk.from(key)
		if !complete {
			waiting = append(waiting, key)
			continue
		}
		if len(web) > largeWeb {
			large = append(large, web...)
		}
		for _, episode := range episodes(web) {
			explainEpisode(p, episode)
		}
		for _, f := range web {
			if !f.isSettled || f.cause != f.formerCause {
				p.propose(blameName, f.key, f.cause)
			}
		}
	}
	b.fileUntil(p, waiting, largeAt)
	if len(large) > 0 {
		next := p.db.Now().Add(time.Duration(len(large)) * largeDelayPerError)
		b.pace.Update(func(pace *blamePace) { pace.LargeAt[priority] = next })
		b.standing.remember(p, large, next)
	}
}

// fileUntil is for errors whose web must wait for its analysis. Only one of those that a standing group takes
// is put off, which is enough to start the analysis.
func (b blame) fileUntil(p *pass, waiting []entity.Key, analysisAt time.Time) {
	awaitsAnalysis := map[entity.Key]bool{}
	for _, key := range waiting {
		group := b.standing.groupFor(p, key)
		if group != "" {
			p.propose(blameName, key, group)
		}
		if group == "" || !awaitsAnalysis[group] {
			p.putOff(key, analysisAt)
			awaitsAnalysis[group] = true
		}
	}
}

// explainEpisode sets the cause of each error of one stretch of time.
func explainEpisode(p *pass, episode []*failure) {
	victims := newVictims()
	var open []*failure
	for _, f := range episode {
		switch {
		case f.byFault:
			victims.add(f, f)
		case !f.explained:
			open = append(open, f)
		}
	}
	open = victims.adoptLater(open)
	// Trusted errors are weighed alone first, so that users' lines can neither drown nor redirect them.
	if trusted := slices.DeleteFunc(slices.Clone(open), func(f *failure) bool { return !f.trusted }); len(trusted) < len(open) {
		open, _ = blameSuspects(p, trusted, open, victims)
	}
	for round, found := 0, true; found && round < maxRounds; round++ {
		open, found = blameSuspects(p, open, open, victims)
	}
	leaveUnplaced(p, victims.adoptAny(open))
}

// blameSuspects gives the nodes that the evidence singles out every open error that touches them. It returns the rest.
func blameSuspects(p *pass, evidence, open []*failure, victims *victims) (rest []*failure, found bool) {
	groups := map[string]entity.Key{}
	for _, cluster := range clusters(evidence) {
		for _, suspect := range singleOut(cluster) {
			first := cluster[slices.IndexFunc(cluster, func(f *failure) bool { return f.peer == suspect || f.reporter == suspect })]
			subject := entity.Subject{Entity: entity.NodeNamed(suspect), Group: entity.Group{Kind: entity.Suspect}}
			groups[suspect] = p.openGroup(p.settings.Rule(first.rule), subject)
		}
	}
	if len(groups) == 0 {
		return open, false
	}
	for _, f := range open {
		f.cause = cmp.Or(groups[f.peer], groups[f.reporter])
		if f.cause == "" {
			rest = append(rest, f)
		} else {
			victims.add(f, f)
		}
	}
	return victims.adoptLater(rest), true
}

// leaveUnplaced makes one finding of each cluster of errors that singles out nobody.
func leaveUnplaced(p *pass, open []*failure) {
	type kind struct {
		rule    string
		trusted bool
	}
	var kinds []kind
	byKind := map[kind][]*failure{}
	for _, f := range open {
		k := kind{f.rule, f.trusted}
		if byKind[k] == nil {
			kinds = append(kinds, k)
		}
		byKind[k] = append(byKind[k], f)
	}
	for _, k := range kinds {
		for _, cluster := range clusters(byKind[k]) {
			root := lonePair(cluster)
			if root == "" {
				root = unplacedGroup(p, cluster)
			}
			for _, f := range cluster {
				if f.key != root {
					f.cause = root
				}
			}
		}
	}
}

// lonePair returns the error that stands for a cluster in which only two nodes take part, or "". Both ends of one broken path report it.
func lonePair(cluster []*failure) entity.Key {
	first := cluster[0]
	for _, f := range cluster {
		if first.peer == "" && f.peer != "" || f.peer != "" && f.severity.Rank() > first.severity.Rank() {
			first = f
		}
	}
	isEnd := func(node string) bool { return node == first.reporter || node == first.peer && node != "" }
	for _, f := range cluster {
		if !isEnd(f.reporter) || f.peer != "" && !isEnd(f.peer) {
			return ""
		}
	}
	return first.key
}

// unplacedGroup returns the group that some of the errors are in already, or else a new one.
func unplacedGroup(p *pass, cluster []*failure) entity.Key {
	first := cluster[0]
	rule := p.settings.Rule(first.rule)
	for _, f := range cluster {
		link := p.link(f.key)
		known := p.record(link.proposalBy(blameName))
		if known.Subject.Group.Kind == entity.Unplaced && !known.Span.IsApartFrom(f.span) && (known.Trust > finding.Untrusted) == f.trusted {
			return p.openGroup(rule, known.Subject)
		}
	}
	id := state.Digest(string(first.key) + first.span.Began.String())
	return p.openGroup(rule, entity.Subject{Entity: entity.TheFabric(), Group: entity.Group{Kind: entity.Unplaced, ID: id}})
}
