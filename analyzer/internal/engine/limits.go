package engine

import (
	"slices"

	"github.com/rdmawatch/rdmawatch/model"
)

// These bound what one agent, broken or hostile, can make the engine keep.
const (
	// longestName is for what becomes part of a record's key.
	longestName = 4096
	// mostRemembered is for files, for their context lines, and for what only sweeps know.
	mostRemembered = 200_000
)

// withinLimits reports whether an agent could have sent an event. Files may hold more.
func withinLimits(event model.Event) bool {
	switch log, host := event.Log, event.Host; {
	case log != nil:
		return len(log.Source) <= longestName && (log.File == nil || len(log.File.ID) <= longestName)
	case host != nil:
		return !host.Partial && len(host.Ports) <= maxPorts && !slices.ContainsFunc(host.Ports, func(p model.Port) bool {
			return len(p.PCI)+len(p.NodeGUID)+len(p.GUID) > longestName
		})
	}
	return true
}
