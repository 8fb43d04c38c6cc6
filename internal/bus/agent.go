package bus

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/rdmawatch/rdmawatch/model"
)

// PublishBatch returns once the stream has stored a batch, which must not be empty.
func (c *Conn) PublishBatch(ctx context.Context, batch model.Batch) error {
	data, err := envelope{Batch: &batch}.encode()
	if err != nil {
		return err
	}
	_, err = c.js.Publish(ctx, c.subjects.events(batch.Node), data, jetstream.WithMsgID(c.messageID(batch)))
	if errors.Is(err, jetstream.ErrNoStreamResponse) {
		return fmt.Errorf("NATS has no stream for the cluster %q; has its analyzer run?", string(c.subjects))
	}
	return err
}

// messageID is the same for each try at a batch, and no other node can foresee it. JetStream
// deduplicates across all subjects and tells anyone the last id, so a node could use up another's.
func (c *Conn) messageID(batch model.Batch) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s/%s/%s/%d-%d", c.salt, batch.Node, batch.Epoch, batch.Events[0].Seq, batch.Events[len(batch.Events)-1].Seq))
	return hex.EncodeToString(sum[:16])
}

// SendHeartbeat returns the analyzer's answer.
func (c *Conn) SendHeartbeat(ctx context.Context, heartbeat Heartbeat) (Briefing, error) {
	data, err := envelope{Heartbeat: &heartbeat}.encode()
	if err != nil {
		return Briefing{}, err
	}
	reply, err := c.nats.RequestWithContext(ctx, c.subjects.heartbeat(heartbeat.Node), data)
	if errors.Is(err, context.DeadlineExceeded) {
		c.doubt()
	}
	if err != nil {
		return Briefing{}, err
	}
	var answer envelope
	if err := json.Unmarshal(reply.Data, &answer); err != nil || answer.Briefing == nil {
		return Briefing{}, errors.Join(errors.New("the answer to a heartbeat is no briefing"), err)
	}
	return *answer.Briefing, nil
}
