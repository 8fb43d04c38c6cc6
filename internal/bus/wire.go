// Package bus is all that rdmawatch does with NATS: the embedded server, the
// stream, the subjects and the bodies of the messages.
package bus

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/rdmawatch/rdmawatch/internal/text/quickjson"
	"github.com/rdmawatch/rdmawatch/model"
	"github.com/rdmawatch/rdmawatch/model/control"
	"github.com/rdmawatch/rdmawatch/model/probe"
)

// wireFormat is the version of the bodies. New fields do not change it.
const wireFormat = 1

// envelope is the body of every message.
type envelope struct {
	Format      int              `json:"v"`
	Batch       *model.Batch     `json:"batch,omitempty"`
	Control     *control.Message `json:"control,omitempty"`
	Heartbeat   *Heartbeat       `json:"heartbeat,omitempty"`
	AgentConfig *AgentConfig     `json:"briefing,omitempty"`
	// ID ties an Answer to its Handshake or Test.
	ID        string           `json:"id,omitempty"`
	Handshake *probe.Handshake `json:"handshake,omitempty"`
	Test      *probe.Test      `json:"test,omitempty"`
	Answer    *probe.Answer    `json:"answer,omitempty"`
}

func (e envelope) encode() ([]byte, error) {
	e.Format = wireFormat
	return json.Marshal(e)
}

// NewerFormatError is about a message from a later version of rdmawatch.
type NewerFormatError struct {
	Subject string
	Format  int
	// FromAnalyzer is set on a control message.
	FromAnalyzer bool
}

func (e *NewerFormatError) Error() string {
	return fmt.Sprintf("a message on %s has format %d, and this rdmawatch reads format %d; upgrade the analyzer", e.Subject, e.Format, wireFormat)
}

// received is a body that the analyzer reads. One of its pointers is set.
type received struct {
	Control   *control.Message
	Heartbeat *Heartbeat
	Batch     *model.Batch
	// EventTexts holds the JSON of each of the batch's events.
	EventTexts [][]byte
	// BatchBytes is the size of its JSON.
	BatchBytes int
}

// incomingEnvelope is an envelope whose batch keeps the places of its events.
type incomingEnvelope struct {
	envelope
	Batch struct {
		model.Batch
		Events quickjson.Spans[model.Event] `json:"events"`
	} `json:"batch"`
}

// decode checks a body against its subject. NATS lets a client choose where an
// answer goes, so arriving on a subject proves nothing about who sent a message.
func (s subjects) decode(subject string, body []byte) (received, error) {
	data, err := unpack(body)
	if err != nil {
		return received{}, err
	}
	var e incomingEnvelope
	// Growing the list would double its cost.
	e.Batch.Events.Values = make([]model.Event, 0, min(bytes.Count(data, []byte(`{"seq":`)), 1000))
	err = quickjson.Unmarshal(data, &e)
	if err != nil {
		// A newer body may have failed before its format was read.
		var version struct {
			Format int `json:"v"`
		}
		_ = quickjson.Unmarshal(data, &version) // err says why
		e.Format = version.Format
	}
	switch batch := e.Batch.Batch; {
	case e.Format > wireFormat:
		return received{}, &NewerFormatError{subject, e.Format, subject == s.control()}
	case err != nil:
		return received{}, err
	case e.Format < 1:
		return received{}, errors.New("the body has no format")
	case e.Control != nil && subject == s.control():
		return received{Control: e.Control}, nil
	case model.ValidNodeName(batch.Node) && subject == s.events(batch.Node):
		batch.Events = e.Batch.Events.Values
		return received{Batch: new(batch), EventTexts: e.Batch.Events.Texts(data), BatchBytes: len(data)}, nil
	case e.Heartbeat != nil && model.ValidNodeName(e.Heartbeat.Node) && subject == s.heartbeat(e.Heartbeat.Node):
		return received{Heartbeat: e.Heartbeat}, nil
	}
	return received{}, errors.New("the body does not belong on its subject")
}
