//go:build linux

package bench

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"runtime/debug"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/rdmawatch/rdmawatch/internal/bus"
	"github.com/rdmawatch/rdmawatch/internal/clock"
	"github.com/rdmawatch/rdmawatch/internal/testkit"
	"github.com/rdmawatch/rdmawatch/model"
	"github.com/rdmawatch/rdmawatch/rules"
)

const fleetSize = 10_000

// BenchmarkFleet has 10,000 agents, each on a connection of its own, start within ten seconds, idle, and then all lose a link at once.
func BenchmarkFleet(b *testing.B) {
	const startTime, idleTime = 10 * time.Second, 15 * time.Second
	// Real agents bring their own processors, so these should take little of the analyzer's.
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	h, fleet := startHead(b, ""), newFleet(b, fleetSize)
	ctx, cancel := context.WithCancel(b.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	catalogue, err := rules.New(nil)
	testkit.Must(b, err)
	builtIn := bus.NewRuleSet(catalogue).Digest
	var briefed atomic.Int64
	conns, started := make([]*bus.Conn, len(fleet)), time.Now()
	for i, a := range fleet {
		clock.Sleep(ctx, time.Until(started.Add(startTime*time.Duration(i)/fleetSize)))
		running.Go(func() {
			conns[i] = connect(b, h.access(), a.name)
			running.Go(func() { a.send(ctx, conns[i], a.introduction()...) })
			a.live(ctx, conns[i], builtIn, sync.OnceFunc(func() { briefed.Add(1) }))
		})
	}
	testkit.Eventually(b, "every agent to be known and briefed", func() bool {
		return briefed.Load() == fleetSize && h.status().Ports[model.StateActive] == fleetSize*portsPerNode
	})
	report := func(value float64, unit string) {
		b.ReportMetric(value, unit)
		b.Logf("%.1f %s, at a peak of %.0f MB so far", value, unit, residentMB(b, h.Process, "VmHWM"))
	}
	report(time.Since(started).Seconds(), "s-to-join")

	clock.Sleep(ctx, 2*idleTime) // probe plans settle
	before := processorTime(b, h.Process)
	clock.Sleep(ctx, idleTime)
	report(100*float64(processorTime(b, h.Process)-before)/float64(idleTime), "idle-%core")
	if open := h.page("all=true").Incidents; len(open) > 0 {
		b.Fatalf("a healthy fleet has %+v", open[0])
	}

	failed := time.Now()
	for i, a := range fleet {
		a.downed.Store(true)
		running.Go(func() { a.send(ctx, conns[i], model.Event{Host: &a.host}) })
	}
	for _, stage := range []struct {
		unit  string
		nodes int
	}{{"s-to-root", 1}, {"s-to-all-affected", fleetSize}} {
		testkit.Eventually(b, stage.unit, func() bool {
			roots := h.page("signature=fabric.outage").Incidents
			if len(roots) > 1 {
				b.Fatalf("one fault has %d roots", len(roots))
			}
			return len(roots) == 1 && len(roots[0].Affected) >= stage.nodes
		})
		report(time.Since(failed).Seconds(), stage.unit)
	}
	testkit.Eventually(b, "one root to explain all", func() bool { return len(h.page("roots=true&limit=2").Incidents) == 1 })
	b.ReportMetric(residentMB(b, h.Process, "VmHWM"), "peak-MB")
}

const (
	batchEvents = 100
	senders     = 8
)

// errorBatch is a node in trouble: mostly errors about a peer, which are the dearest to correlate, and some of its own, and traffic.
func (a *simulated) errorBatch(fleetSize int) []model.Event {
	events, peer := make([]model.Event, batchEvents), simulatedName((a.index^1)%fleetSize)
	for i := range events {
		switch number := strconv.Itoa(rand.IntN(1e9)); i % 5 {
		case 0:
			events[i] = traffic(a.host.Ports[i%portsPerNode])
		case 1:
			events[i].Log = &model.Log{
				Rule: "mem.registration-failed", Pattern: "call", Source: "/scratch/slurm-4410.out", Line: i,
				Text: "UCX ERROR ibv_reg_mr(address=0x7f" + number + ", length=1073741824) failed: Cannot allocate memory",
			}
		default:
			events[i].Log = &model.Log{
				Rule: "transport.retry-exceeded", Pattern: "completion", Source: "/scratch/slurm-4410.out", Line: i, Fields: map[string]string{"peer": peer},
				Text: "NCCL WARN NET/IB : Got completion from peer " + peer + " with error 12, opcode 0, len " + number + ", vendor err 129",
			}
		}
	}
	return events
}

// load has the agents take turns to send so many batches, and returns the number of events.
func load(b *testing.B, fleet []*simulated, conns []*bus.Conn, batches int) uint64 {
	for range batches / len(fleet) {
		inParallel(fleet, conns, func(a *simulated, conn *bus.Conn) { a.send(b.Context(), conn, a.errorBatch(len(fleet))...) })
	}
	return uint64(batches * batchEvents)
}

func connectSenders(b *testing.B, options bus.Options) (conns []*bus.Conn) {
	for i := range senders {
		conns = append(conns, connect(b, options, fmt.Sprint("sender", i)))
	}
	return conns
}

// bareRate returns the events a second of the same senders and batches, a plain nats-server that syncs
// each message, and a consumer that does not even decode them.
func bareRate(b *testing.B, batches int) float64 {
	address, dir := testkit.FreeAddress(b), b.TempDir()
	config := testkit.Write(b, dir+"/nats.conf", fmt.Sprintf("listen: %q\njetstream {store_dir: %q, sync_interval: always}", address, dir))
	server := testkit.Launch(b, exec.Command(testkit.NATSServer(b), "-c", config))
	defer server.Kill()
	server.Await("Server is ready")
	conn, err := nats.Connect(address)
	testkit.Must(b, err)
	defer conn.Close()
	js, err := jetstream.New(conn)
	testkit.Must(b, err)
	stream, err := js.CreateStream(b.Context(), jetstream.StreamConfig{Name: "bare", Subjects: []string{"rw.default.ev.*"}})
	testkit.Must(b, err)
	consumer, err := stream.OrderedConsumer(b.Context(), jetstream.OrderedConsumerConfig{})
	testkit.Must(b, err)
	var consumed atomic.Int64
	consuming, err := consumer.Consume(func(jetstream.Msg) { consumed.Add(1) })
	testkit.Must(b, err)
	defer consuming.Stop()

	fleet, conns := newFleet(b, 1000), connectSenders(b, bus.Options{URLs: address})
	started := time.Now()
	events := load(b, fleet, conns, batches)
	testkit.Eventually(b, "the consumer", func() bool { return consumed.Load() == int64(batches) })
	return float64(events) / time.Since(started).Seconds()
}

// introduce returns once the analyzer has stored a fleet.
func (h *head) introduce(fleet []*simulated, conns []*bus.Conn) {
	inParallel(fleet, conns, func(a *simulated, conn *bus.Conn) { a.send(h.b.Context(), conn, a.introduction()...) })
	testkit.Eventually(h.b, "the fleet", func() bool { return h.status().Ports[model.StateActive] == len(fleet)*portsPerNode })
}

// BenchmarkThroughput times two million events from the first publish until the last is in the store. Each
// node has two open incidents before the clock starts. Heartbeats cost by the node, and are in BenchmarkFleet.
func BenchmarkThroughput(b *testing.B) {
	const batches = 20_000
	for _, size := range []int{1000, fleetSize} {
		b.Run(fmt.Sprint(size, "-nodes"), func(b *testing.B) {
			bare := bareRate(b, batches)
			h, fleet := startHead(b, "silent_after: 1h\n"), newFleet(b, size)
			conns := connectSenders(b, h.access())
			h.introduce(fleet, conns)
			taken := h.status().Events
			run := func(batches int) uint64 {
				events := load(b, fleet, conns, batches)
				taken += events
				testkit.Eventually(b, "the events to be stored", func() bool { return h.status().Events >= taken })
				return events
			}
			run(size)

			started, before := time.Now(), processorTime(b, h.Process)
			events := float64(run(batches))
			rate := events / time.Since(started).Seconds()
			b.ReportMetric(float64((processorTime(b, h.Process)-before).Microseconds())/events, "CPU-µs/event")
			b.ReportMetric(rate, "events/s")
			b.ReportMetric(bare, "bare-events/s")
			b.ReportMetric(100*rate/bare, "%-of-bare")
			b.ReportMetric(residentMB(b, h.Process, "VmHWM"), "peak-MB")
			own := h.page("signature=mem.registration-failed&node=" + fleet[7].name).Incidents
			if status := h.status(); status.Events != taken || status.Lost+status.Malformed > 0 || own[0].Count != (1+batches/size)*batchEvents/5 {
				b.Fatalf("the status is %+v, and one node's count is %d", status, own[0].Count)
			}
		})
	}
}
