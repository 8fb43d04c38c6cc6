package analyzer

import (
	"context"

	"github.com/rdmawatch/rdmawatch/internal/control"
	"github.com/rdmawatch/rdmawatch/model"
)

// outbox is the senders' view of the service.
type outbox struct{ *Service }

// Pending is empty until the analyzer has caught up, since a receipt may be among what it has yet to read.
func (o outbox) Pending(receiver string, limit int) ([]model.Alert, error) {
	if !o.Ready() {
		return nil, nil
	}
	return o.options.Store.Outbox(receiver, 0, limit)
}

func (o outbox) Done(ctx context.Context, receiver string, seq uint64) error {
	return o.publishAndWait(ctx, control.Message{Receipt: &control.Receipt{Receiver: receiver, Seq: seq}})
}

func (o outbox) Open() (incidents []model.Incident) {
	o.locked(func() { incidents = o.engine.Told() })
	return incidents
}
