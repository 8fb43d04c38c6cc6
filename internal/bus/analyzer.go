package bus

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/rdmawatch/rdmawatch/internal/clock"
	"github.com/rdmawatch/rdmawatch/model/control"
)

// PublishControl returns the message's Seq once the stream has stored it.
func (c *Conn) PublishControl(ctx context.Context, message control.Message) (uint64, error) {
	data, err := envelope{Control: &message}.encode()
	if err != nil {
		return 0, err
	}
	ack, err := c.js.Publish(ctx, c.subjects.control(), data)
	for isBusy(err) && clock.Sleep(ctx, 20*time.Millisecond) {
		ack, err = c.js.Publish(ctx, c.subjects.control(), data)
	}
	if err != nil {
		return 0, err
	}
	return ack.Sequence, nil
}

// SubscribeHeartbeats hands over heartbeats, one at a time, until stop is called. handle must not change their lists.
func (c *Conn) SubscribeHeartbeats(handle func(Heartbeat)) (stop func() error, err error) {
	cache := newHeartbeatCache(c.subjects)
	subscription, err := c.nats.Subscribe(c.subjects.allHeartbeats(), func(msg *nats.Msg) {
		if heartbeat := cache.decode(msg.Subject, msg.Data, time.Now()); heartbeat != nil {
			handle(*heartbeat)
		}
	})
	if err != nil {
		return nil, err
	}
	return subscription.Unsubscribe, nil
}

// SendAgentConfig sends a node its config. If that is lost, its next heartbeat shows so.
func (c *Conn) SendAgentConfig(node string, config AgentConfig) {
	data, err := envelope{AgentConfig: &config}.encode()
	if err == nil {
		err = c.nats.Publish(c.subjects.peers(encodeNode(node), analyzerSender), data)
	}
	if errors.Is(err, nats.ErrMaxPayload) {
		c.logProblem(fmt.Errorf("the rules are too large to hand to agents: %w", err))
	}
}
