package engine

import (
	"testing"

	"github.com/rdmawatch/rdmawatch/internal/testkit"
)

type everyRecord struct {
	Meta     meta
	Node     node
	Position position
	Track    track
	Run      run
	File     sharedFile
}

// The sample has every field that a record of the store's format 1 can have. It is never written again.
func TestNoFieldOfFormat1IsRenamedOrDropped(t *testing.T) {
	testkit.Knows[everyRecord](t, "testdata/format1.json")
}
