package engine

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/rdmawatch/rdmawatch/model"
)

func TestRepeatsAmongManyIncidentsAreCorrelatedLessOftenButNewsAtOnce(t *testing.T) {
	r := newRig(t)
	var many []model.Event
	for i := range 8000 {
		many = append(many, line("hca.firmware-old", "", "kmsg", nil))
		many[i].Log.Host = fmt.Sprint("other", i)
	}
	for batch := range slices.Chunk(many, MaxBatchEvents) {
		r.send("n9", batch...)
	}
	r.send("n1", retryExceeded("n2"), retryExceeded("n3"))
	r.wait(time.Minute)
	r.expect("opened transport.retry-exceeded")
	root := r.told[0].Incident.ID

	r.send("n1", retryExceeded("n2"))
	if r.wait(2 * time.Second); r.kept[root].Count != 2 {
		t.Error("a repeat has had a pass of its own")
	}
	if r.wait(3 * time.Second); r.kept[root].Count != 3 {
		t.Error("a repeat never reaches its root")
	}
	r.send("n1", retryExceeded("n2"), retryExceeded("n4"))
	if r.wait(time.Second); r.kept[root].Count != 5 {
		t.Error("news waits with the repeats")
	}
}
