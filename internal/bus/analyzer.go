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

// ServeHeartbeats hands over heartbeats, one at a time, until stop is called. Each may be answered later, or never.
func (c *Conn) ServeHeartbeats(hear func(heartbeat Heartbeat, answer func(Briefing))) (stop func() error, err error) {
	subscription, err := c.nats.Subscribe(c.subjects.heartbeat(everyNode), func(msg *nats.Msg) {
		body, err := c.subjects.decode(msg.Subject, msg.Data)
		if reply := msg.Reply; err == nil && body.Heartbeat != nil && strings.HasPrefix(reply, c.subjects.inbox(body.Heartbeat.Node)+".") {
			hear(*body.Heartbeat, func(briefing Briefing) { c.brief(reply, briefing) })
		}
	})
	if err != nil {
		return nil, err
	}
	return subscription.Unsubscribe, nil
}

func (c *Conn) brief(inbox string, briefing Briefing) {
	data, err := envelope{Briefing: &briefing}.encode()
	if err == nil {
		err = c.nats.Publish(inbox, data)
	}
	if errors.Is(err, nats.ErrMaxPayload) {
		c.complain(fmt.Errorf("the rules are too large to hand to agents: %w", err))
	}
}
