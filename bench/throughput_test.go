//go:build linux

package bench

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/rdmawatch/rdmawatch/internal/bus"
	"github.com/rdmawatch/rdmawatch/internal/testkit"
	"github.com/rdmawatch/rdmawatch/model"
)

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

func connectSenders(b *testing.B, options bus.Options) (conns []*bus.Conn) {
	for i := range senders {
		conns = append(conns, connect(b, options, fmt.Sprint("sender", i)))
	}
	return conns
}

// lane is a fleet, and what takes its batches.
type lane struct {
	b     *testing.B
	fleet []*simulated
	conns []*bus.Conn
	// taken returns the number of events that have reached their end.
	taken func() uint64
	sent  uint64
	// took is the time of all runs.
	took time.Duration
}

// run has the agents take turns to send so many batches, and waits until those are taken.
func (l *lane) run(batches int) {
	started := time.Now()
	for range batches / len(l.fleet) {
		inParallel(l.fleet, l.conns, func(a *simulated, conn *bus.Conn) { a.send(l.b.Context(), conn, a.errorBatch(len(l.fleet))...) })
	}
	l.sent += uint64(batches * batchEvents)
	testkit.Eventually(l.b, "the events to be taken", func() bool { return l.taken() >= l.sent })
	l.took += time.Since(started)
}

// newBareLane has a plain nats-server that syncs each message, and a consumer that does not even decode them.
func newBareLane(b *testing.B) *lane {
	address := testkit.FreeAddress(b)
	testkit.LaunchSyncedNATS(b, address).Await("Server is ready")
	conn, err := nats.Connect(address)
	testkit.Must(b, err)
	b.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	testkit.Must(b, err)
	stream, err := js.CreateStream(b.Context(), jetstream.StreamConfig{Name: "bare", Subjects: []string{"rw.default.ev.*"}})
	testkit.Must(b, err)
	consumer, err := stream.OrderedConsumer(b.Context(), jetstream.OrderedConsumerConfig{})
	testkit.Must(b, err)
	var consumed atomic.Uint64
	consuming, err := consumer.Consume(func(jetstream.Msg) { consumed.Add(batchEvents) })
	testkit.Must(b, err)
	b.Cleanup(consuming.Stop)
	return &lane{b: b, fleet: newFleet(b, 1000), conns: connectSenders(b, bus.Options{URLs: address}), taken: consumed.Load}
}

// introduce returns once the analyzer has stored a fleet.
func (h *head) introduce(fleet []*simulated, conns []*bus.Conn) {
	inParallel(fleet, conns, func(a *simulated, conn *bus.Conn) { a.send(h.b.Context(), conn, a.introduction()...) })
	testkit.Eventually(h.b, "the fleet", func() bool { return h.status().Ports[model.StateActive] == len(fleet)*portsPerNode })
}

// analyzerLane has an analyzer that knows its fleet, with two open incidents for each node.
type analyzerLane struct {
	lane
	head *head
	// usedBefore is the analyzer's CPU time before the first timed run.
	usedBefore time.Duration
}

func newAnalyzerLane(b *testing.B, size int) *analyzerLane {
	h := startHead(b, "silent_after: 1h\n")
	l := &analyzerLane{head: h, lane: lane{b: b, fleet: newFleet(b, size), conns: connectSenders(b, h.access()), taken: func() uint64 { return h.status().Events }}}
	h.introduce(l.fleet, l.conns)
	l.sent = l.taken()
	l.run(size)
	l.took, l.usedBefore = 0, processorTime(b, h.Process)
	return l
}

// BenchmarkThroughput times events from the first publish until the last is in the store. The bare loop and two
// analyzers take turns, since the machine's speed drifts. Heartbeats cost by the node, and are in BenchmarkFleet.
func BenchmarkThroughput(b *testing.B) {
	const turns, batches = 4, 10_000
	const events = turns * batches * batchEvents
	analyzers, bare := []*analyzerLane{newAnalyzerLane(b, fleetSize), newAnalyzerLane(b, 1000)}, newBareLane(b)
	for range turns {
		bare.run(batches)
		for _, l := range analyzers {
			l.run(batches)
		}
	}
	b.ReportMetric(events/bare.took.Seconds(), "bare-events/s")
	for _, l := range analyzers {
		report := func(value float64, unit string) { b.ReportMetric(value, fmt.Sprint(len(l.fleet), "-nodes-", unit)) }
		// This includes what it has done between its turns, such as compactions.
		report(float64((processorTime(b, l.head.Process)-l.usedBefore).Microseconds())/events, "CPU-µs/event")
		report(events/l.took.Seconds(), "events/s")
		report(100*bare.took.Seconds()/l.took.Seconds(), "%-of-bare")
		report(residentMB(b, l.head.Process, "VmHWM"), "peak-MB")
		own := l.head.page("signature=mem.registration-failed&node=" + l.fleet[7].name).Incidents
		if status := l.head.status(); status.Events != l.sent || status.Lost+status.Malformed > 0 || own[0].Count != (1+turns*batches/len(l.fleet))*batchEvents/5 {
			b.Fatalf("the status is %+v, and one node's count is %d", status, own[0].Count)
		}
	}
}
