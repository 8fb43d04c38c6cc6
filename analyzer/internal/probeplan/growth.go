package probeplan

import "time"

const (
	// A spurt is a growth of a directory by a twentieth, and by minSpurt nodes at least.
	minSpurt = 20
	// spurtTime covers one round of heartbeats at their usual interval.
	spurtTime = 6 * time.Second
)

// Growth tells whether a directory is still filling, as when a fleet or its analyzer starts. Routes from it would soon be replaced.
type Growth struct {
	// size is the directory's at the last spurt, or the least since.
	size    int
	spurtAt time.Time
}

// Observe takes the directory after a change.
func (g *Growth) Observe(d *Directory, now time.Time) {
	size := len(d.ports)
	g.size = min(g.size, size)
	if size-g.size >= max(minSpurt, g.size/20) {
		g.size = size
		g.spurtAt = now
	}
}

// IsUnderWay reports whether the last spurt was recent.
func (g *Growth) IsUnderWay(now time.Time) bool { return now.Sub(g.spurtAt) < spurtTime }
