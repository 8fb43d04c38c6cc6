//go:build linux

package source

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rdmawatch/rdmawatch/internal/testkit"
	"github.com/rdmawatch/rdmawatch/model"
)

// awaitLines returns the events, once they stand for so many lines.
func (b *bench) awaitLines(want int) (events []model.Event) {
	b.t.Helper()
	lines := 0
	testkit.Eventually(b.t, fmt.Sprint(want, " lines"), func() bool {
		var err error
		events, err = b.Peek(10_000, 1<<30)
		testkit.Must(b.t, err)
		lines = 0
		for _, event := range events {
			lines += 1 + event.Log.Repeats
		}
		return lines >= want
	})
	if lines != want {
		b.t.Fatalf("got %d lines, want %d", lines, want)
	}
	return events
}

// expectFolded allows for the first line, the rest of the first read and the count, and for more only if reading took long.
func (b *bench) expectFolded(lines int, started time.Time) {
	b.t.Helper()
	if events := b.awaitLines(lines); events[0].Log.Repeats != 0 || len(events) > 3+int(time.Since(started)/quietTime) {
		b.t.Errorf("%d events, of which the first has %d repeats", len(events), events[0].Log.Repeats)
	}
}

func TestAMillionIdenticalLinesBecomeACount(t *testing.T) {
	lines := 1_000_000
	if testing.Short() {
		lines = 10_000
	}
	b := newBench(t)
	path, started := testkit.Write(t, b.dir+"/log", ""), time.Now()
	b.follow(Target{Path: path})
	testkit.Append(t, path, strings.Repeat(mark("a"), lines))
	b.expectFolded(lines, started)
}

func TestLinesThatDifferOnlyInTheirStampsBecomeACount(t *testing.T) {
	const lines = 2000
	for name, stamp := range map[string]func(time.Time) string{
		"syslog":  func(at time.Time) string { return at.Format(time.Stamp) + " n1 app[7]: " },
		"RFC3339": func(at time.Time) string { return at.Format(time.RFC3339Nano) + " n1 app: " },
		"dmesg":   func(at time.Time) string { return fmt.Sprintf("[%d.000123] ", at.Unix()%1e5) },
		"Python":  func(at time.Time) string { return at.Format("2006-01-02 15:04:05,000 ") },
		"bracket": func(at time.Time) string { return at.Format("[2006-01-02 15:04:05] ") },
		"UCX":     func(at time.Time) string { return fmt.Sprintf("[%d.000123] [n1:77:0] ", at.Unix()) },
		"OpenSM":  func(at time.Time) string { return at.Format("Jan 02 15:04:05") + " 123456 [4A1B2700] 0x01 -> " },
		"glog":    func(at time.Time) string { return at.Format("E0102 15:04:05.000000") + " 77 net.cc:12] " },
		"kmsg":    func(at time.Time) string { return fmt.Sprintf("3,%d,%d,-;", at.Unix(), at.UnixMilli()) },
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			path, started := testkit.Write(t, b.dir+"/log", ""), time.Now()
			if name == KmsgName {
				b.start(KmsgName, Kmsg{Path: path, Proc: Proc(b.dir)}.Run)
			} else {
				b.follow(Target{Path: path})
			}
			var text strings.Builder
			for i := range lines {
				text.WriteString(stamp(time.Unix(17e8+int64(i), 0)) + mark("a"))
			}
			testkit.Append(t, path, text.String())
			b.expectFolded(lines, started)
		})
	}
}

func TestJournalFoldsRepeatsAndSurvivesAClockThatIsSetBack(t *testing.T) {
	const lines = 2000
	b := newBench(t)
	write := b.journal()
	write(time.Now(), "syslog", "app", "before", 1)
	started := time.Now()
	b.start(JournalName, Journal{Directory: b.dir, WantsKernel: func() bool { return false }}.Run)
	write(time.Now().Add(-24*time.Hour), "syslog", "app", "a", lines)
	b.expectFolded(lines, started)
}

// A file server's clock, or the node's before it jumped, stamps files far from what the node's says.
func TestFileStampsDecideNeitherDiscoveryNorTheTimeOfNewLines(t *testing.T) {
	b := newBench(t)
	b.follow(Target{Path: b.dir + "/*.log"})
	lines := 0
	for name, jump := range map[string]time.Duration{"past": -24 * time.Hour, "future": 24 * time.Hour} {
		for step := range 2 {
			// Through a second name, and with the stamp in place long before the follower reads on.
			hidden := b.dir + "/" + name
			testkit.Append(t, hidden, mark(fmt.Sprint(name, step)))
			testkit.Must(t, os.Chtimes(hidden, time.Time{}, time.Now().Add(jump)))
			if lines++; step == 0 {
				testkit.Must(t, os.Symlink(hidden, hidden+".log"))
			}
			if at := b.awaitLines(lines)[lines-1].Time; step > 0 && time.Since(at).Abs() > time.Hour {
				t.Errorf("a line that was seen being written is dated %s", at)
			}
		}
	}
}

func TestNoCursorPassesLinesThatAreHeldBack(t *testing.T) {
	b := newBench(t)
	path := testkit.Write(t, b.dir+"/log", "")
	b.follow(Target{Path: path + "*"})
	for round := 1; round <= 5; round++ {
		// A new file has all cursors stored.
		testkit.Append(t, path, mark("a"))
		other := testkit.Write(t, fmt.Sprint(path, round), mark("other"))
		testkit.Eventually(t, other, func() bool {
			events, _ := b.Peek(100, 1<<20)
			return slices.ContainsFunc(events, func(e model.Event) bool { return e.Log.Source == other })
		})
	}
	cursors, stored := b.Cursors(), 0
	events, _ := b.Peek(100, 1<<20)
	for _, event := range events {
		if event.Log.Source == path {
			stored += (1 + event.Log.Repeats) * len(mark("a"))
		}
	}
	for key := range cursors {
		if cursor, _ := loadCursor[fileCursor](cursors, key); cursor.Path == path && cursor.Offset > int64(stored) {
			t.Errorf("the file's cursor is at %d, and its events end at %d", cursor.Offset, stored)
		}
	}

	out := newOutlet(b)
	for seq := range uint64(2) {
		out.storedAt = time.Time{}
		testkit.Must(t, out.emit(t.Context(), []model.Event{{Log: &model.Log{Text: "a"}}}, cursorOf(KmsgName, kmsgCursor{Seq: seq})))
	}
	if cursor, _ := loadCursor[kmsgCursor](b.Cursors(), KmsgName); out.folder.holds() && cursor.Seq != 0 {
		t.Error("the kernel log's cursor has passed a repeat")
	}
}

func TestNotifierTellsOfWritesAndNewFiles(t *testing.T) {
	dir, n := t.TempDir(), newNotifier()
	defer n.close()
	file, err := os.Open(testkit.Write(t, dir+"/old", ""))
	testkit.Must(t, err)
	defer file.Close()
	watch := n.watchFile(file)
	n.watchDirectory(dir)
	testkit.Append(t, dir+"/old", "line")
	testkit.Write(t, dir+"/new", "")
	if news := n.wait(t.Context(), time.Minute); !news.written[watch] || !slices.Equal(news.created, []string{"new"}) {
		t.Errorf("got %+v", news)
	}
}
