package engine

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/rdmawatch/rdmawatch/model"
)

const mostSpans, mostRepeats = 64, 1 << 30

// sharedFile records which stretches of a file have been counted, and from which reader.
type sharedFile struct {
	Spans []span `json:"spans"`
	// Job is the last whose output the file was.
	Job      string    `json:"job,omitempty"`
	ForgetAt time.Time `json:"forget_at"`
}

type span struct {
	Reader string `json:"reader"`
	From   int64  `json:"from"`
	// Last and Index place the last match that was counted.
	Last  int64 `json:"last"`
	Index int   `json:"index,omitempty"`
}

func (s span) reaches(p model.FilePosition) bool {
	return cmp.Or(cmp.Compare(s.Last, p.Offset), s.Index-p.Index) >= 0
}

// unreported lets a line of a file count once, however many agents read it and however they fold its repeats.
// It returns what other readers have left of a log event, or nil. A reader reports in order, so it has
// covered all between its start and its last line.
func (e *Engine) unreported(reader string, log *model.Log) *model.Log {
	if log.File == nil {
		return log
	}
	p := *log.File
	file := e.files[p.ID]
	if file == nil {
		if len(e.files) >= mostRemembered {
			return log
		}
		file = &sharedFile{}
		e.files[p.ID] = file
	}
	// A reader never goes back, unless the file was written anew. A job that is run again does that, often on other nodes.
	job := tidy(strings.Join(log.Jobs, " "))
	if slices.ContainsFunc(file.Spans, func(s span) bool { return s.Reader == reader && s.reaches(p) }) || job != "" && file.Job != "" && job != file.Job {
		file.Spans = nil
	}
	others := slices.DeleteFunc(slices.Clone(file.Spans), func(s span) bool { return s.Reader == reader })
	lines, covered := coverage(p, others)
	if covered == lines {
		return nil
	}
	counted := span{reader, p.From, p.Offset, p.Index}
	// Until the reader has said all about this stretch, the others' spans are needed.
	if len(others) >= mostSpans && !p.More {
		others = slices.DeleteFunc(others, func(s span) bool { return s.From >= counted.From && !s.reaches(p) })
	}
	others = append(others, counted)
	file.Spans, file.Job, file.ForgetAt = others, cmp.Or(job, file.Job), e.meta.Now.Add(7*24*time.Hour)
	e.changes.mark(fileKind, p.ID)
	e.timers.set(recordID{fileKind, p.ID}, file.ForgetAt)

	// Each line stands for equally many occurrences, as a syslog daemon may have folded them first.
	rest := *log
	rest.Repeats = int(max(int64(occurrences(log))/lines, 1)*(lines-covered)) - 1
	return &rest
}

// coverage returns the number of an event's lines, and how many of them lie within spans.
func coverage(p model.FilePosition, spans []span) (lines, covered int64) {
	// Stretches are disjoint, and include both ends.
	var stretches [][2]int64
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.From, b.From) })
	for _, s := range spans {
		if s.Index < p.Index {
			s.Last--
		}
		if n := len(stretches); n > 0 {
			s.From = max(s.From, stretches[n-1][1]+1)
		}
		if s.From <= s.Last {
			stretches = append(stretches, [2]int64{s.From, s.Last})
		}
	}
	add := func(first, gap, count int64) {
		lines += count
		for _, stretch := range stretches {
			if from, to := max(stretch[0], first), min(stretch[1], first+gap*(count-1)); from <= to {
				covered += (to-first)/gap - (from-first+gap-1)/gap + 1
			}
		}
	}
	offset := p.Offset
	add(offset, 1, 1)
	for _, stride := range slices.Backward(p.Earlier) {
		gap, count := stride[0], stride[1]
		if gap <= 0 || count <= 0 || count > offset/gap || lines+count > mostRepeats {
			break // no agent sends such
		}
		offset -= gap * count
		add(offset, gap, count)
	}
	return lines, covered
}

// occurrences returns how many messages a log event stands for.
func occurrences(log *model.Log) int { return 1 + min(max(log.Repeats, 0), mostRepeats) }
