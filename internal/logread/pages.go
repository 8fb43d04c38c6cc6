package logread

import (
	"bytes"
	"errors"
	"io"
)

const (
	// MaxLineBytes is the longest line that is sure to be read whole.
	MaxLineBytes = 1 << 20
	// pageBytes are read at a time, few enough to stay in a core's cache while they are searched.
	pageBytes = 256 << 10
	// A page shows this much of its neighbours, for messages of several lines.
	contextLines = 48
	contextBytes = 32 << 10
)

// Page is a run of whole lines of one source.
type Page struct {
	Source string
	Data   []byte
	// firstLine is the number of Data's first line. The lines with an index
	// from own up to ownEnd are this page's; the others are context.
	firstLine, own, ownEnd int
}

// LineNumber returns the number in the source of the line with this index on
// the page, or 0 if that line is only context.
func (p Page) LineNumber(index int) int {
	if index < p.own || index >= p.ownEnd {
		return 0
	}
	return p.firstLine + index
}

var newline = []byte{'\n'}

// lastLines returns the offset and number of the last few lines of data, which ends in a newline.
func lastLines(data []byte) (offset, count int) {
	offset = len(data)
	for count < contextLines && offset > 0 {
		start := bytes.LastIndexByte(data[:offset-1], '\n') + 1
		if len(data)-start > contextBytes {
			break
		}
		offset, count = start, count+1
	}
	return offset, count
}

// Recycle takes back the memory of a page that is no longer needed. Any goroutine may call it.
func (w *Walker) Recycle(page Page) { w.spare.Put(&page.Data) }

func (w *Walker) buffer(size int) []byte {
	if spare, ok := w.spare.Get().(*[]byte); ok && cap(*spare) >= size {
		return (*spare)[:size]
	}
	return make([]byte, size, size+contextBytes)
}

// paginate cuts text into pages.
func (w *Walker) paginate(source string, text io.Reader) error {
	page := Page{Source: source, firstLine: 1}
	var carried []byte
	split := false
	for {
		data := w.buffer(len(carried) + pageBytes)
		n, err := io.ReadFull(text, data[copy(data, carried):])
		data = data[:len(carried)+n]
		w.Stats.Bytes += int64(n)
		if err != nil {
			page.Data, page.ownEnd = data, bytes.Count(data, newline)+1
			w.Stats.Lines += page.firstLine - 1 + page.ownEnd - 1
			if len(data) > 0 && data[len(data)-1] != '\n' {
				w.Stats.Lines++
			}
			w.OnPage(page)
			// A decompressor's "unexpected EOF" arrives wrapped, so only ReadFull's own is let pass.
			if errors.Is(err, io.EOF) && n == 0 || err == io.ErrUnexpectedEOF {
				return nil
			}
			return err
		}
		whole := bytes.LastIndexByte(data, '\n') + 1
		ownEndOffset, ahead := lastLines(data[:whole])
		lines := bytes.Count(data[:whole], newline)
		switch {
		case lines-ahead > page.own:
			page.Data, page.ownEnd = data[:whole], lines-ahead
			w.OnPage(page)
			start, behind := lastLines(data[:ownEndOffset])
			carried, page = data[start:], Page{Source: source, firstLine: page.firstLine + page.ownEnd - behind, own: behind}
		case len(data)-whole < MaxLineBytes:
			carried = data
		default:
			if !split {
				w.OnNotice(source + ": a line is longer than 1 MiB, and is read in pieces")
			}
			cut := cutLongLine(data, whole)
			page.Data, page.ownEnd, split = data[:cut], lines+1, true
			w.OnPage(page)
			carried, page = data[cut:], Page{Source: source, firstLine: page.firstLine + lines}
		}
	}
}

// cutLongLine finds a place near the end of data that is likely to be between two messages.
func cutLongLine(data []byte, lineStart int) int {
	from := max(lineStart, len(data)-contextBytes)
	for _, mark := range []string{"</Event>", "\r", `\n`, "<br>", " "} {
		if i := bytes.LastIndex(data[from:], []byte(mark)); i >= 0 {
			return from + i + len(mark)
		}
	}
	return len(data)
}
