package store

import (
	"errors"
	"fmt"
	"net/url"

	"github.com/rdmawatch/rdmawatch/model"
)

// Delivery is an alert that one receiver has yet to get.
type Delivery struct {
	Receiver string
	Alert    model.Alert
}

func outboxPrefix(receiver string) string { return "outbox/" + url.PathEscape(receiver) + "/" }
func outboxOrder(seq uint64) string       { return fmt.Sprintf("%016x", seq) }

func (w *writer) outbox(deliveries []Delivery, delivered map[string]uint64) {
	for _, delivery := range deliveries {
		put(w, outboxPrefix(delivery.Receiver)+outboxOrder(delivery.Alert.Seq), delivery.Alert, 0)
	}
	for receiver, seq := range delivered {
		var done []string
		w.err = errors.Join(w.err, each(w.txn, outboxPrefix(receiver), "", func(order string, _ []byte) (bool, error) {
			if order <= outboxOrder(seq) {
				done = append(done, order)
			}
			return order < outboxOrder(seq), nil
		}))
		for _, order := range done {
			w.raw(outboxPrefix(receiver)+order, nil, 0)
		}
	}
}

// Outbox returns up to limit of a receiver's waiting alerts after a Seq, oldest first.
func (s *Store) Outbox(receiver string, after uint64, limit int) (alerts []model.Alert, err error) {
	err = eachValue(s, outboxPrefix(receiver), outboxOrder(after), func(alert model.Alert) bool {
		alerts = append(alerts, alert)
		return len(alerts) < limit
	})
	return alerts, err
}
