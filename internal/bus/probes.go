package bus

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/rdmawatch/rdmawatch/internal/probe"
)

// mostProbeRequests bounds those that one agent works on at a time.
const mostProbeRequests = 64

// Shake sends a handshake to another node's agent.
func (c *Conn) Shake(ctx context.Context, node string, handshake probe.Handshake) (probe.Answer, error) {
	return c.askAgent(ctx, c.subjects.handshakes(node), envelope{Handshake: &handshake})
}

// OrderTest has a node's agent run a test. Only the analyzer may.
func (c *Conn) OrderTest(ctx context.Context, node string, test probe.Test) (probe.Answer, error) {
	return c.askAgent(ctx, c.subjects.tests(node), envelope{Test: &test})
}

func (c *Conn) askAgent(ctx context.Context, subject string, request envelope) (probe.Answer, error) {
	data, err := request.encode()
	if err != nil {
		return probe.Answer{}, err
	}
	reply, err := c.nats.RequestWithContext(ctx, subject, data)
	if err != nil {
		return probe.Answer{}, err
	}
	var answer envelope
	if err := json.Unmarshal(reply.Data, &answer); err != nil || answer.Answer == nil {
		return probe.Answer{}, errors.Join(errors.New("the reply is no answer about probes"), err)
	}
	return *answer.Answer, nil
}

// ServeProbes answers the handshakes and tests for a node, several at a time, until stop is called.
func (c *Conn) ServeProbes(node string, shake func(probe.Handshake) probe.Answer, test func(probe.Test) probe.Answer) (stop func(), err error) {
	busy := make(chan struct{}, mostProbeRequests)
	respond := func(msg *nats.Msg, answer probe.Answer) {
		if data, err := (envelope{Answer: &answer}).encode(); err == nil {
			_ = msg.Respond(data) // the caller has a time-out
		}
	}
	handle := func(msg *nats.Msg) {
		var body envelope
		if json.Unmarshal(msg.Data, &body) != nil || body.Format != wireFormat || !strings.HasPrefix(msg.Reply, "_INBOX") {
			return
		}
		select {
		case busy <- struct{}{}:
		default:
			respond(msg, probe.Answer{Refusal: node + " is busy with other probes"})
			return
		}
		go func() {
			defer func() { <-busy }()
			if body.Handshake != nil && msg.Subject == c.subjects.handshakes(node) {
				respond(msg, shake(*body.Handshake))
			} else if body.Test != nil && msg.Subject == c.subjects.tests(node) {
				respond(msg, test(*body.Test))
			}
		}()
	}
	handshakes, err := c.nats.Subscribe(c.subjects.handshakes(node), handle)
	if err != nil {
		return nil, err
	}
	tests, err := c.nats.Subscribe(c.subjects.tests(node), handle)
	// These fail only if the connection is closed already.
	return func() { _, _ = handshakes.Unsubscribe(), tests.Unsubscribe() }, err
}
