package spool

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rdmawatch/rdmawatch/internal/testkit"
	"github.com/rdmawatch/rdmawatch/model"
)

func open(t *testing.T, dir string, size int64) *Spool {
	t.Helper()
	s, err := Open(dir, size)
	testkit.Must(t, err)
	return s
}

func numbered(n int) ([]model.Event, Cursors) {
	return []model.Event{{Log: &model.Log{Line: n, Text: strings.Repeat("x", 200)}}}, Cursors{"source": []byte(strconv.Itoa(n))}
}

func lastSegment(t *testing.T, dir string) string {
	t.Helper()
	names, err := filepath.Glob(dir + "/*.seg")
	testkit.Must(t, err)
	return names[len(names)-1]
}

func TestEventsComeOutOnceAndInOrderThroughTornTailsAndAFullSpool(t *testing.T) {
	const size = 8 << 10
	rng, dir := rand.New(rand.NewPCG(1, 1)), t.TempDir()
	s := open(t, dir, size)
	epochs, written, taken, refused := map[int]string{}, 0, 0, 0
	for step := range 1500 {
		switch roll := rng.IntN(100); {
		case roll < 3:
			testkit.Must(t, s.Close())
			testkit.Append(t, lastSegment(t, dir), `1234abcd {"events":[{"seq":`)
			epoch := s.Epoch()
			if s = open(t, dir, size); s.Epoch() == epoch || written > 0 && string(s.Cursors()["source"]) != strconv.Itoa(written) {
				t.Fatalf("after %d events: epoch %s, cursors %s", written, s.Epoch(), s.Cursors())
			}
		case roll < 15 || step > 1400:
			events, err := s.Peek(1+rng.IntN(12), 1500)
			testkit.Must(t, err)
			for _, event := range events {
				if taken++; event.Log.Line != taken || event.Seq != uint64(taken) || s.EpochOf(events[0].Seq) != epochs[taken] {
					t.Fatalf("event %d is line %d with Seq %d", taken, event.Log.Line, event.Seq)
				}
			}
			s.Ack(uint64(taken))
		default:
			if err := s.Append(numbered(written + 1)); errors.Is(err, ErrFull) {
				refused++
			} else if written++; err != nil {
				t.Fatal(err)
			} else {
				epochs[written] = s.Epoch()
			}
		}
	}
	if names, _ := filepath.Glob(dir + "/*.seg"); taken != written || refused == 0 || s.Backlog() != 0 || len(names) > 2 {
		t.Errorf("%d written, %d taken, %d refused, %d segments left", written, taken, refused, len(names))
	}
}

// drain delivers all, and describes each event as its line, or a loss as -N. A | ends each batch.
func drain(t *testing.T, s *Spool, maxEvents int) (text string) {
	t.Helper()
	for {
		events, err := s.Peek(maxEvents, 1<<20)
		if testkit.Must(t, err); len(events) == 0 {
			return text
		}
		for _, event := range events {
			if event.Loss != nil {
				text += fmt.Sprintf("-%d ", event.Loss.Count)
			} else {
				text += fmt.Sprintf("%d ", event.Log.Line)
			}
		}
		s.Ack(events[len(events)-1].Seq)
		text += "| "
	}
}

func TestDamageShowsAsAGapOrBetweenEpochsAsALoss(t *testing.T) {
	for damaged, want := range map[string]string{
		`"line":1`: "-1 | 2 3 | 4 | ", `"line":2`: "1 3 | 4 | ", `"line":3`: "1 2 | -1 | 4 | ", `"format"`: "1 2 3 | 4 | ",
	} {
		dir := t.TempDir()
		s := open(t, dir, 1<<20)
		for n := 1; n <= 3; n++ {
			testkit.Must(t, s.Append(numbered(n)))
		}
		path := lastSegment(t, dir)
		testkit.Must(t, open(t, dir, 1<<20).Append(numbered(4)))
		data, err := os.ReadFile(path)
		testkit.Must(t, err)
		testkit.Write(t, path, strings.Replace(string(data), damaged, `"line":7`, 1))
		if got := drain(t, open(t, dir, 1<<20), 10); got != want {
			t.Errorf("with %s damaged: got %q, want %q", damaged, got, want)
		}
	}
}

func TestTailTornAtAnyByteLosesTheEventAndItsCursorTogether(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir, 1<<20)
	testkit.Must(t, s.Append(numbered(1)))
	path, whole := lastSegment(t, dir), int(s.newest.size)
	testkit.Must(t, s.Append(numbered(2)))
	data, err := os.ReadFile(path)
	testkit.Must(t, err)
	for cut := len(data) - 1; cut >= whole; cut -= 11 {
		// After a power cut, the blocks that were not written may read as zeros.
		for _, tail := range []string{"", strings.Repeat("\x00", len(data)-cut)} {
			torn := filepath.Dir(testkit.Write(t, filepath.Join(t.TempDir(), filepath.Base(path)), string(data[:cut])+tail))
			s := open(t, torn, 1<<20)
			cursor := string(s.Cursors()["source"])
			testkit.Must(t, s.Append(numbered(2)))
			if got := drain(t, s, 10); cursor != "1" || got != "1 | 2 | " {
				t.Fatalf("cut at %d: cursor %s, events %s", cut, cursor, got)
			}
		}
	}
}

func TestCopiesOfASpoolGiveNoTwoEventsOneIdentity(t *testing.T) {
	dir, clone := t.TempDir(), t.TempDir()
	testkit.Must(t, open(t, dir, 1<<20).Append(numbered(1)))
	testkit.Must(t, os.CopyFS(clone, os.DirFS(dir)))
	a, b := open(t, dir, 1<<20), open(t, clone, 1<<20)
	testkit.Must(t, errors.Join(a.Append(numbered(2)), b.Append(numbered(3))))
	if a.EpochOf(1) != b.EpochOf(1) || a.EpochOf(2) == b.EpochOf(2) {
		t.Errorf("the waiting event has %s and %s, and the new ones %s and %s", a.EpochOf(1), b.EpochOf(1), a.EpochOf(2), b.EpochOf(2))
	}
}

func TestFoldedLinesThatInterleaveStayInOneBatch(t *testing.T) {
	s := open(t, t.TempDir(), 1<<20)
	for n, more := range []bool{false, false, true, true, false, false} {
		testkit.Must(t, s.Append([]model.Event{{Log: &model.Log{Line: n + 1, File: &model.FilePosition{More: more}}}}, nil))
	}
	if got := drain(t, s, 4); got != "1 2 | 3 4 5 6 | " {
		t.Error(got)
	}
}

func TestCursorsDoNotPileUpBehindAWaitingEvent(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir, 8<<10)
	testkit.Must(t, s.Append(numbered(1)))
	for n := range 1000 {
		_, cursors := numbered(n)
		testkit.Must(t, s.Append(nil, cursors))
	}
	names, _ := filepath.Glob(dir + "/*.seg")
	if s = open(t, dir, 8<<10); len(names) > 2 || string(s.Cursors()["source"]) != "999" || drain(t, s, 10) != "1 | " {
		t.Errorf("%d segments, cursors %s", len(names), s.Cursors())
	}
}
