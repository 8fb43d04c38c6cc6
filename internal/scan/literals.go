package scan

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
)

// maxAlternatives bounds how many strings one part of an expression is expanded to.
const maxAlternatives = 64

// folded maps ASCII letters and digits to 1..36, without regard to case, and
// all other bytes to 0. Literals are searched in this alphabet with the zeros
// skipped, which makes the search blind to wrapping, quoting and spacing.
var folded = func() (table [256]byte) {
	for i := range byte(10) {
		table['0'+i] = 1 + i
	}
	for i := range byte(26) {
		table['a'+i], table['A'+i] = 11+i, 11+i
	}
	return table
}()

func fold(runes ...rune) string {
	var out []byte
	for _, r := range runes {
		if r <= unicode.MaxASCII && folded[r] != 0 {
			out = append(out, folded[r])
		}
	}
	return string(out)
}

// requiredLiterals returns folded strings of which every match of re contains
// one, or nil when there is no such set worth searching for.
func requiredLiterals(re *syntax.Regexp) []string {
	set, _ := literalsOf(re)
	if shortest(set) < gramLength {
		return nil
	}
	return set
}

// literalsOf returns a set of required strings. With exact set, every match
// folds to one of them as a whole, so that it can be joined to its neighbours.
func literalsOf(re *syntax.Regexp) (set []string, exact bool) {
	switch re.Op {
	case syntax.OpLiteral:
		return []string{fold(re.Rune...)}, true
	case syntax.OpCharClass:
		return literalsOfClass(re.Rune)
	case syntax.OpCapture:
		return literalsOf(re.Sub[0])
	case syntax.OpConcat:
		return literalsOfSequence(re.Sub)
	case syntax.OpAlternate:
		exact = true
		for _, sub := range re.Sub {
			subSet, subExact := literalsOf(sub)
			if subSet == nil {
				return nil, false
			}
			set, exact = append(set, subSet...), exact && subExact
		}
		return unique(set), exact
	case syntax.OpQuest, syntax.OpStar, syntax.OpPlus, syntax.OpRepeat:
		return literalsOfRepeat(re)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL, syntax.OpNoMatch:
		return nil, false
	default: // matches no text, like \b
		return []string{""}, true
	}
}

func literalsOfRepeat(re *syntax.Regexp) ([]string, bool) {
	set, exact := literalsOf(re.Sub[0])
	switch {
	case exact && slices.Equal(set, []string{""}):
		return set, true
	case exact && re.Op == syntax.OpQuest:
		return unique(append(set, "")), true
	case re.Op == syntax.OpPlus, re.Op == syntax.OpRepeat && re.Min > 0:
		return set, false
	}
	return nil, false
}

func literalsOfClass(ranges []rune) ([]string, bool) {
	const mostMembers = 20
	var set []string
	for i := 0; i < len(ranges); i += 2 {
		if int(ranges[i+1]-ranges[i])+len(set) >= mostMembers {
			return nil, false
		}
		for r := ranges[i]; r <= ranges[i+1]; r++ {
			set = append(set, fold(r))
		}
	}
	if set = unique(set); len(set) > 10 {
		return nil, false
	}
	return set, true
}

func literalsOfSequence(parts []*syntax.Regexp) (best []string, exact bool) {
	consider := func(set []string) {
		if set != nil && (best == nil || selectivity(set) > selectivity(best)) {
			best = set
		}
	}
	run, exact := []string{""}, true
	for _, part := range parts {
		set, partExact := literalsOf(part)
		if partExact && len(run)*len(set) <= maxAlternatives {
			run = product(run, set)
			continue
		}
		consider(run)
		run, exact = []string{""}, false
		if partExact {
			run = set
		} else {
			consider(set)
		}
	}
	if exact {
		return run, true
	}
	consider(run)
	return best, false
}

func product(heads, tails []string) []string {
	out := make([]string, 0, len(heads)*len(tails))
	for _, head := range heads {
		for _, tail := range tails {
			out = append(out, head+tail)
		}
	}
	return unique(out)
}

func unique(set []string) []string {
	slices.Sort(set)
	return slices.Compact(set)
}

func shortest(set []string) int {
	if len(set) == 0 {
		return 0
	}
	length := len(set[0])
	for _, s := range set {
		length = min(length, len(s))
	}
	return length
}

// commonWords are in every log, so a literal that is little more than one of them picks out too much.
var commonWords = func() *strings.Replacer {
	var pairs []string
	for _, word := range []string{"failure", "failed", "error", "status", "unableto", "cannot", "couldnot"} {
		pairs = append(pairs, fold([]rune(word)...), "..")
	}
	return strings.NewReplacer(pairs...)
}()

// selectivity ranks sets of literals. Any that can be searched for beats any that cannot.
func selectivity(set []string) int {
	if shortest(set) < gramLength {
		return 0
	}
	rare := make([]string, len(set))
	for i, text := range set {
		rare[i] = commonWords.Replace(text)
	}
	return shortest(rare)
}
