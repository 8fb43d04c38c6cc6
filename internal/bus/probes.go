package bus

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/rdmawatch/rdmawatch/internal/probe"
)

// mostProbeRequests bounds those that one agent works on at a time.
const mostProbeRequests = 64

// analyzerToken stands for the analyzer in a subject. No node's name encodes to it.
const analyzerToken = "_"

// answers begins the subjects of answers about probes, which end in a requestID. They name both
// ends by their tokens, as a handshake's subject does, so that permissions can hold each to its name.
func (s subjects) answers(to, from string) string {
	return "rw." + string(s) + ".answer." + to + "." + from + "."
}

var requestID = regexp.MustCompile(`^\w{1,64}$`)

// Shake sends a handshake to another node's agent.
func (c *Conn) Shake(ctx context.Context, node string, handshake probe.Handshake) (probe.Answer, error) {
	return c.askAgent(ctx, node, c.subjects.handshakes(node)+"."+c.self, envelope{Handshake: &handshake})
}

// OrderTest has a node's agent run a test. Only the analyzer may.
func (c *Conn) OrderTest(ctx context.Context, node string, test probe.Test) (probe.Answer, error) {
	return c.askAgent(ctx, node, c.subjects.tests(node), envelope{Test: &test})
}

// askAgent does without the inbox, whose name a node must not learn: it could have JetStream acknowledge to it.
func (c *Conn) askAgent(ctx context.Context, node, subject string, request envelope) (probe.Answer, error) {
	data, err := request.encode()
	if err != nil {
		return probe.Answer{}, err
	}
	replies, err := c.nats.SubscribeSync(c.subjects.answers(c.self, encodeNode(node)) + rand.Text())
	if err != nil {
		return probe.Answer{}, err
	}
	defer replies.Unsubscribe() //nolint:errcheck // it fails only if the connection is closed already
	if err := c.nats.PublishRequest(subject, replies.Subject, data); err != nil {
		return probe.Answer{}, err
	}
	reply, err := replies.NextMsgWithContext(ctx)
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
		sender, isHandshake := strings.CutPrefix(msg.Subject, c.subjects.handshakes(node)+".")
		if !isHandshake {
			sender = analyzerToken
		}
		var body envelope
		id, toSender := strings.CutPrefix(msg.Reply, c.subjects.answers(sender, encodeNode(node)))
		if !toSender || !requestID.MatchString(id) || json.Unmarshal(msg.Data, &body) != nil || body.Format != wireFormat {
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
			if body.Handshake != nil && isHandshake {
				respond(msg, shake(confine(*body.Handshake, sender)))
			} else if body.Test != nil && !isHandshake {
				respond(msg, test(*body.Test))
			}
		}()
	}
	handshakes, err := c.nats.Subscribe(c.subjects.handshakes(node)+".*", handle)
	if err != nil {
		return nil, err
	}
	tests, err := c.nats.Subscribe(c.subjects.tests(node), handle)
	// These fail only if the connection is closed already.
	return func() { _, _ = handshakes.Unsubscribe(), tests.Unsubscribe() }, err
}

// confine puts the sender's name before that of a lease, so that no node can touch another's.
func confine(handshake probe.Handshake, sender string) probe.Handshake {
	leases := []*string{&handshake.Renew, &handshake.Close}
	if handshake.Open != nil {
		leases = append(leases, &handshake.Open.Lease)
	}
	for _, lease := range leases {
		if *lease != "" {
			*lease = sender + "/" + *lease
		}
	}
	return handshake
}
