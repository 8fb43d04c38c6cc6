package bus

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/rdmawatch/rdmawatch/internal/control"
	"github.com/rdmawatch/rdmawatch/model"
)

const (
	streamAge   = 7 * 24 * time.Hour
	streamBytes = 1 << 30
	// checkInterval is how often a reader makes sure that its stream is still the same one.
	checkInterval = 5 * time.Second
)

// Stream describes the cluster's stream.
type Stream struct {
	// ID changes if the stream is lost and made again.
	ID          string
	First, Last uint64
}

// Message is one message of the stream.
type Message struct {
	Seq  uint64
	Time time.Time
	// Pending is the number of messages behind it.
	Pending uint64
	Batch   *model.Batch
	Control *control.Message
	// Malformed says why it has neither.
	Malformed error
}

// EnsureStream creates the stream if there is none. An existing one keeps the limits that a site gave it.
func (c *Conn) EnsureStream(ctx context.Context) (Stream, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	stream, err := c.js.Stream(ctx, c.subjects.stream())
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		stream, err = c.js.CreateStream(ctx, jetstream.StreamConfig{
			Name: c.subjects.stream(), Subjects: []string{c.subjects.events(everyNode), c.subjects.control()},
			Storage: jetstream.FileStorage, MaxAge: streamAge, MaxBytes: streamBytes,
			// The creation time is no identity: a cluster's servers may disagree on it.
			Metadata: map[string]string{"rdmawatch.id": time.Now().UTC().Format(time.RFC3339Nano)},
		})
	}
	if err != nil {
		return Stream{}, fmt.Errorf("stream %s: %w", c.subjects.stream(), err)
	}
	info := stream.CachedInfo()
	id := info.Config.Metadata["rdmawatch.id"]
	if id == "" {
		id = info.Created.UTC().Format(time.RFC3339)
	}
	return Stream{id, info.State.FirstSeq, info.State.LastSeq}, nil
}

// Read sends a stream's messages from a Seq on, in order, until ctx ends or the
// stream may have changed. It acknowledges nothing: the caller's checkpoint
// alone decides where reading resumes.
func (c *Conn) Read(ctx context.Context, stream Stream, from uint64, out chan<- Message) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	connection := c.connectedAt.Load()
	consumer, err := c.js.OrderedConsumer(ctx, c.subjects.stream(), jetstream.OrderedConsumerConfig{
		DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: from, InactiveThreshold: time.Minute,
	})
	if err != nil {
		return err
	}
	consuming, err := consumer.Consume(func(msg jetstream.Msg) {
		metadata, err := msg.Metadata()
		if err != nil || c.connectedAt.Load() != connection {
			cancel()
			return
		}
		body, err := c.subjects.decode(msg.Subject(), msg.Data())
		select {
		case out <- Message{metadata.Sequence.Stream, metadata.Timestamp, metadata.NumPending, body.Batch, body.Control, err}:
		case <-ctx.Done():
		}
	}, jetstream.PullMaxBytes(8<<20))
	if err != nil {
		return err
	}
	defer consuming.Stop()

	watch := time.NewTicker(checkInterval / 20)
	defer watch.Stop()
	for round := 1; ; round++ {
		select {
		case <-ctx.Done():
			return errors.New("reading was interrupted")
		case <-watch.C:
		}
		if c.connectedAt.Load() != connection {
			return errors.New("the connection was interrupted")
		}
		if round%20 != 0 {
			continue
		}
		if current, err := c.EnsureStream(ctx); err != nil || current.ID != stream.ID {
			return errors.Join(errors.New("the stream has gone"), err)
		}
	}
}

// PublishControl returns the message's Seq once the stream has stored it.
func (c *Conn) PublishControl(ctx context.Context, message control.Message) (uint64, error) {
	data, err := envelope{Control: &message}.encode()
	if err != nil {
		return 0, err
	}
	ack, err := c.js.Publish(ctx, c.subjects.control(), data)
	if err != nil {
		return 0, err
	}
	return ack.Sequence, nil
}

// ServeHeartbeats answers heartbeats, one at a time, until stop is called.
func (c *Conn) ServeHeartbeats(answer func(Heartbeat) Briefing) (stop func() error, err error) {
	subscription, err := c.nats.Subscribe(c.subjects.heartbeat(everyNode), func(msg *nats.Msg) {
		body, err := c.subjects.decode(msg.Subject, msg.Data)
		if err != nil || body.Heartbeat == nil || !strings.HasPrefix(msg.Reply, c.subjects.inbox(body.Heartbeat.Node)+".") {
			return
		}
		data, err := envelope{Briefing: new(answer(*body.Heartbeat))}.encode()
		if err == nil {
			err = msg.Respond(data)
		}
		if errors.Is(err, nats.ErrMaxPayload) {
			c.complain(fmt.Errorf("the rules are too large to hand to agents: %w", err))
		}
	})
	if err != nil {
		return nil, err
	}
	return subscription.Unsubscribe, nil
}
