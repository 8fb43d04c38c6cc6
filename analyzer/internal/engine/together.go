package engine

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/rdmawatch/rdmawatch/rules"
)

// sharedEvidence is how many symptoms lend a shared root a line of evidence.
const sharedEvidence = 10

// foldSharedCauses makes one incident of the same fault on many nodes at once.
func (p *pass) foldSharedCauses() {
	byRule := map[string][]*track{}
	for _, t := range p.symptoms {
		together := p.rule(t.Rule).Together
		// In files without times, nothing shows that faults came together.
		timeless := t.Began.IsZero() && together != nil && together.Within < time.Hour
		// A fault that was over before the others began is not theirs.
		over := !t.isOpen() && !t.Alert.Owed && t.Parent == "" && !p.snapshot
		if !over && together != nil && p.rule(together.Signature) != nil && p.parents[t] == nil && !t.Shared && t.About.Node != "" && !timeless {
			byRule[t.Rule] = append(byRule[t.Rule], t)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(byRule)) {
		together := p.rule(id).Together
		for _, group := range episodes(byRule[id], func(t *track) (time.Time, time.Time) { return t.Began, t.Began }, together.Within) {
			p.foldGroup(id, together, group)
		}
	}
}

func (p *pass) foldGroup(memberRule string, together *rules.Together, group []*track) {
	var nodes, switches []string
	about := subject{Part: memberRule + " " + group[0].Began.Format(time.RFC3339)}
	known := false
	for _, t := range group {
		nodes = append(nodes, t.About.Node)
		if hardware := t.Incident.Hardware; hardware != nil && hardware.Peer.Name != "" {
			switches = addSorted(switches, 2, hardware.Peer.Name)
		}
		// Once a group has its root, it keeps it while its members recover one by one.
		if root := p.tracks[t.Parent]; root != nil && root.Shared && root.About.Node == "" && !known {
			about, known = root.About, true
		}
	}
	slices.Sort(nodes)
	if nodes = slices.Compact(nodes); len(nodes) < together.Nodes && !known {
		return
	}
	rule := p.rule(together.Signature)
	v := vars{"nodes": strconv.Itoa(len(nodes))}
	if root := p.tracks[trackKey(rule.ID, about)]; known && root != nil {
		v["nodes"] = strconv.Itoa(max(len(nodes), len(root.Incident.Affected)))
	}
	if len(switches) == 1 {
		v["switch"] = switches[0]
	}
	root := p.openShared(rule, about, override(rule.Verdict, together.Verdict), v, group)
	for _, t := range group {
		p.adopt(t, root)
	}
}

// openShared opens or updates a root that stands for its members.
func (p *pass) openShared(rule *rules.Rule, about subject, verdict rules.Verdict, v vars, members []*track) *track {
	root := p.track(rule, about)
	root.Shared, p.shared = true, append(p.shared, root)
	p.members[root] = append(p.members[root], members...)
	members = p.members[root]
	if root.Incident != nil && !root.isOpen() && !slices.ContainsFunc(members, (*track).isOpen) {
		return root
	}

	f := finding{verdict: verdict, current: true}
	var began, firstSeen time.Time
	for i, t := range members {
		f.trusted = f.trusted || t.Incident.Trusted
		f.count += t.Incident.Count
		f.at, f.order = latest(f.at, t.Incident.LastSeen), latest(f.order, t.Ended)
		began, firstSeen = earliest(began, t.Began), earliest(firstSeen, t.Began)
		if i < sharedEvidence && len(t.Incident.Evidence) > 0 {
			f.evidence = append(f.evidence, t.Incident.Evidence[0])
		}
	}
	var before heldIncident
	if root.Incident != nil {
		before = *root.Incident
		if root.isOpen() && before.Count >= f.count && !f.at.After(before.LastSeen) && root.About == about {
			return root
		}
		// The members' counts are totals, not news.
		root.Incident.Count, root.Incident.Evidence, root.Incident.stored = 0, nil, false
		f.count = max(f.count, before.Count)
	}
	p.raise(rule, root, f, v.given)
	root.Incident.Peer, root.Began = "", earliest(root.Began, began)
	if !f.at.IsZero() {
		root.Incident.FirstSeen = earliest(root.Incident.FirstSeen, firstSeen)
	}
	p.commit(root)
	return root
}

// closeSharedRoots resolves the shared roots that have no open symptom left.
func (p *pass) closeSharedRoots() {
	for _, t := range p.sharedRoots() {
		if t.isOpen() && !slices.ContainsFunc(p.members[t], (*track).isOpen) {
			p.resolve(t)
			p.commit(t)
		}
	}
}
