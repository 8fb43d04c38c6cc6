package bus

import (
	"context"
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
	// JetStream deduplicates across all subjects, so the id must name the node.
	id := fmt.Sprintf("%s/%s/%d-%d", batch.Node, batch.Epoch, batch.Events[0].Seq, batch.Events[len(batch.Events)-1].Seq)
	_, err = c.js.Publish(ctx, c.subjects.events(batch.Node), data, jetstream.WithMsgID(id))
	if errors.Is(err, jetstream.ErrNoStreamResponse) {
		return fmt.Errorf("NATS has no stream for the cluster %q; has its analyzer run?", string(c.subjects))
	}
	return err
}

// SendHeartbeat returns the analyzer's answer.
func (c *Conn) SendHeartbeat(ctx context.Context, heartbeat Heartbeat) (Briefing, error) {
	data, err := envelope{Heartbeat: &heartbeat}.encode()
	if err != nil {
		return Briefing{}, err
	}
	reply, err := c.nats.RequestWithContext(ctx, c.subjects.heartbeat(heartbeat.Node), data)
	if err != nil {
		return Briefing{}, err
	}
	var answer envelope
	if err := json.Unmarshal(reply.Data, &answer); err != nil || answer.Briefing == nil {
		return Briefing{}, errors.Join(errors.New("the answer to a heartbeat is no briefing"), err)
	}
	return *answer.Briefing, nil
}
