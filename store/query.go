package store

import (
	"slices"
	"strings"
	"time"

	"github.com/dgraph-io/badger/v4"

	"github.com/rdmawatch/rdmawatch/model"
)

// manyNodes is the length of a host list past which reading all incidents may fill a page before each host is looked up.
const manyNodes = 1000

// Query selects a page of incidents. They must pass every filter that is set. All filters but Text use the index.
type Query struct {
	// All includes resolved incidents.
	All bool
	// Nodes holds the places to repair, or nodes that suffered.
	Nodes map[string]bool
	// Signature is an id or a family, such as "link.*". Severity is the least.
	Signature string
	Severity  model.Severity
	State     model.State
	Job       string
	CausedBy  string
	// Roots leaves out symptoms.
	Roots bool
	// Since and Until bound a time during which an incident was open.
	Since, Until time.Time
	// Text is looked for, in any case, in all that an incident says.
	Text string

	// After is the cursor that the previous page returned.
	After string
	// Limit is the size of the page, or 0 for everything.
	Limit int
	// Deadline, if set, ends the page early. Its cursor then says where the search goes on.
	Deadline time.Time
}

func (q Query) wantsKind(i model.Incident) bool {
	return model.MatchesSignature(q.Signature, i.Signature) && i.Severity.Rank() >= q.Severity.Rank() &&
		(q.State == i.State || q.State == "" && (q.All || i.State != model.Resolved)) && (!q.Roots || i.CausedBy == "")
}

func (q Query) wants(i model.Incident) bool {
	named := func(node string) bool { return q.Nodes == nil || q.Nodes[node] }
	return q.wantsKind(i) && (named(i.Node) || slices.ContainsFunc(i.Affected, named)) &&
		(q.Job == "" || slices.Contains(i.Jobs, q.Job)) && (q.CausedBy == "" || i.CausedBy == q.CausedBy) &&
		(i.State != model.Resolved || !i.ResolvedAt.Before(q.Since)) && (q.Until.IsZero() || !i.FirstSeen.After(q.Until)) &&
		(q.Text == "" || mentions(i, strings.ToLower(q.Text)))
}

func mentions(incident model.Incident, lowerText string) bool {
	has := func(s string) bool { return strings.Contains(strings.ToLower(s), lowerText) }
	return has(incident.Summary) || has(incident.Signature) || has(incident.Place()) || has(incident.Peer) ||
		slices.ContainsFunc(incident.Evidence, func(e model.Evidence) bool { return has(e.Text) }) ||
		slices.ContainsFunc(incident.Notes, func(n model.Note) bool { return has(n.Text) })
}

// unions returns at least one set of terms, in each of which a wanted incident has one. Narrow ones come first.
func (q Query) unions(x index) (unions []*union) {
	if q.CausedBy != "" {
		unions = append(unions, unionOf(termFor(causeTerm, q.CausedBy)))
	}
	if q.Job != "" {
		unions = append(unions, unionOf(termFor(jobTerm, q.Job)))
	}
	if q.Nodes != nil {
		var terms []string
		for node := range q.Nodes {
			terms = append(terms, termFor(nodeTerm, node))
		}
		unions = append(unions, unionOf(terms...))
	}
	kinds := x.terms(kindTerm, kindTerm)
	all := len(kinds)
	if kinds = slices.DeleteFunc(kinds, func(term string) bool { return !q.wantsKind(kindOf(term)) }); len(kinds) < all || len(unions) == 0 || len(q.Nodes) > manyNodes {
		unions = append(unions, unionOf(kinds...))
	}
	if !q.Since.IsZero() && (q.All || q.State == model.Resolved) {
		unions = append(unions, unionOf(x.termsSince(q.Since)...))
	}
	return unions
}

// Incidents returns a page, newest first, and the next one's cursor or "".
func (s *Store) Incidents(query Query) (page []model.Incident, next string, err error) {
	page = []model.Incident{}
	from := max(query.After, "0")
	if !query.Until.IsZero() {
		from = max(from, orderOf(query.Until))
	}
	err = s.db.View(func(txn *badger.Txn) error {
		x := openIndex(txn)
		defer x.Close()
		for unions, started := query.unions(x), false; ; started = true {
			order, shared := leap(x, unions, from)
			if order == "" || started && !query.Deadline.IsZero() && time.Now().After(query.Deadline) {
				next = order
				return nil
			} else if from = order; !shared {
				continue
			}
			from += "\x00"
			switch incident, found, err := incidentAt(txn, order); {
			case err != nil:
				return err
			case !found || !query.wants(incident):
			case len(page) == query.Limit && query.Limit > 0:
				next = order
				return nil
			default:
				page = append(page, incident)
			}
		}
	})
	return page, next, err
}

// incidentAt may find nothing while a change that is too large for a transaction is being made.
func incidentAt(txn *badger.Txn, order string) (incident model.Incident, found bool, err error) {
	item, err := find(txn, incidentPrefix+order[orderDigits:])
	if item != nil {
		incident, err = decodeIncident(txn, item)
	}
	return incident, item != nil, err
}
