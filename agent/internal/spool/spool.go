// Package spool keeps an agent's events on disk until the stream has them,
// together with its sources' cursors.
//
// It is a run of segment files, each named after its first Seq. A segment is a
// run of frames, one a line: a checksum, a space and JSON. Its first frame holds
// the format, the epoch and every cursor, so that older segments can be deleted.
package spool

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/rdmawatch/rdmawatch/model"
)

const (
	// Format is the version of the frames that this build writes.
	Format       = 1
	segmentBytes = 1 << 20
	ackFile      = "acked"
)

// ErrFull means that there is no room until the stream has taken some events.
var ErrFull = errors.New("the spool is full")

// Cursors holds sources' positions by name. In an update, nil deletes one.
type Cursors map[string]json.RawMessage

// Spool is safe for concurrent use by any number of writers and one reader.
type Spool struct {
	dir      string
	maxBytes int64
	// Appended gets a value when there may be new events.
	Appended chan struct{}

	mutex    sync.Mutex
	epoch    string
	next     uint64
	acked    uint64
	cursors  Cursors
	segments []*segment
	file     *os.File
	// readAt is where in the first segment the reader goes on.
	readAt int64
}

type segment struct {
	path  string
	first uint64
	size  int64
	// headerSize is that of the first frame, which grows with the number of cursors.
	headerSize int64
}

// Open opens the spool in dir, or starts one with a new epoch.
func Open(dir string, maxBytes int64) (*Spool, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	s := &Spool{dir: dir, maxBytes: maxBytes, Appended: make(chan struct{}, 1), next: 1, cursors: Cursors{}}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		name, isSegment := strings.CutSuffix(entry.Name(), ".seg")
		if first, err := strconv.ParseUint(name[:min(len(name), 16)], 16, 64); isSegment && err == nil {
			if err := s.recover(&segment{path: filepath.Join(dir, entry.Name()), first: first}); err != nil {
				return nil, err
			}
		}
	}
	if s.epoch == "" {
		s.epoch = rand.Text()[:16]
	}
	if data, err := os.ReadFile(filepath.Join(dir, ackFile)); err == nil {
		if epoch, seq, _ := strings.Cut(strings.TrimSpace(string(data)), " "); epoch == s.epoch {
			s.acked, _ = strconv.ParseUint(seq, 10, 64)
		}
	}
	// Even if damage has taken the last events, their numbers are not used again.
	s.next = max(s.next, s.acked+1)
	return s, s.rotate()
}

func (s *Spool) recover(seg *segment) error {
	var newer error
	size, err := readFrames(seg.path, 0, -1, func(f frame, _ int64) bool {
		if f.Format > Format {
			newer = fmt.Errorf("%s has format %d, and this rdmawatch reads format %d; upgrade rdmawatch", seg.path, f.Format, Format)
			return false
		}
		if f.Epoch != "" {
			s.epoch, s.cursors = f.Epoch, Cursors{}
		}
		s.moveCursors(f.Cursors)
		if n := len(f.Events); n > 0 {
			s.next = max(s.next, f.Events[n-1].Seq+1)
		}
		return true
	})
	seg.size, s.next = size, max(s.next, seg.first)
	s.segments = append(s.segments, seg)
	return errors.Join(err, newer)
}

func (s *Spool) moveCursors(update Cursors) {
	for name, cursor := range update {
		if s.cursors[name] = cursor; cursor == nil || string(cursor) == "null" {
			delete(s.cursors, name)
		}
	}
}

// rotate starts a segment. Appending only to a fresh one leaves a torn tail harmless.
func (s *Spool) rotate() error {
	generation := 0
	if n := len(s.segments); n > 0 && s.segments[n-1].first == s.next {
		_, _ = fmt.Sscanf(filepath.Base(s.segments[n-1].path)[16:], "-%x", &generation)
		generation++
	}
	seg := &segment{path: filepath.Join(s.dir, fmt.Sprintf("%016x-%08x.seg", s.next, generation)), first: s.next}
	file, size, err := createSegment(seg.path, frame{Format: Format, Epoch: s.epoch, Cursors: s.cursors})
	if err != nil {
		return err
	}
	if s.file != nil {
		_ = s.file.Close() // all that matters in it has been synced, or is in the new header
	}
	seg.size, seg.headerSize = size, size
	s.file, s.segments = file, append(s.segments, seg)
	s.dropDelivered()
	return nil
}

// Epoch tells this spool's numbering from that of any other.
func (s *Spool) Epoch() string { return s.epoch }

// Cursors returns every source's position.
func (s *Spool) Cursors() Cursors {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return maps.Clone(s.cursors)
}

// Backlog returns the number of events that wait.
func (s *Spool) Backlog() uint64 {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.next - 1 - s.acked
}

// Append numbers events and stores them with the cursors that lie after them:
// both or neither. The events are on disk when it returns.
func (s *Spool) Append(events []model.Event, cursors Cursors) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var used int64
	for _, seg := range s.segments {
		used += seg.size
	}
	if len(events) > 0 && used >= s.maxBytes && s.acked < s.next-1 {
		return ErrFull
	}
	if last := s.segments[len(s.segments)-1]; last.size-last.headerSize >= min(segmentBytes, s.maxBytes/4) {
		if err := s.rotate(); err != nil {
			return err
		}
	}
	events = slices.Clone(events)
	for i := range events {
		events[i].Seq = s.next + uint64(i)
	}
	last := s.segments[len(s.segments)-1]
	written, err := writeFrame(s.file, last.size, frame{Events: events, Cursors: cursors}, len(events) > 0)
	if err != nil {
		return err
	}
	last.size, s.next = last.size+written, s.next+uint64(len(events))
	s.moveCursors(cursors)
	select {
	case s.Appended <- struct{}{}:
	default:
	}
	return nil
}

// Peek returns the oldest waiting events: at most maxEvents, and beyond the first no more than about maxBytes.
func (s *Spool) Peek(maxEvents, maxBytes int) (events []model.Event, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.acked >= s.next-1 {
		return nil, nil
	}
	size, full := 0, false
	for i, from := 0, s.readAt; i < len(s.segments) && !full && err == nil; i, from = i+1, 0 {
		_, err = readFrames(s.segments[i].path, from, s.segments[i].size, func(f frame, end int64) bool {
			for _, event := range f.Events {
				if event.Seq <= s.acked {
					continue
				}
				data, _ := json.Marshal(event) // it has just been decoded
				if size += len(data); len(events) == maxEvents || size > maxBytes && len(events) > 0 {
					full = true
					return false
				}
				events = append(events, event)
			}
			if i == 0 && len(events) == 0 {
				s.readAt = end
			}
			return true
		})
	}
	if len(events) == 0 && err == nil {
		// What seemed to wait was in damaged frames. The analyzer will see the gap.
		s.acked = s.next - 1
	}
	return events, err
}

// Ack drops the events up to seq.
func (s *Spool) Ack(seq uint64) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.acked = seq
	// If this is lost, events are sent again and the analyzer drops them.
	_ = os.WriteFile(filepath.Join(s.dir, ackFile), fmt.Appendf(nil, "%s %d\n", s.epoch, seq), 0o600)
	s.dropDelivered()
}

func (s *Spool) dropDelivered() {
	for len(s.segments) > 1 && s.segments[1].first <= s.acked+1 {
		_ = os.Remove(s.segments[0].path) // one that stays is only read again at the next start
		s.segments, s.readAt = s.segments[1:], 0
	}
}

// Close syncs the cursors and closes the spool.
func (s *Spool) Close() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return errors.Join(s.file.Sync(), s.file.Close())
}
