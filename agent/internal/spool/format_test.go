package spool

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rdmawatch/rdmawatch/internal/testkit"
)

func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	testkit.Must(t, err)
	all := map[string]string{}
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		testkit.Must(t, err)
		all[entry.Name()] = string(data)
	}
	return all
}

func TestNewerFormatIsRefusedAndLeftUntouched(t *testing.T) {
	for _, name := range []string{fmt.Sprintf(segmentName, 9, 0, "AAAAAAAAAAAAAAAA"), "named-otherwise.seg"} {
		dir := t.TempDir()
		testkit.Must(t, open(t, dir, 1<<20).Append(numbered(1)))
		header := fmt.Appendf(nil, `{"cursors":["of another type"],"format":%d}`, Format+1)
		testkit.Write(t, filepath.Join(dir, name), fmt.Sprintf("%s %s\n\x00\x01", checksum(header), header))
		testkit.Write(t, dir+"/.half.seg-1", "made")
		before := contents(t, dir)
		if _, err := Open(dir, 1<<20); err == nil || !strings.Contains(err.Error(), "upgrade rdmawatch") || !strings.Contains(err.Error(), name) {
			t.Errorf("got %v", err)
		}
		if diff := cmp.Diff(before, contents(t, dir)); diff != "" {
			t.Error(diff)
		}
	}
}
