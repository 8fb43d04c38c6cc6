//go:build linux

package lab

import (
	"fmt"
	"testing"
	"time"

	"github.com/rdmawatch/rdmawatch/internal/testkit"
)

// BenchmarkProbing measures an agent and its verbs process while they probe two peers, and the same agent paused.
// Emulation inflates all times, so the paused agent is the yardstick.
func BenchmarkProbing(b *testing.B) {
	const settling, window = 10 * time.Second, 40 * time.Second
	kernelDir, provider := findImageParts(b)
	lab := roceLab{binary: buildRdmawatch(b), wire: newWire(b)}
	lab.guests = boot(b, buildImage(b, kernelDir, provider, lab.binary), lab.wire, 3)
	c, g := lab.startProbing(b, 3), lab.guests[0]
	number := func(line string) (value float64) {
		_, err := fmt.Sscan(g.sh(b, line), &value)
		testkit.Must(b, err)
		return value
	}
	measure := func(processes map[string]string) {
		used := func(pid string) float64 {
			return number("cat /proc/" + pid + "/task/*/schedstat | awk '{sum += $1} END {print sum / 1e9}'")
		}
		time.Sleep(settling)
		before, started := map[string]float64{}, time.Now()
		for name, pid := range processes {
			before[name] = used(pid)
		}
		time.Sleep(window)
		for name, pid := range processes {
			b.ReportMetric(100*(used(pid)-before[name])/time.Since(started).Seconds(), name+"-%core")
			for line, unit := range map[string]string{"VmRSS": "-MB", "RssAnon": "-anonymous-MB"} {
				b.ReportMetric(number("awk '/^"+line+":/ {print $2}' /proc/"+pid+"/status")*1024/1e6, name+unit)
			}
		}
	}
	agent := g.sh(b, "cat /tmp/agent.pid")
	measure(map[string]string{"probing-agent": agent, "verbs-process": g.worker(b)})
	mustRun(b, c.command("probe", "pause", g.name))
	measure(map[string]string{"paused-agent": agent})
}
