package bus

import (
	"testing"

	"github.com/rdmawatch/rdmawatch/internal/testkit"
)

// The sample has every field that a message of format 1 can have. It is never written again.
func TestNoFieldOfFormat1IsRenamedOrDropped(t *testing.T) {
	testkit.Knows[envelope](t, "testdata/format1.json")
}
