package correlate

import (
	"cmp"
	"iter"
	"time"

	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/entity"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/incident"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/inventory"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/settings"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/state"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/topology"
	"github.com/rdmawatch/rdmawatch/rules"
)

// Link is what correlation holds about one incident.
type Link struct {
	// Parent is the incident that explains this one: the first of the Proposals that closes no circle.
	Parent    entity.Key `json:"parent,omitempty"`
	Proposals []Proposal `json:"proposals,omitempty"`
	// JobCause is the cause that the verdict on its job has found.
	JobCause entity.Key `json:"job_cause,omitempty"`
	// Error is set on an error between two nodes.
	Error ErrorEnds `json:"error,omitzero"`

	ReviewAt time.Time      `json:"review_at,omitzero"`
	Priority state.Priority `json:"priority,omitempty"`
	// Reviewed is set once its latest burst has been through a pass, and Deferred while a correlator has put it off.
	Reviewed bool `json:"reviewed,omitempty"`
	Deferred bool `json:"deferred,omitempty"`
	// TalliedAt is when a root's symptoms were last added up, and Tallied is how many it then had directly below it.
	TalliedAt time.Time `json:"tallied_at,omitzero"`
	Tallied   int       `json:"tallied,omitempty"`
}

// Proposal is one correlator's cause for an incident.
type Proposal struct {
	By    string     `json:"by"`
	Cause entity.Key `json:"cause"`
}

// ErrorEnds is the two ends of an error, as far as they are known now.
type ErrorEnds struct {
	IsError  bool          `json:"is_error"`
	Reporter string        `json:"reporter,omitempty"`
	Peer     string        `json:"peer,omitempty"`
	PeerPort entity.PortID `json:"peer_port,omitzero"`
	// UnknownAddress is the peer's, while no node is known to have it.
	UnknownAddress string `json:"unknown_address,omitempty"`
}

// MoveTimes implements state.Record.
func (l *Link) MoveTimes(move state.Mover) { move.Times(&l.ReviewAt, &l.TalliedAt) }

func (l *Link) proposalBy(by string) entity.Key {
	for _, proposal := range l.Proposals {
		if proposal.By == by {
			return proposal.Cause
		}
	}
	return ""
}

// view is what correlators read.
type view struct {
	db        *state.DB
	settings  *settings.Settings
	inventory *inventory.Stage
	topology  *topology.Stage
	horizon   Horizon

	records  incident.Table
	byOwner  incident.OwnerIndex
	byOrigin state.Index[entity.Entity, entity.Key]

	links            *state.Table[entity.Key, Link]
	children         state.Index[entity.Key, entity.Key]
	byReporter       state.Index[string, entity.Key]
	byPeer           state.Index[string, entity.Key]
	byUnknownAddress state.Index[string, entity.Key]
}

func newView(db *state.DB, settings *settings.Settings, nodes *inventory.Stage, fabric *topology.Stage, incidents Incidents) view {
	v := view{db: db, settings: settings, inventory: nodes, topology: fabric, records: incidents.Records(), byOwner: incidents.ByOwner()}
	v.links = state.NewTableBeside[entity.Key, Link](db, "link", v.records)
	v.byOrigin = state.NewMultiIndex(v.records, func(r *incident.Record) []entity.Entity { return r.Origins })
	v.children = state.NewIndex(v.links, func(l *Link) (entity.Key, bool) { return l.Parent, l.Parent != "" })
	v.byReporter = state.NewIndex(v.links, func(l *Link) (string, bool) { return l.Error.Reporter, l.Error.Reporter != "" })
	v.byPeer = state.NewIndex(v.links, func(l *Link) (string, bool) { return l.Error.Peer, l.Error.Peer != "" })
	v.byUnknownAddress = state.NewIndex(v.links, func(l *Link) (string, bool) { return l.Error.UnknownAddress, l.Error.UnknownAddress != "" })
	return v
}

func (v *view) record(key entity.Key) incident.Record {
	record, _ := v.records.Get(key)
	return record
}

func (v *view) link(key entity.Key) Link {
	link, _ := v.links.Get(key)
	return link
}

// rulesOn yields the rules that have an incident other than a group on a node or switch, in no particular order.
func (v *view) rulesOn(owner entity.Entity) iter.Seq[string] {
	return func(yield func(string) bool) {
		for class := range v.byOwner.Inner(owner) {
			if !class.IsGroup && !yield(class.Rule) {
				return
			}
		}
	}
}

func (v *view) parentOf(key entity.Key) entity.Key { return v.links.Peek(key).Parent }

// canBeSymptom is false for a group, for an incident of a rule that is off, and for one that resolved long ago.
func (v *view) canBeSymptom(record *incident.Record) bool {
	settled := !record.IsOpen() && !v.db.IsSnapshot() && v.db.Now().Sub(record.Incident.ResolvedAt) > settledAfter
	return !settled && !record.Subject.IsGroup() && v.settings.Rule(record.Rule) != nil
}

func (v *view) isError(record *incident.Record) bool {
	rule := v.settings.Rule(record.Rule)
	return rule != nil && rule.Subject == rules.SubjectPair && !record.Subject.IsGroup()
}

// endsOf resolves an error's peer again, since its address may have become known after the line was read.
func (v *view) endsOf(record *incident.Record) ErrorEnds {
	if !v.isError(record) {
		return ErrorEnds{}
	}
	peer := record.Subject.Peer
	ends := ErrorEnds{IsError: true, Reporter: record.Subject.Entity.NodeName(), Peer: peer.Name}
	if node, port := v.inventory.Addresses.Owner(peer.Address, record.Span.EndTime()); node != "" {
		ends.Peer = node
		ends.PeerPort = port
	} else {
		ends.UnknownAddress = inventory.WithoutInterfaceSuffix(peer.Address)
	}
	if ends.Peer == ends.Reporter {
		ends.Peer = ""
	}
	return ends
}

func (v *view) rootOf(key entity.Key) entity.Key {
	for parent := v.parentOf(key); parent != "" && v.links.Has(parent); parent = v.parentOf(key) {
		key = parent
	}
	return key
}

// descendants returns all that an incident explains, at any depth.
func (v *view) descendants(key entity.Key) []entity.Key {
	found := v.children.Sorted(key)
	for i := 0; i < len(found); i++ {
		found = append(found, v.children.Sorted(found[i])...)
	}
	return found
}

// eachDescendant is descendants in no particular order, for a loop that leaves the links alone.
func (v *view) eachDescendant(key entity.Key, visit func(below entity.Key)) {
	for child := range v.children.Each(key) {
		visit(child)
		v.eachDescendant(child, visit)
	}
}

func (v *view) nextPass() time.Time { return v.db.Now().Truncate(reviewInterval).Add(reviewInterval) }

func (v *view) reviewAt(key entity.Key, due time.Time) {
	if known := v.link(key).ReviewAt; known.IsZero() || due.Before(known) {
		v.links.Update(key, func(l *Link) { l.ReviewAt = due })
	}
}

// compareBeginnings puts the earlier of two incidents first. It reads their keys only in a tie.
func compareBeginnings(a, b time.Duration, keyOfA, keyOfB entity.Key) int {
	if a != b {
		return cmp.Compare(a, b)
	}
	return cmp.Compare(keyOfA, keyOfB)
}
