// Package scan runs many regular expressions over log text at once. It searches
// whole buffers for literals that the expressions require and parses only the
// lines that hit. Matching ignores case, prefixes and spacing, and sees through
// wrapped lines and lost line breaks.
package scan

import (
	"cmp"
	"regexp"
	"regexp/syntax"
	"slices"
	"sync"
)

// Set is a list of expressions. It is safe for concurrent use.
type Set struct {
	exprs  []func() *regexp.Regexp
	filter filter
	// everywhere lists the expressions that have no literal to search for.
	everywhere []int
	// once marks the expressions of which a page's first match is enough.
	once []bool
}

// Check reports what is wrong with an expression, if anything.
func Check(expr string) error {
	_, err := syntax.Parse(expr, syntax.Perl|syntax.FoldCase)
	return err
}

// Lazy returns a function that compiles a checked expression on first use, to
// match without regard to case. Most are never needed, and start-up must be quick.
func Lazy(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?i)" + expr) })
}

// Compile builds a Set.
func Compile(exprs []string) (*Set, error) {
	set := &Set{filter: filter{byGram: map[uint32][]literal{}}, once: make([]bool, len(exprs))}
	for i, expr := range exprs {
		parsed, err := syntax.Parse(expr, syntax.Perl|syntax.FoldCase)
		if err != nil {
			return nil, err
		}
		set.exprs = append(set.exprs, Lazy(expr))
		literals := requiredLiterals(parsed)
		if literals == nil {
			set.everywhere = append(set.everywhere, i)
		}
		for _, text := range literals {
			set.filter.add(i, text)
		}
	}
	return set, nil
}

// StopAtFirst makes Find return only the first match of an expression on each page. Call it before any Find.
func (s *Set) StopAtFirst(pattern int) { s.once[pattern] = true }

// Unfiltered lists the expressions that require no literal, and so are tried on every line.
func (s *Set) Unfiltered() []int { return s.everywhere }

type candidate struct{ offset, pattern int }

// Find returns the matches on a page, in the order of their places.
func (s *Set) Find(page *Page) []Hit {
	var candidates []candidate
	s.filter.search(page.buf, func(pattern, offset int) {
		candidates = append(candidates, candidate{offset, pattern})
	})
	if len(s.everywhere) > 0 {
		candidates = appendEveryLine(candidates, page, s.everywhere)
	}
	return s.try(page, candidates)
}

func appendEveryLine(candidates []candidate, page *Page, patterns []int) []candidate {
	for offset, b := range page.buf {
		if !isBreak(b) && (offset == 0 || isBreak(page.buf[offset-1])) {
			for _, pattern := range patterns {
				candidates = append(candidates, candidate{offset, pattern})
			}
		}
	}
	return candidates
}

func (s *Set) try(page *Page, candidates []candidate) []Hit {
	slices.SortFunc(candidates, func(a, b candidate) int { return cmp.Or(a.offset-b.offset, a.pattern-b.pattern) })
	var (
		hits    []Hit
		current *line
		tried   []int
	)
	done := make([]bool, len(s.exprs))
	for _, c := range candidates {
		if done[c.pattern] {
			continue
		}
		if current == nil || c.offset >= current.end {
			current, tried = page.lineAt(c.offset), tried[:0]
		}
		if !slices.Contains(tried, c.pattern) {
			tried = append(tried, c.pattern)
			found := s.matchesAt(page, current, c.pattern)
			hits, done[c.pattern] = append(hits, found...), s.once[c.pattern] && len(found) > 0
		}
	}
	slices.SortStableFunc(hits, func(a, b Hit) int {
		return cmp.Or(a.first.start-b.first.start, a.column-b.column, a.Pattern-b.Pattern)
	})
	hits = withoutOverlaps(hits)
	page.number(hits)
	return hits
}

// withoutOverlaps drops matches that overlap an earlier one of the same
// expression, as happens when a wrapped message is found from each of its lines.
func withoutOverlaps(hits []Hit) []Hit {
	ends := map[int]int{}
	return slices.DeleteFunc(hits, func(h Hit) bool {
		start, end := h.Span()
		if start < ends[h.Pattern] {
			return true
		}
		ends[h.Pattern] = end
		return false
	})
}

// matchesAt returns the matches that touch a line. If the line may be part of
// a wrapped message, it is also tried joined to its neighbours with spaces, as
// mailers wrap, and then without, as terminals do.
func (s *Set) matchesAt(page *Page, l *line, pattern int) []Hit {
	alone := s.matchesIn(page, join([]*line{l}, false), l, pattern)
	lines := page.unwrapped(l)
	if len(lines) == 1 {
		return alone
	}
	for _, tight := range []bool{false, true} {
		joined := s.matchesIn(page, join(lines, tight), l, pattern)
		if len(joined) > len(alone) || len(joined) > 0 && len(joined) == len(alone) && extends(joined, alone) {
			return joined
		}
		if len(alone) > 0 {
			break
		}
	}
	return alone
}

// extends reports whether joining lines only let the last match run on.
func extends(joined, alone []Hit) bool {
	a, b := joined[len(joined)-1], alone[len(alone)-1]
	return a.first == b.first && a.column == b.column && a.last != b.last
}

func (s *Set) matchesIn(page *Page, p passage, touching *line, pattern int) []Hit {
	expr := s.exprs[pattern]()
	var hits []Hit
	for _, match := range expr.FindAllStringSubmatchIndex(p.text, -1) {
		if match[0] == match[1] {
			continue
		}
		first := p.indexAt(match[0])
		hit := Hit{
			Pattern: pattern, page: page, expr: expr, passage: p, match: match,
			first: p.lines[first], last: p.lines[p.indexAt(match[1]-1)], column: match[0] - p.starts[first],
		}
		if hit.first.start <= touching.start && touching.start <= hit.last.start {
			hits = append(hits, hit)
		}
	}
	return hits
}
