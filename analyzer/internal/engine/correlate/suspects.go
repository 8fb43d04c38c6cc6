package correlate

import (
	"slices"
	"time"

	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/finding"
)

const (
	// firstWave is how long after a job's first error its others may still be the fault's own. Later ones follow from ranks that exit.
	firstWave = 30 * time.Second
	// maxSuspects is how many nodes may stand out together. More than that share something, and are not each at fault.
	maxSuspects = 3
)

// singleOut returns the nodes that a cluster of errors, earliest first, singles out.
func singleOut(cluster []*failure) []string {
	if len(cluster) < 2 {
		return nil
	}
	var names []string
	for _, suspect := range suspectsByWave(cluster) {
		if sufferedFirst(suspect.node, cluster) {
			return nil
		}
		names = append(names, suspect.node)
	}
	return names
}

// suspectsByWave lets a job's earliest errors decide, where they have times.
func suspectsByWave(cluster []*failure) []*joint {
	ofJob := slices.ContainsFunc(cluster, func(f *failure) bool { return len(f.origins) > 0 })
	undated := slices.ContainsFunc(cluster, func(f *failure) bool { return f.span.Clock != finding.Wall })
	if !ofJob || undated {
		return newAccusations(cluster).standOut()
	}
	end := 1
	for ; end < len(cluster) && cluster[end].span.Began-cluster[0].span.Began <= firstWave; end++ {
		if cluster[end].span.Began-cluster[end-1].span.Began < cascadeDelay {
			continue
		}
		// So few errors can show whom others accuse, but not that only one node reports any.
		early := newAccusations(cluster[:end])
		if suspects := early.standOut(); len(suspects) > 0 && early.accuseAll(suspects, 2) {
			return suspects
		}
	}
	wave := newAccusations(cluster[:end])
	if suspects := wave.standOut(); len(suspects) > 0 || end == len(cluster) {
		return suspects
	}
	// Later errors can bear out an accusation of the first wave, but make none of their own.
	if suspects := newAccusations(cluster).standOut(); wave.accuseAll(suspects, 1) {
		return suspects
	}
	return nil
}

// sufferedFirst reports whether a node lost one peer well before anybody lost it. It may then have exited because of that peer.
func sufferedFirst(suspect string, cluster []*failure) bool {
	var own, accusation *failure
	for _, f := range cluster {
		switch {
		case f.reporter == suspect && f.peer != "" && own == nil:
			own = f
		case f.reporter == suspect && f.peer != "" && f.peer != own.peer:
			return false
		case f.peer == suspect && accusation == nil:
			accusation = f
		}
	}
	if own == nil || accusation == nil || !accusation.mayFollowExit() || own.span.Clock != finding.Wall {
		return false
	}
	answered := slices.ContainsFunc(cluster, func(f *failure) bool { return f.reporter == own.peer && f.peer == suspect })
	return !answered && accusation.span.Began-own.span.Began >= cascadeDelay
}
