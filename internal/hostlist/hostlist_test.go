package hostlist

import (
	"slices"
	"strings"
	"testing"
)

func TestExpandAndCompress(t *testing.T) {
	for _, test := range []struct{ list, names, short string }{
		{"lx[15,18,32-33]", "lx15 lx18 lx32 lx33", "lx[15,18,32-33]"},
		{"n[008-010],head", "n008 n009 n010 head", "head,n[008-010]"},
		{"n[9-11]-ib n9-ib", "n9-ib n10-ib n11-ib n9-ib", "n[9-11]-ib"},
		{"r[0-1]b[0-1]", "r0b0 r0b1 r1b0 r1b1", "r0b[0-1],r1b[0-1]"},
	} {
		names, err := Expand(test.list)
		if err != nil || strings.Join(names, " ") != test.names || Compress(names) != test.short {
			t.Errorf("%s: got %v, %s, %v", test.list, names, Compress(names), err)
		}
	}
	for list, want := range map[string]string{"n[1-": "unbalanced", "n[3-1]": "backwards", "n[a]": "not a number", "a[0-999]b[0-999]": "limit", "n[0-999999999]": "limit"} {
		if _, err := Expand(list); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", list, err, want)
		}
	}
}

func FuzzRoundTrip(f *testing.F) {
	f.Add("gpu[001-064,7],n[9-11]x,head")
	f.Fuzz(func(t *testing.T, list string) {
		names, err := Expand(list)
		if err != nil || len(names) > 2000 {
			return
		}
		again, err := Expand(Compress(names))
		slices.Sort(names)
		if slices.Sort(again); err != nil || !slices.Equal(slices.Compact(names), again) {
			t.Errorf("%q became %q: %v", list, Compress(names), err)
		}
	})
}
