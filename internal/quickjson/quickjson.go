// Package quickjson reads and writes what encoding/json does, in about half the time. It is for what
// the analyzer handles by the thousand, and not for text that goes into a web page.
package quickjson

import (
	"bytes"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	v1 "github.com/go-json-experiment/json/v1"
)

// The legacy errors would cost a pass over the input before it is decoded.
var options = json.JoinOptions(v1.DefaultOptionsV1(), v1.ReportErrorsWithLegacySemantics(false), jsontext.EscapeForHTML(false), jsontext.EscapeForJS(false))

// Marshal returns a value's JSON.
func Marshal[T any](value *T) ([]byte, error) { return json.Marshal(value, options) }

// Write adds a value's JSON, which has no line break, to a buffer.
func Write[T any](to *bytes.Buffer, value *T) error { return json.MarshalWrite(to, value, options) }

// Unmarshal stops at the first error.
func Unmarshal[T any](data []byte, value *T) error { return json.Unmarshal(data, value, options) }
