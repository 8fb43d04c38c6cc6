package spool

import (
	"errors"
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
	epoch, written, taken, refused := s.Epoch(), 0, 0, 0
	for step := range 1500 {
		switch roll := rng.IntN(100); {
		case roll < 3:
			testkit.Must(t, s.Close())
			testkit.Append(t, lastSegment(t, dir), `1234abcd {"events":[{"seq":`)
			if s = open(t, dir, size); s.Epoch() != epoch || written > 0 && string(s.Cursors()["source"]) != strconv.Itoa(written) {
				t.Fatalf("after %d events: epoch %s, cursors %s", written, s.Epoch(), s.Cursors())
			}
		case roll < 15 || step > 1400:
			events, err := s.Peek(1+rng.IntN(12), 1500)
			testkit.Must(t, err)
			for _, event := range events {
				if taken++; event.Log.Line != taken || event.Seq != uint64(taken) {
					t.Fatalf("event %d is line %d with Seq %d", taken, event.Log.Line, event.Seq)
				}
			}
			s.Ack(uint64(taken))
		default:
			if err := s.Append(numbered(written + 1)); errors.Is(err, ErrFull) {
				refused++
			} else if written++; err != nil {
				t.Fatal(err)
			}
		}
	}
	if names, _ := filepath.Glob(dir + "/*.seg"); taken != written || refused == 0 || s.Backlog() != 0 || len(names) > 2 {
		t.Errorf("%d written, %d taken, %d refused, %d segments left", written, taken, refused, len(names))
	}
}

func TestDamagedFrameLeavesAGapAndANewerFormatIsRefused(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir, 1<<20)
	for n := 1; n <= 3; n++ {
		testkit.Must(t, s.Append(numbered(n)))
	}
	testkit.Must(t, s.Close())
	data, err := os.ReadFile(lastSegment(t, dir))
	testkit.Must(t, err)
	testkit.Write(t, lastSegment(t, dir), strings.Replace(string(data), `"line":2`, `"line":7`, 1))
	if events, err := open(t, dir, 1<<20).Peek(10, 1<<20); err != nil || len(events) != 2 || events[1].Seq != 3 {
		t.Errorf("got %+v, %v", events, err)
	}

	header, err := frame{Format: Format + 1, Epoch: "e"}.encode()
	testkit.Must(t, err)
	testkit.Write(t, lastSegment(t, dir), string(header))
	if _, err := Open(dir, 1<<20); err == nil || !strings.Contains(err.Error(), "upgrade rdmawatch") {
		t.Errorf("got %v", err)
	}
}
