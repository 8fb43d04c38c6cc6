package scan

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rdmawatch/rdmawatch/internal/logtext"
	"github.com/rdmawatch/rdmawatch/internal/testkit"
)

func describe(hits []Hit) (found []string) {
	for _, hit := range hits {
		found = append(found, fmt.Sprint(hit.Pattern, "@", hit.LineIndex, " ", hit.Text()))
	}
	return found
}

// unfiltered tries every expression on every line.
func unfiltered(set *Set, text string) []Hit {
	page, all := NewPage([]byte(text), time.Time{}), make([]int, len(set.exprs))
	for i := range all {
		all[i] = i
	}
	return set.try(page, appendEveryLine(nil, page, all))
}

func TestLiteralSearchFindsWhatTryingEveryLineDoes(t *testing.T) {
	words := []string{"link", "DOWN", "port", "error", "retry", "qp", "7", "0x1f", "exceeded", "connection-refused"}
	rng, matches := rand.New(rand.NewPCG(1, 1)), 0
	word := func() string { return words[rng.IntN(len(words))] }
	for range 2000 {
		var expr, text strings.Builder
		for range 2 + rng.IntN(3) {
			forms := []string{"%s ", "(?:%s|%s) ", "(?:%s )?", "(?:%s )+", `\w+ `, `[7x] ?`, "(?:%s )*", `%s\b.{0,9}`, "(?:%s ){1,2}"}
			form := forms[rng.IntN(len(forms))]
			expr.WriteString(strings.Replace(strings.Replace(form, "%s", word(), 1), "%s", word(), 1))
		}
		for range 150 {
			text.WriteString(word() + []string{" ", " ", " ", " ", "  ", "\t", " .\n"}[rng.IntN(7)])
		}
		set, err := Compile([]string{expr.String()})
		testkit.Must(t, err)
		got, want := describe(set.Find(NewPage([]byte(text.String()), time.Time{}))), describe(unfiltered(set, text.String()))
		if matches += len(want); !slices.Equal(got, want) {
			t.Fatalf("%s in\n%s\ngot %q\nwant %q", expr.String(), text.String(), got, want)
		}
	}
	if matches < 1000 {
		t.Errorf("only %d matches were compared", matches)
	}
}

func TestOnlyPlausibleWrapsAreJoined(t *testing.T) {
	set, err := Compile([]string{"ibv_reg_mr.{0,80}? failed"})
	testkit.Must(t, err)
	const full = "the helper thread of the storage daemon reports that its call to ibv_reg_mr"
	for text, want := range map[string]int{
		full + "\nfailed twice":                 1,
		"> " + full + "\n>\n> failed twice":     1,
		"ibv_reg_mr\nmount failed":              0,
		full + "\n[ 12.345] nfs: mount failed":  0,
		"n1: " + full + "\nn2: failed":          0,
		"ibv_reg_mr failed ibv_reg_mr failed\n": 2,
	} {
		if got := describe(set.Find(NewPage([]byte(text), time.Time{}))); len(got) != want {
			t.Errorf("in %q: got %q, want %d", text, got, want)
		}
	}
}

func FuzzFind(f *testing.F) {
	f.Add(`status (?P<n>\d+)`, "Mar  3 10:00:01 n1 kernel: [ 1.000] "+strings.Repeat("word ", 12)+"status\n12\r\n")
	f.Add(`x*`, "é\x00x")
	f.Fuzz(func(t *testing.T, expr, text string) {
		set, err := Compile([]string{expr})
		if err != nil {
			return
		}
		for _, hit := range set.Find(NewPage(logtext.Clean([]byte(text)), time.Time{})) {
			_, _, _, _ = hit.Message(), hit.Before(3), hit.After(3), hit.Line()
			if start, end := hit.Span(); start > end || hit.LineIndex > strings.Count(text, "\n") {
				t.Errorf("a hit spans %d to %d on line %d", start, end, hit.LineIndex)
			}
		}
	})
}
