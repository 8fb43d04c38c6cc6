package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/rdmawatch/rdmawatch/model"
)

// sharedFile records which stretches of a file have been counted, and from which reader.
type sharedFile struct {
	Spans    []span    `json:"spans"`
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

// firstToReport lets a line of a file count once, however many agents read it.
// A reader reports in order, so it has covered all between its start and its last line.
func (e *Engine) firstToReport(reader string, p model.FilePosition) bool {
	const mostSpans = 64
	file := e.files[p.ID]
	if file == nil {
		file = &sharedFile{}
		e.files[p.ID] = file
	}
	own := slices.IndexFunc(file.Spans, func(s span) bool { return s.Reader == reader })
	switch {
	case own >= 0 && file.Spans[own].reaches(p):
		// A reader never goes back, unless the file was written anew.
		file.Spans = nil
	case slices.ContainsFunc(file.Spans, func(s span) bool { return s.From <= p.Offset && s.reaches(p) }):
		return false
	}
	counted := span{reader, p.From, p.Offset, p.Index}
	file.Spans = slices.DeleteFunc(file.Spans, func(s span) bool {
		return s.Reader == reader || len(file.Spans) >= mostSpans && s.From >= counted.From && !s.reaches(p)
	})
	file.Spans, file.ForgetAt = append(file.Spans, counted), e.meta.Now.Add(7*24*time.Hour)
	e.changes.mark(fileKind, p.ID)
	e.timers.set(recordID{fileKind, p.ID}, file.ForgetAt)
	return true
}
