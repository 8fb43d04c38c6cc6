package source

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/rdmawatch/rdmawatch/internal/clock"
	"github.com/rdmawatch/rdmawatch/internal/logtext"
	"github.com/rdmawatch/rdmawatch/model"
)

// JournalName is the name of the systemd journal's source.
const JournalName = "journal"

// Journal reads the systemd journal through journalctl, which needs no cgo.
type Journal struct {
	// Directory, if set, holds the journal to read instead of the system's.
	Directory string
	// WantsKernel tells whether the kernel's messages are needed, because kmsg cannot give them.
	WantsKernel func() bool
}

type journalCursor struct {
	Cursor string `json:"cursor,omitempty"`
	// Since is where to start while there is no cursor, or if journalctl rejects it.
	Since time.Time `json:"since"`
}

func (j Journal) command(ctx context.Context, args ...string) *exec.Cmd {
	if j.Directory != "" {
		args = append(args, "--directory", j.Directory)
	}
	command := exec.CommandContext(ctx, "journalctl", append(args, "--quiet", "--no-pager")...)
	command.WaitDelay = time.Second
	dieWithParent(command)
	return command
}

func (j Journal) has(ctx context.Context, args ...string) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	output, err := j.command(ctx, append(args, "--lines=1", "--output=json")...).Output()
	return len(bytes.TrimSpace(output)) > 0, err
}

// HasKernel reports whether the journal shows us the kernel's messages.
func (j Journal) HasKernel(ctx context.Context) bool {
	found, _ := j.has(ctx, "--dmesg")
	return found
}

// Run reads until ctx ends. At the very first start it begins with what comes next.
func (j Journal) Run(ctx context.Context, sink Sink) {
	// journalctl ends with the thread that started it, so that thread must stay ours.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if _, known := loadCursor[journalCursor](sink.Cursors(), JournalName); !known {
		if sink.Emit(ctx, nil, cursorOf(JournalName, journalCursor{Since: time.Now()})) != nil {
			return
		}
	}
	for worked := false; ctx.Err() == nil; {
		found, err := j.has(ctx)
		if found || worked || err == nil && j.Directory != "" {
			worked, err = true, j.follow(ctx, sink)
		}
		state, wait := model.Source{Name: JournalName, State: model.SourceAbsent, Detail: "there is no journal that this user may read"}, 5*time.Minute
		switch {
		case ctx.Err() != nil:
			return
		case errors.Is(err, exec.ErrNotFound) && j.Directory == "":
			state.Detail = "journalctl is not installed"
		case worked, j.Directory != "":
			state, wait = failure(JournalName, err), retryInterval
		}
		sink.Report(ctx, state)
		clock.Sleep(ctx, wait)
	}
}

// follow never returns nil.
func (j Journal) follow(ctx context.Context, sink Sink) error {
	cursor, _ := loadCursor[journalCursor](sink.Cursors(), JournalName)
	start := fmt.Sprintf("--since=@%d", cursor.Since.Unix())
	if cursor.Cursor != "" {
		start = "--after-cursor=" + cursor.Cursor
	}
	runCtx, stop := context.WithCancel(ctx)
	defer stop()
	command := j.command(runCtx, "--follow", "--no-tail", "--merge", "--all", "--output=json", start)
	var complaints bytes.Buffer
	command.Stderr = &complaints
	output, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return err
	}
	sink.Report(ctx, model.Source{Name: JournalName, State: model.SourceOK, Detail: j.Directory})

	entries := make(chan logtext.JournalEntry, 64)
	go readEntries(output, entries)
	out, matcher := throttle{sink: sink}, recordMatcher{source: JournalName}
	err = gather(entries, func(run []logtext.JournalEntry) error {
		var records []record
		for _, entry := range run {
			r := entry.Record()
			// --since has whole seconds only. Our own log may quote what it found.
			wanted := entry.Identifier != "rdmawatch" && (entry.Transport != "kernel" || j.WantsKernel())
			if wanted && (cursor.Cursor != "" || !r.Time.Before(cursor.Since)) {
				records = append(records, record{r.Syslog(), r.Time, entry.FromKernel()})
			}
		}
		last := run[len(run)-1]
		cursor = journalCursor{string(last.Cursor), last.Record().Time}
		return out.emit(ctx, matcher.events(sink.Matcher(), records), cursorOf(JournalName, cursor))
	})
	stop()
	for range entries { // lets the reader end
	}
	out.flush(ctx)
	_ = command.Wait() // it has been stopped, or says why on standard error
	if strings.Contains(complaints.String(), "cursor") {
		err = cmp.Or(err, sink.Emit(ctx, nil, cursorOf(JournalName, journalCursor{Since: cursor.Since.Add(time.Microsecond)})))
	}
	return cmp.Or(err, fmt.Errorf("journalctl ended: %.200s", strings.TrimSpace(complaints.String())))
}

// readEntries skips entries too large to be log lines, such as core dumps.
func readEntries(output io.Reader, entries chan<- logtext.JournalEntry) {
	defer close(entries)
	reader := bufio.NewReaderSize(output, 256<<10)
	for oversized := false; ; {
		line, err := reader.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return
		}
		var entry logtext.JournalEntry
		if err == nil && !oversized && json.Unmarshal(line, &entry) == nil && entry.Cursor != "" {
			entries <- entry
		}
		oversized = err != nil
	}
}
