package model_test

import (
	"testing"

	"github.com/rdmawatch/rdmawatch/internal/testkit"
	"github.com/rdmawatch/rdmawatch/model"
)

type everyAnswer struct {
	Alert  model.Alert
	Event  model.NodeEvent
	Job    model.JobRun
	Node   model.Node
	Oddity model.Oddity
	Status model.Status
}

// The sample has every field that format 1 stores or answers with. It is never written again.
func TestNoFieldOfFormat1IsRenamedOrDropped(t *testing.T) {
	testkit.Knows[everyAnswer](t, "testdata/format1.json")
}
