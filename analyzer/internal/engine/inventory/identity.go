package inventory

import (
	"slices"
	"time"

	"github.com/rdmawatch/rdmawatch/model"
)

const (
	// rivalTime is longer than heartbeats take to show two agents with one name.
	rivalTime = time.Minute
	// renameTime is how long after a node's first report its former name may fall silent.
	renameTime = 10 * time.Minute
)

// Identity says which agent speaks for a node. Two may use its name, as after an image was cloned,
// and their states would pass for one that keeps changing. The one with the known adapters wins.
type Identity struct {
	// Epoch is that of the agent whose reading was last taken.
	Epoch string `json:"epoch,omitempty"`
	// Unannounced is set when another agent has started, though that one neither said goodbye nor fell silent.
	Unannounced bool `json:"unannounced,omitempty"`
	// RivalUntil is set for a while after such an agent has shown other adapters.
	RivalUntil time.Time `json:"rival_until,omitzero"`
	// Restatements counts the times that the node's agents were asked to send their state again.
	Restatements int `json:"restatements,omitempty"`
}

func (i *Identity) noteStart(epoch string, previousLeft bool) {
	if epoch != i.Epoch && i.Epoch != "" && !previousLeft {
		i.Unannounced = true
	}
}

// endDispute lets whichever agent is left speak for the node.
func (i *Identity) endDispute() { *i = Identity{Restatements: i.Restatements + 1} }

// Speaks reports whether an agent's news of a node's state counts. Its log lines always do.
func (s *Stage) Speaks(name, epoch string, event model.Event) bool {
	node, _ := s.Nodes.Get(name)
	identity := node.Identity
	disputed := node.Presence.Twins || !identity.RivalUntil.IsZero()
	switch {
	case identity.Epoch == "" || identity.Epoch == epoch:
		return true
	case event.Host == nil:
		return !disputed
	}
	known := s.Hardware.Of(name).guids()
	if slices.ContainsFunc(guidsOf(event.Host.Ports), func(guid string) bool { return slices.Contains(known, guid) }) {
		return true
	}
	if disputed {
		return false
	}
	if !identity.Unannounced || len(known) == 0 {
		return true
	}
	// The newcomer's greeting has made the node stale, so the first agent must report again.
	s.Nodes.table.Update(name, func(node *Node) {
		node.Identity.RivalUntil = s.Nodes.db.Now().Add(rivalTime)
		node.Identity.Restatements++
	})
	return false
}

// inheritBaselines returns the ports of the one other node that has exactly a new node's adapters.
// One that still runs, and in another boot, is another machine: guests can be cloned with their GUIDs.
func (s *Stage) inheritBaselines(name string, host *model.Host) []Port {
	other, found := s.Nodes.Get(s.sameMachine(name, guidsOf(host.Ports)))
	if found && (other.Goodbye || other.Presence.Silent || other.BootID == host.BootID) {
		return s.Hardware.Of(other.Name).Ports
	}
	return s.Hardware.Of(name).Ports
}

// FormerName returns the name under which a machine reported before it was renamed, or "".
// The node that is asked about may be either of the two.
func (s *Stage) FormerName(name string) string {
	node, _ := s.Nodes.Get(name)
	now := s.Nodes.db.Now()
	if !node.IsAway() && now.Sub(node.Since) > renameTime {
		return ""
	}
	other, found := s.Nodes.Get(s.sameMachine(name, s.Hardware.Of(name).guids()))
	if !found {
		return ""
	}
	former, current := node, other
	if other.Since.Before(node.Since) {
		former, current = other, node
	}
	hasLeft := former.Goodbye || former.Presence.Silent
	if hasLeft && !current.IsAway() && former.Since.Before(current.Since) && now.Sub(current.Since) <= renameTime {
		return former.Name
	}
	return ""
}

// sameMachine returns the one other node whose ports have exactly these GUIDs, or "".
func (s *Stage) sameMachine(name string, guids []string) (other string) {
	if len(guids) == 0 || s.Addresses.byAddress.Count(guids[0]) > 2 {
		return ""
	}
	for _, holder := range s.Addresses.byAddress.Sorted(guids[0]) {
		if holder == name || !slices.Equal(s.Hardware.Of(holder).guids(), guids) {
			continue
		}
		if other != "" {
			return ""
		}
		other = holder
	}
	return other
}

func guidsOf(ports []model.Port) []string {
	guids := make([]string, len(ports))
	for i := range ports {
		guids[i] = ports[i].GUID
	}
	return tellingGUIDs(guids)
}

func (h Hardware) guids() []string {
	guids := make([]string, 0, len(h.Ports))
	for i := range h.Ports {
		if !h.Ports[i].Missing {
			guids = append(guids, h.Ports[i].GUID)
		}
	}
	return tellingGUIDs(guids)
}

// tellingGUIDs keeps the GUIDs that tell a machine, sorted. An unconfigured function's is zero.
func tellingGUIDs(guids []string) []string {
	guids = slices.DeleteFunc(guids, func(guid string) bool { return GUIDAddress(guid) == "" })
	slices.Sort(guids)
	return slices.Compact(guids)
}
