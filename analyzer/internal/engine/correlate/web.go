package correlate

import (
	"slices"

	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/entity"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/finding"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/state"
)

// webWalk finds webs: errors that are joined, over any number of steps, by a node or by the job that printed them.
type webWalk struct {
	*pass
	// limit is the size past which a web is given up.
	limit int
	// current is the web that is being gathered.
	current *web
	visited *state.Marks[entity.Key, failure]
	origins map[entity.Entity]*joint
	// unfinished holds the nodes at which a web was given up.
	unfinished map[string]bool
}

// web is the errors that one call of from has come to.
type web struct {
	failures []*failure
	// abandoned is set if it is past the limit, or is joined to a web that is.
	abandoned bool
}

// joint is a node or an origin, through which errors are joined.
type joint struct {
	// A node's joint has its name, and an origin's the web that came to it first.
	node string
	web  *web
	// first is a working value of clusters, and place one of newAccusations.
	first, place int
}

func newWebWalk(p *pass, visited *state.Marks[entity.Key, failure]) *webWalk {
	return &webWalk{pass: p, visited: visited, origins: map[entity.Entity]*joint{}, unfinished: map[string]bool{}}
}

// from returns the web of an error, earliest first, or nothing if it has been returned before. It gives up past the limit.
func (w *webWalk) from(start entity.Key) (failures []*failure, complete bool) {
	if earlier := w.visited.Get(start); earlier != nil {
		return nil, !earlier.web.abandoned
	}
	w.current = &web{}
	w.visit(start)
	for i := 0; i < len(w.current.failures) && !w.current.abandoned; i++ {
		w.expand(w.current.failures[i])
	}
	if w.current.abandoned {
		return nil, false
	}
	failures = w.current.failures
	slices.SortFunc(failures, func(a, b *failure) int { return compareBeginnings(a.span.Began, b.span.Began, a.key, b.key) })
	return failures, true
}

// expand gives an error its joints, and adds the errors that those join it to.
func (w *webWalk) expand(f *failure) {
	for _, origin := range f.origins {
		f.joints = append(f.joints, w.joinOrigin(origin))
	}
	if f.reporter != "" && f.from == nil {
		w.joinNode(f.reporter)
	}
	if f.peer != "" && f.to == nil {
		w.joinNode(f.peer)
	}
}

func (w *webWalk) joinOrigin(origin entity.Entity) *joint {
	if known := w.origins[origin]; known != nil {
		w.meet(known.web)
		return known
	}
	w.origins[origin] = &joint{web: w.current}
	for key := range w.byOrigin.Each(origin) {
		if w.current.abandoned {
			break
		}
		w.visit(key)
	}
	return w.origins[origin]
}

// joinNode gives a node's joint to all of its errors, so that none of them comes here again.
func (w *webWalk) joinNode(node string) {
	if w.current.abandoned || w.unfinished[node] {
		w.current.abandoned = true
		return
	}
	at := &joint{node: node}
	join := func(key entity.Key) (goOn bool) {
		if f := w.visit(key); f != nil {
			f.join(at)
		}
		return !w.current.abandoned
	}
	w.byReporter.Each(node)(join)
	if !w.current.abandoned {
		w.byPeer.Each(node)(join)
	}
	if w.current.abandoned {
		w.unfinished[node] = true
	}
}

// meet is for a joint or an error that a web has already: this one, or one that was given up.
func (w *webWalk) meet(other *web) {
	w.current.abandoned = w.current.abandoned || other.abandoned
}

// visit adds an incident to the web and returns it, if it is an error that takes part.
func (w *webWalk) visit(key entity.Key) *failure {
	if earlier := w.visited.Get(key); earlier != nil {
		w.meet(earlier.web)
		return earlier
	}
	link, record := w.links.Peek(key), w.records.Peek(key)
	if !link.Error.IsError || !link.Reviewed || !w.canBeSymptom(record) {
		return nil
	}
	f := &failure{
		web: w.current, key: key, rule: record.Rule, reporter: link.Error.Reporter, peer: link.Error.Peer, origins: record.Origins,
		span: record.Span, severity: record.Incident.Severity, trusted: record.Trust > finding.Untrusted,
		formerCause: link.proposalBy(blameName), isSettled: len(link.Proposals) > 0 && link.Proposals[0].Cause == link.Parent,
	}
	if record.Incident.Ongoing && f.span.Clock == finding.Wall {
		f.span.Ended = max(f.span.Ended, finding.SinceEpoch(w.db.Now()))
	}
	if cause := w.earlierCause(blameName, link); cause != "" {
		f.explained = true
		f.byFault = !w.links.Peek(cause).Error.IsError
	}
	f.joints = f.firstJoints[:0]
	w.visited.Set(key, f)
	w.current.failures = append(w.current.failures, f)
	w.current.abandoned = w.current.abandoned || len(w.current.failures) > w.limit
	return f
}

// episodes splits errors, which are in order of their beginnings, at each long pause.
// Those without a date join the others only if there is just one episode to join.
func episodes(failures []*failure) (all [][]*failure) {
	var undated []*failure
	var current finding.Span
	for _, f := range failures {
		switch {
		case f.span.Clock != finding.Wall:
			undated = append(undated, f)
		case len(all) == 0 || current.IsApartFrom(f.span):
			all = append(all, []*failure{f})
			current = f.span
		default:
			all[len(all)-1] = append(all[len(all)-1], f)
			current = current.Join(f.span)
		}
	}
	switch {
	case len(undated) == 0:
		return all
	case len(all) == 1:
		return [][]*failure{append(all[0], undated...)}
	}
	return append(all, undated)
}

// clusters splits errors into those that are joined to each other, and keeps their order.
func clusters(failures []*failure) (all [][]*failure) {
	if len(failures) == 1 {
		return [][]*failure{failures}
	}
	// This is a union-find over the errors' places in the list.
	leaders := make([]int, len(failures))
	leaderOf := func(i int) int {
		for leaders[i] != i {
			leaders[i] = leaders[leaders[i]]
			i = leaders[i]
		}
		return i
	}
	for i, f := range slices.Backward(failures) {
		for _, joint := range f.joints {
			joint.first = i
		}
	}
	for i, f := range failures {
		leaders[i] = i
		for _, joint := range f.joints {
			a, b := leaderOf(joint.first), leaderOf(i)
			leaders[max(a, b)] = min(a, b)
		}
	}
	places := make([]int, len(failures))
	for i, f := range failures {
		leader := leaderOf(i)
		if leader == i {
			places[i] = len(all)
			all = append(all, nil)
		}
		all[places[leader]] = append(all[places[leader]], f)
	}
	return all
}
