//go:build linux

package lab

import (
	"fmt"
	"slices"
	"testing"

	"github.com/rdmawatch/rdmawatch/model"
)

func (lab roceLab) clockJump(t *testing.T) {
	const day = 24 * 60 * 60
	c := lab.startProbing(t, 2)
	jumpAndLog := func(seconds, wantCount int) {
		c.guests[0].sh(t, fmt.Sprintf("date -s @$(($(date +%%s) + %d)); rm /tmp/job.out; "+
			"echo 'mlx4_core 0000:05:00.0: command 0x4%d timed out (go bit not cleared)' >/tmp/job.out", seconds, wantCount))
		c.await("hca.command-timeout", func(i model.Incident) bool { return i.Count == wantCount })
	}
	jumpAndLog(-day, 1)
	c.wire.drop(func(int, int) bool { return true })
	c.eventually("n1's probes to notice", func() bool {
		events := c.events("--node", "n1", "--kind", "paths", "--limit", "1")
		return slices.ContainsFunc(events[0].Paths.Paths, func(path model.Path) bool { return path.Failure != "" })
	})
	jumpAndLog(day, 2)
}
