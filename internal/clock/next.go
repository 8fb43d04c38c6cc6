package clock

import "time"

// origin gives all of a process's polls one phase.
var origin = time.Now()

// Next returns the next multiple of an interval. Polls that wait for it wake together,
// which costs an idle process less than waking for each. Setting the clock does not move it.
func Next(interval time.Duration) time.Time {
	now := time.Now()
	return now.Add(interval - now.Sub(origin)%interval)
}
