package source

import (
	"os"
	"testing"
	"time"

	"github.com/rdmawatch/rdmawatch/agent/internal/spool"
	"github.com/rdmawatch/rdmawatch/internal/testkit"
)

func TestCursorsOfTheSampleSpoolKeepTheirMeaning(t *testing.T) {
	dir := t.TempDir()
	testkit.Must(t, os.CopyFS(dir, os.DirFS("../spool/testdata/format1")))
	s, err := spool.Open(dir, 1<<20)
	testkit.Must(t, err)
	defer s.Close()
	cursors := s.Cursors()
	file, _ := loadCursor[fileCursor](cursors, filePrefix+"12 /scratch/slurm-7.out")
	kmsg, _ := loadCursor[kmsgCursor](cursors, KmsgName)
	journal, _ := loadCursor[journalCursor](cursors, JournalName)
	if file != (fileCursor{"/scratch/slurm-7.out", "/scratch/*.out", 12, 10, 780, 9, "aa", "bb"}) || cursors[targetPrefix+file.Target] == nil ||
		kmsg != (kmsgCursor{"b1", 40}) || journal.Cursor != "s=1;i=2" || !journal.Since.Equal(time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)) {
		t.Errorf("got %+v, %+v and %+v", file, kmsg, journal)
	}
}
