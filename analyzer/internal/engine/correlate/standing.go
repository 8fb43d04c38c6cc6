package correlate

import (
	"strconv"
	"time"

	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/entity"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/finding"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/state"
)

// standingGroups remembers what the last analysis of a large web has found. Until the next, new errors are filed by that.
// They would otherwise stand as roots for that time, by the thousand.
type standingGroups struct {
	table *state.Table[entity.Key, standingGroup]
}

// standingGroup takes the errors of one rule and trust that touch a suspect, or that a job without a suspect prints.
type standingGroup struct {
	Group    entity.Key `json:"group"`
	ForgetAt time.Time  `json:"forget_at"`
}

func (g *standingGroup) MoveTimes(move state.Mover) { move.Times(&g.ForgetAt) }

func newStandingGroups(db *state.DB) standingGroups {
	table := state.NewTable[entity.Key, standingGroup](db, "standing-group")
	table.ExpireAt(func(g *standingGroup) time.Time { return g.ForgetAt })
	return standingGroups{table}
}

// standingTerm is what errors are filed by. on is a suspect or an origin.
type standingTerm struct {
	on      entity.Entity
	rule    string
	trusted bool
}

func (t standingTerm) key() entity.Key {
	return t.on.Key() + entity.Key(" "+t.rule+" "+strconv.FormatBool(t.trusted))
}

// remember takes the errors of a web, earliest first, with their causes. until is when the next analysis may run.
func (s standingGroups) remember(p *pass, failures []*failure, until time.Time) {
	subjects := map[entity.Key]entity.Subject{}
	groups := map[standingTerm]entity.Key{}
	for _, f := range failures {
		subject, known := subjects[f.cause]
		if !known {
			subject = p.identityOf(f.cause).subject
			subjects[f.cause] = subject
		}
		switch subject.Group.Kind {
		case entity.Suspect:
			groups[standingTerm{subject.Entity, f.rule, f.trusted}] = f.cause
		case entity.Unplaced:
			for _, origin := range f.origins {
				groups[standingTerm{origin, f.rule, f.trusted}] = f.cause
			}
		default:
		}
	}
	for term, group := range groups {
		s.table.Put(term.key(), standingGroup{group, until.Add(reviewInterval)})
	}
}

// groupFor returns the group of a new error's suspect or job, or "".
func (s standingGroups) groupFor(p *pass, key entity.Key) entity.Key {
	record, link := p.records.Peek(key), p.links.Peek(key)
	if len(link.Proposals) > 0 {
		return ""
	}
	ends := []entity.Entity{entity.NodeNamed(link.Error.Peer), entity.NodeNamed(link.Error.Reporter)}
	for _, on := range append(ends, record.Origins...) {
		standing := s.table.Peek(standingTerm{on, record.Rule, record.Trust > finding.Untrusted}.key())
		if standing.Group == "" {
			continue
		}
		if group := p.records.Peek(standing.Group); group.IsOpen() && !group.Span.IsApartFrom(record.Span) {
			return standing.Group
		}
	}
	return ""
}
