package analyzer

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/rdmawatch/rdmawatch/analyzer/internal/engine"
	"github.com/rdmawatch/rdmawatch/internal/bus"
	"github.com/rdmawatch/rdmawatch/internal/control"
	"github.com/rdmawatch/rdmawatch/model"
	"github.com/rdmawatch/rdmawatch/store"
)

const (
	// stepRecords is how many changed records end a step. One more message may add several thousand.
	stepRecords = 1000
	clockCheck  = 50 * time.Millisecond
)

// follow reads the stream from the checkpoint on, until something goes wrong.
func (s *Service) follow(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := s.options.Conn.EnsureStream(ctx)
	if err != nil {
		return err
	}
	from, err := s.resume(stream)
	if err != nil {
		return err
	}
	// When this message comes back, all that went before it has been read.
	awaited, err := s.publishClock(ctx)
	if err != nil {
		return err
	}
	messages, failed := make(chan bus.Message, 256), make(chan error, 1)
	go func() { failed <- s.options.Conn.Read(ctx, stream, from, messages) }()

	// The broker's clock is estimated from its last stamp, since ours may differ.
	var stamp, stampedAt time.Time
	ticker := time.NewTicker(clockCheck)
	defer ticker.Stop()
	for {
		select {
		case err := <-failed:
			return err
		case message := <-messages:
			if stamp, err = s.step(message, messages, awaited); err != nil {
				return err
			}
			stampedAt = time.Now()
		case <-ticker.C:
		}
		if s.needsClock(awaited, stamp.Add(time.Since(stampedAt))) {
			if awaited, err = s.publishClock(ctx); err != nil {
				return err
			}
		}
	}
}

// resume returns where to read on. A stream that is new, or shorter than it was, has lost messages.
func (s *Service) resume(stream bus.Stream) (from uint64, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.checkpoint.Stream == stream.ID && s.checkpoint.Seq <= stream.Last {
		return s.checkpoint.Seq + 1, nil
	}
	if s.checkpoint.Stream != "" {
		s.engine.Apply(engine.Input{Time: time.Now(), Lost: &model.Loss{Source: "the NATS stream", Detail: "the broker came back without it"}})
	}
	s.checkpoint = store.Checkpoint{Stream: stream.ID, Seq: max(stream.First, 1) - 1}
	return s.checkpoint.Seq + 1, s.commit(nil)
}

func digest[T any](value T) string {
	data, _ := json.Marshal(value) // these are plain structs
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:12])
}

func (s *Service) settingsChanged() bool { return !s.wanted.Equal(s.engine.Settings()) }

func (s *Service) needsClock(awaited uint64, brokerNow time.Time) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	due := s.engine.NextDue()
	return s.checkpoint.Seq >= awaited && (!due.IsZero() && !due.After(brokerNow) || s.settingsChanged())
}

// publishClock puts a tick on the stream, with the settings if they have changed.
func (s *Service) publishClock(ctx context.Context) (uint64, error) {
	var message control.Message
	s.locked(func() {
		if s.settingsChanged() {
			message.Settings = new(s.wanted)
		}
	})
	return s.options.Conn.PublishControl(ctx, message)
}

// step applies a message and those that wait behind it, and commits once. It returns the last one's stamp.
func (s *Service) step(message bus.Message, waiting <-chan bus.Message, awaited uint64) (time.Time, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	delivered := map[string]uint64{}
	for count := 1; ; count++ {
		s.apply(message, delivered)
		if len(waiting) == 0 || s.engine.Pending() >= stepRecords || count >= stepRecords || len(delivered) > 0 {
			break
		}
		message = <-waiting
	}
	s.lag, s.caughtUp = message.Pending, s.caughtUp || message.Seq >= awaited
	return message.Time, s.commit(delivered)
}

func (s *Service) apply(message bus.Message, delivered map[string]uint64) {
	if message.Seq <= s.checkpoint.Seq {
		return
	}
	in := engine.Input{Time: message.Time, Batch: message.Batch, Control: message.Control}
	if missed := message.Seq - s.checkpoint.Seq - 1; missed > 0 {
		in.Lost = &model.Loss{Source: "the NATS stream", Count: missed, Detail: "they expired before the analyzer read them"}
	}
	s.checkpoint.Seq = message.Seq
	s.engine.Apply(in)
	switch {
	case message.Malformed != nil:
		s.engine.CountMalformed()
		if count := s.engine.Totals().Malformed; count&(count-1) == 0 { // ever more rarely
			s.options.Logger.Warn("skipped a malformed message", "seq", message.Seq, "reason", message.Malformed, "so_far", count)
		}
	case message.Batch != nil:
		s.presence.see(message.Batch.Node, message.Batch.Backlog, "")
	case message.Control != nil && message.Control.Receipt != nil:
		receipt := message.Control.Receipt
		delivered[receipt.Receiver] = max(delivered[receipt.Receiver], receipt.Seq)
	}
}

// commit stores what the engine has changed. If that fails, the engine goes back to what is stored.
func (s *Service) commit(delivered map[string]uint64) error {
	changes, err := s.engine.TakeChanges()
	step := store.Step{
		Checkpoint: s.checkpoint, State: changes.State, Incidents: changes.Incidents,
		Events: changes.Events, Jobs: changes.Jobs, Delivered: delivered,
	}
	for _, alert := range changes.Alerts {
		for _, sender := range s.options.Senders {
			if sender.Wants(alert.Incident) {
				step.Deliveries = append(step.Deliveries, store.Delivery{Receiver: sender.Name(), Alert: alert})
			}
		}
	}
	if err == nil {
		err = s.options.Store.Commit(step)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("cannot write to the store: %w", err), s.reload())
	}
	for _, alert := range changes.Alerts {
		incident := alert.Incident
		s.options.Logger.Info("incident "+string(alert.Change), "id", incident.ID, "signature", incident.Signature, "where", incident.Place())
	}
	s.suspect(changes.Suspects)
	close(s.committed)
	s.committed = make(chan struct{})
	return nil
}
