package api

import (
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rdmawatch/rdmawatch/internal/why"
	"github.com/rdmawatch/rdmawatch/model"
	"github.com/rdmawatch/rdmawatch/store"
)

// Page is the answer of every listing. One of its lists is set. Next, if there is more, is the next request's "after".
type Page struct {
	Incidents   []model.Incident   `json:"incidents,omitzero"`
	Nodes       []model.Node       `json:"nodes,omitzero"`
	Events      []model.NodeEvent  `json:"events,omitzero"`
	Silences    []model.Silence    `json:"silences,omitzero"`
	Acceptances []model.Acceptance `json:"acceptances,omitzero"`
	Oddities    []model.Oddity     `json:"oddities,omitzero"`
	Next        string             `json:"next,omitempty"`
}

func (s *Server) listIncidents(r *http.Request) (page Page, err error) {
	p := readParams(r, "all", "node", "signature", "severity", "state", "job", "text", "since", "until", "caused_by", "roots")
	hosts, since, until, roots := p.hosts("node"), p.time("since"), p.time("until"), p.flag("roots")
	severity := model.Severity(p.oneOf("severity", "info", "warning", "critical"))
	state := model.State(p.oneOf("state", "open", "acknowledged", "resolved"))
	job, causedBy, text := p.Get("job"), p.Get("caused_by"), strings.ToLower(p.Get("text"))
	query := store.Query{All: p.flag("all") || state == model.Resolved, After: p.Get("after"), Limit: p.limit()}
	query.Keep = func(i model.Incident) bool {
		return (hosts.Has(i.Node) || slices.ContainsFunc(i.Affected, hosts.Has)) &&
			model.MatchesSignature(p.Get("signature"), i.Signature) && i.Severity.Rank() >= severity.Rank() &&
			(state == "" || i.State == state) && (job == "" || slices.Contains(i.Jobs, job)) &&
			(causedBy == "" || i.CausedBy == causedBy) && (!roots || i.CausedBy == "") &&
			(i.State != model.Resolved || !i.ResolvedAt.Before(since)) && (until.IsZero() || !i.FirstSeen.After(until)) &&
			(text == "" || mentions(i, text))
	}
	if p.err != nil {
		return page, p.err
	}
	page.Incidents, page.Next, err = s.Store.Incidents(query)
	return page, err
}

func mentions(incident model.Incident, lowerText string) bool {
	has := func(s string) bool { return strings.Contains(strings.ToLower(s), lowerText) }
	return has(incident.Summary) || has(incident.Signature) || has(incident.Place()) || has(incident.Peer) ||
		slices.ContainsFunc(incident.Evidence, func(e model.Evidence) bool { return has(e.Text) }) ||
		slices.ContainsFunc(incident.Notes, func(n model.Note) bool { return has(n.Text) })
}

func (s *Server) showIncident(r *http.Request) (model.Incident, error) {
	return s.Store.Incident(r.PathValue("id"))
}

func (s *Server) listNodes(r *http.Request) (page Page, err error) {
	p := readParams(r, "node", "brief")
	hosts, brief := p.hosts("node"), p.flag("brief")
	page.Nodes, page.Next = pageOf(p, slices.DeleteFunc(s.Service.Nodes(), func(n model.Node) bool { return !hosts.Has(n.Name) }))
	for i := 0; brief && i < len(page.Nodes); i++ {
		page.Nodes[i].Ports, page.Nodes[i].Sources = nil, nil
	}
	return page, p.err
}

func (s *Server) listEvents(r *http.Request) (page Page, err error) {
	p := readParams(r, "node", "kind", "signature", "since")
	hosts, since, limit, before := p.hosts("node"), p.time("since"), p.limit(), p.number("after")
	kind, signature := p.oneOf("kind", model.EventKinds()...), p.Get("signature")
	if p.err != nil {
		return page, p.err
	}
	page.Events = []model.NodeEvent{}
	err = s.Store.Events(before, func(event model.NodeEvent) bool {
		wanted := hosts.Has(event.Node) && (kind == "" || event.Kind() == kind) && !event.Time.Before(since) &&
			(signature == "" || event.Log != nil && model.MatchesSignature(signature, event.Log.Rule))
		if wanted && len(page.Events) == limit {
			page.Next = strconv.FormatUint(page.Events[limit-1].Number, 10)
		} else if wanted {
			page.Events = append(page.Events, event)
		}
		return page.Next == "" && r.Context().Err() == nil
	})
	return page, err
}

func (s *Server) listSilences(r *http.Request) (page Page, err error) {
	p := readParams(r)
	page.Silences, page.Next = pageOf(p, s.Service.Silences())
	return page, p.err
}

func (s *Server) listAcceptances(r *http.Request) (page Page, err error) {
	p := readParams(r)
	page.Acceptances, page.Next = pageOf(p, s.Service.Acceptances())
	return page, p.err
}

func (s *Server) audit(r *http.Request) (page Page, err error) {
	p := readParams(r)
	page.Oddities, page.Next = pageOf(p, s.Service.Audit())
	return page, p.err
}

func (s *Server) why(r *http.Request) (why.Answer, error) {
	p := readParams(r, "job", "nodes", "since", "until")
	question := why.Question{Job: p.Get("job"), Nodes: slices.Sorted(maps.Keys(p.hosts("nodes"))), Since: p.time("since"), Until: p.time("until")}
	if p.err == nil && question.Job == "" && (len(question.Nodes) == 0 || question.Since.IsZero()) {
		p.err = badRequest("expected a job, or nodes and since")
	}
	if p.err != nil {
		return why.Answer{}, p.err
	}
	return why.Ask(s.Store, s.Service.Nodes(), question, time.Now().UTC())
}

func (s *Server) status(*http.Request) (model.Status, error) {
	status := s.Service.Status()
	status.Version, status.Cluster = s.Version, s.Cluster
	return status, nil
}
