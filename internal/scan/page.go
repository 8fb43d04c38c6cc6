package scan

import (
	"bytes"
	"strings"
	"time"

	"github.com/rdmawatch/rdmawatch/internal/logtext"
)

// Page is a cleaned run of lines. Lines are parsed only when a search comes near them.
type Page struct {
	buf   []byte
	now   time.Time
	lines map[int]*line
}

// NewPage wraps text that logtext.Clean has seen. now completes partial time stamps.
func NewPage(cleaned []byte, now time.Time) *Page {
	return &Page{buf: cleaned, now: now, lines: map[int]*line{}}
}

type line struct {
	logtext.Line
	start, end int
}

func isBreak(b byte) bool { return b == '\n' || b == logtext.Break }

// lineAt returns the line that holds the byte at offset.
func (p *Page) lineAt(offset int) *line {
	start := offset
	for start > 0 && !isBreak(p.buf[start-1]) {
		start--
	}
	if l, ok := p.lines[start]; ok {
		return l
	}
	end := offset
	for end < len(p.buf) && !isBreak(p.buf[end]) {
		end++
	}
	l := &line{logtext.Parse(string(p.buf[start:end]), p.now), start, end}
	p.lines[start] = l
	return l
}

// maxBlankLines bounds the walk over empty lines, which doubled breaks and markup leave.
const maxBlankLines = 16

// after returns the next line that has text, or nil.
func (p *Page) after(l *line) *line {
	for range maxBlankLines {
		if l.end+1 >= len(p.buf) {
			return nil
		}
		if l = p.lineAt(l.end + 1); l.Text != "" {
			return l
		}
	}
	return nil
}

// before returns the previous line that has text, or nil.
func (p *Page) before(l *line) *line {
	for range maxBlankLines {
		if l.start == 0 {
			return nil
		}
		if l = p.lineAt(l.start - 1); l.Text != "" {
			return l
		}
	}
	return nil
}

// maxWraps is how many lines on either side a wrapped message may reach.
const maxWraps = 6

// unwrapped returns l with the lines around it that may belong to the same message.
func (p *Page) unwrapped(l *line) []*line {
	lines := []*line{l}
	if len(l.Text) > longLine {
		return lines
	}
	for range maxWraps {
		previous := p.before(lines[0])
		if previous == nil || len(previous.Text) > longLine || !previous.Continues(lines[0].Line) {
			break
		}
		lines = append([]*line{previous}, lines...)
	}
	for last, n := l, 0; n < maxWraps; n++ {
		next := p.after(last)
		if next == nil || !last.Continues(next.Line) {
			break
		}
		lines, last = append(lines, next), next
	}
	return lines
}

// passage is lines joined into one text.
type passage struct {
	text   string
	lines  []*line
	starts []int
}

// join puts a space at each break or, when tight, only where one was written.
func join(lines []*line, tight bool) passage {
	if len(lines) == 1 {
		return passage{lines[0].Text, lines, []int{0}}
	}
	var text strings.Builder
	starts := make([]int, len(lines))
	for i, l := range lines {
		if i > 0 && (!tight || lines[i-1].BlankBetween(l.Line)) && !lines[i-1].CutInNumber(l.Line) {
			text.WriteByte(' ')
		}
		starts[i] = text.Len()
		text.WriteString(l.Text)
	}
	return passage{text.String(), lines, starts}
}

// indexAt returns which of the passage's lines holds the byte at offset.
func (p passage) indexAt(offset int) int {
	i := len(p.starts) - 1
	for p.starts[i] > offset {
		i--
	}
	return i
}

// number sets the line numbers of hits, which are in order.
func (p *Page) number(hits []Hit) {
	newlines, counted := 0, 0
	for i := range hits {
		start := hits[i].first.start
		newlines += bytes.Count(p.buf[counted:start], []byte{'\n'})
		hits[i].LineIndex, counted = newlines, start
	}
}
