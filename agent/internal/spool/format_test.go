package spool

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rdmawatch/rdmawatch/internal/testkit"
)

func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	testkit.Must(t, err)
	all := map[string]string{}
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		testkit.Must(t, err)
		all[entry.Name()] = string(data)
	}
	return all
}

func TestNewerFormatIsRefusedAndLeftUntouched(t *testing.T) {
	for _, name := range []string{fmt.Sprintf(segmentName, 9, 0, "AAAAAAAAAAAAAAAA"), "named-otherwise.seg"} {
		dir := t.TempDir()
		testkit.Must(t, open(t, dir, 1<<20).Append(numbered(1)))
		header := fmt.Appendf(nil, `{"cursors":["of another type"],"format":%d}`, Format+1)
		testkit.Write(t, filepath.Join(dir, name), fmt.Sprintf("%s %s\n\x00\x01", checksum(header), header))
		testkit.Write(t, dir+"/.half.seg-1", "made")
		before := contents(t, dir)
		if _, err := Open(dir, 1<<20); err == nil || !strings.Contains(err.Error(), "upgrade rdmawatch") || !strings.Contains(err.Error(), name) {
			t.Errorf("got %v", err)
		}
		if diff := cmp.Diff(before, contents(t, dir)); diff != "" {
			t.Error(diff)
		}
	}
}

// The sample is never written anew: every later build must open it as it is.
func TestSampleOfFormat1GivesUpAllThatItHolds(t *testing.T) {
	dir, stored := t.TempDir(), map[float64]map[string]any{}
	testkit.Must(t, os.CopyFS(dir, os.DirFS("testdata/format1")))
	for _, text := range contents(t, dir) {
		for line := range strings.Lines(text) {
			var f struct{ Events []map[string]any }
			testkit.Must(t, json.Unmarshal([]byte(line[9:]), &f))
			for _, event := range f.Events {
				stored[event["seq"].(float64)] = event
			}
		}
	}
	s, batches := open(t, dir, 1<<20), ""
	for s.Backlog() > 0 {
		events, err := s.Peek(100, 1<<20)
		testkit.Must(t, err)
		batches += fmt.Sprintf("%.1s %d-%d ", s.EpochOf(events[0].Seq), events[0].Seq, events[len(events)-1].Seq)
		for _, event := range events {
			var sent map[string]any
			data, err := json.Marshal(event)
			testkit.Must(t, errors.Join(err, json.Unmarshal(data, &sent)))
			if diff := cmp.Diff(stored[float64(event.Seq)], sent); diff != "" {
				t.Error(diff)
			}
		}
		s.Ack(events[len(events)-1].Seq)
	}
	if cursors := s.Cursors(); batches != "A 2-4 B 5-8 " || len(cursors) != 5 || string(cursors["shed"]) != "6" {
		t.Errorf("the batches %s, and the cursors %s", batches, cursors)
	}
}
