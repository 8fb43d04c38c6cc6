package pathloss

import (
	"slices"

	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/routing"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/state"
	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine/trend"
)

const (
	// A link's counters decide if they have risen by minErrors, and by a tenth of the worst link's.
	minErrors = 100
	dominance = 10
)

// counters tells links apart by the errors that their ends have counted.
type counters struct {
	db     *state.DB
	trend  *trend.Stage
	places places
}

// errorsOn returns how many packets the two ends of a link have lately counted as damaged or discarded.
func (c counters) errorsOn(link routing.Part) (errors uint64) {
	rises := c.trend.RisesOf(c.places.portOf(link))
	for _, counter := range []string{"port_rcv_errors", "symbol_error", "port_xmit_discards"} {
		sum, _ := rises.Sum(counter, c.db.Now(), memory)
		errors += sum
	}
	return errors
}

// narrow returns the links or the switch whose counters stand out among parts that probes cannot tell apart, or nil.
func (c counters) narrow(l *location, found []*location) []routing.Part {
	links := c.places.linksOf(l.parts)
	size := len(links)
	// The errors of a narrower fault's links are that fault's, and say nothing of this one.
	for _, other := range found {
		if theirs := c.places.linksOf(other.parts); len(theirs) < size {
			links = slices.DeleteFunc(links, func(link routing.Part) bool { return slices.Contains(theirs, link) })
		}
	}
	errors := map[routing.Part]uint64{}
	var worst uint64
	for _, link := range links {
		errors[link] = c.errorsOn(link)
		worst = max(worst, errors[link])
	}
	bad := slices.DeleteFunc(slices.Clone(links), func(link routing.Part) bool { return errors[link] < max(minErrors, worst/dominance) })
	if len(bad) == 0 || len(bad) == len(links) {
		return nil
	}
	for _, shared := range c.places.Map().SwitchesOf(bad[0]) {
		own := c.places.Map().LinksOf(shared)
		hasAll := !slices.ContainsFunc(bad, func(link routing.Part) bool { return !slices.Contains(own, link) })
		if hasAll && len(bad) > 1 && 2*len(bad) > len(own) {
			return []routing.Part{shared}
		}
	}
	if len(bad) > maxTied {
		return nil
	}
	return bad
}
