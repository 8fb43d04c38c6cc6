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
	// Roots leaves out symptoms, but for open ones whose root has resolved.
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

func (q Query) wantsKind(k kind) bool {
	rightState := q.State == k.state || q.State == "" && (q.All || k.state != model.Resolved)
	return rightState && (k.root || !q.Roots) && k.severity.Rank() >= q.Severity.Rank() && model.MatchesSignature(q.Signature, k.signature)
}

func (q Query) wantsEveryKind() bool {
	return q.All && q.State == "" && !q.Roots && q.Severity.Rank() <= model.Info.Rank() && q.Signature == ""
}

func (q Query) wants(i model.Incident) bool {
	named := func(node string) bool { return q.Nodes == nil || q.Nodes[node] }
	switch {
	case !q.wantsKind(kindOf(i)),
		!named(i.Node) && !slices.ContainsFunc(i.Affected, named),
		q.Job != "" && !slices.Contains(i.Jobs, q.Job),
		q.CausedBy != "" && i.CausedBy != q.CausedBy,
		i.State == model.Resolved && i.ResolvedAt.Before(q.Since),
		!q.Until.IsZero() && i.FirstSeen.After(q.Until):
		return false
	}
	return q.Text == "" || mentions(i, strings.ToLower(q.Text))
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
	if !q.wantsEveryKind() || len(unions) == 0 || len(q.Nodes) > manyNodes {
		// Each kind that is listed costs a seek.
		prefix := kindTerm + strings.TrimSuffix(q.Signature, "*")
		kinds := slices.DeleteFunc(x.terms(prefix, prefix), func(term string) bool { return !q.wantsKind(parseKind(term)) })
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
		unions := query.unions(x)
		for started := false; ; started = true {
			order, shared := intersect(x, unions, from)
			outOfTime := started && !query.Deadline.IsZero() && time.Now().After(query.Deadline)
			if order == "" || outOfTime {
				next = order
				return nil
			}
			from = order
			if !shared {
				continue
			}
			from += "\x00" // the first key after it
			incident, found, err := incidentAt(txn, order)
			switch {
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
