package bus

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/rdmawatch/rdmawatch/internal/control"
)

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

// ServeHeartbeats hands over heartbeats, one at a time, until stop is called. A nil briefing leaves one unanswered.
func (c *Conn) ServeHeartbeats(answer func(Heartbeat) *Briefing) (stop func() error, err error) {
	subscription, err := c.nats.Subscribe(c.subjects.heartbeat(everyNode), func(msg *nats.Msg) {
		body, err := c.subjects.decode(msg.Subject, msg.Data)
		if err != nil || body.Heartbeat == nil || !strings.HasPrefix(msg.Reply, c.subjects.inbox(body.Heartbeat.Node)+".") {
			return
		}
		briefing := answer(*body.Heartbeat)
		if briefing == nil {
			return
		}
		data, err := envelope{Briefing: briefing}.encode()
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
