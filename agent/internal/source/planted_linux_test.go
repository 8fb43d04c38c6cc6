package source

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/rdmawatch/rdmawatch/internal/testkit"
)

const nobody = 65534

// plant fills a user's directory with what that user could put in the place of a job's output.
// Only own and linked are theirs to read.
func plant(t *testing.T, root string) (paths []string) {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Skip("only root can act as another user")
	}
	dir := root + "/scratch"
	own := testkit.Write(t, dir+"/own.out", mark("own"))
	linked := testkit.Write(t, dir+"/elsewhere", mark("linked"))
	guarded := testkit.Write(t, root+"/guarded/log.out", mark("guarded"))
	held, err := os.Open(guarded)
	testkit.Must(t, err)
	t.Cleanup(func() { _ = held.Close() })
	for _, err := range []error{
		os.Chmod(root+"/..", 0o755), os.Chmod(root+"/guarded", 0o700), os.Chown(dir, nobody, nobody), os.Chown(own, nobody, nobody), os.Chown(linked, nobody, nobody),
		os.WriteFile(root+"/secret", []byte(mark("secret")), 0o600), os.Link(root+"/secret", dir+"/hard.out"),
		syscall.Mkfifo(dir+"/fifo.out", 0o666), syscall.Mknod(root+"/zero", syscall.S_IFCHR|0o666, int(unix.Mkdev(1, 5))),
	} {
		testkit.Must(t, err)
	}
	descriptor := fmt.Sprint("/proc/self/fd/", held.Fd())
	paths = []string{own, dir + "/hard.out", dir + "/fifo.out", dir + "/directory.out/log.out", descriptor}
	for name, target := range map[string]string{
		"secret": "../secret", "guarded": guarded, "directory": "../guarded", "descriptor": descriptor, "device": root + "/zero", "linked": linked,
	} {
		path := dir + "/" + name + ".out"
		testkit.Must(t, os.Symlink(target, path))
		testkit.Must(t, os.Lchown(path, nobody, nobody))
		paths = append(paths, path)
	}
	return paths
}

func TestJobOutputLeadsToNothingThatItsOwnerMayNotRead(t *testing.T) {
	b := newBench(t)
	var targets []Target
	for _, path := range plant(t, b.dir) {
		targets = append(targets, Target{Path: path, Job: "7", Owner: &Owner{UID: nobody, GID: nobody}})
	}
	b.follow(targets...)()
	b.expect("linked own")
}

func TestGlobFollowsNoLinkThatAUserPlanted(t *testing.T) {
	b := newBench(t)
	// The site's own link is harmless.
	testkit.Must(t, os.Symlink("scratch", b.dir+"/site"))
	targets := []Target{{Path: b.dir + "/site/*.out"}, {Path: b.dir + "/site/*/*.out"}}
	b.follow(targets...)()
	plant(t, b.dir)
	b.follow(targets...)()
	b.expect("linked own")
}

func TestJobCannotTakeOverATrustedLogByNamingIt(t *testing.T) {
	b := newBench(t)
	targets := []Target{{Path: b.dir + "/log", Job: "7"}, {Path: b.dir + "/lo?", Trusted: true}}
	b.follow(targets...)
	testkit.Write(t, b.dir+"/log", mark("a"))
	b.expect("a!")
}

func TestHolesOfAHugeFileAreNotRead(t *testing.T) {
	const hole = 100 << 30
	b := newBench(t)
	path := testkit.Write(t, b.dir+"/job.out", mark("first"))
	testkit.Must(t, os.Truncate(path, hole))
	testkit.Append(t, path, "\n"+mark("middle"))
	testkit.Must(t, os.Truncate(path, 2*hole))

	file, info, err := Target{}.open(path)
	testkit.Must(t, err)
	f := (&Files{pending: b.Cursors()}).add(file, info, path, Target{}, fileCursor{})
	defer f.close()
	var found []string
	for reads := 0; f.Offset < info.Size(); reads++ {
		events, _, err := f.next(b.matcher, "", info.Size(), false)
		if err != nil || reads > 20 {
			t.Fatalf("at %d after %d reads: %v", f.Offset, reads, err)
		}
		for _, event := range events {
			found = append(found, event.Log.Fields["n"])
		}
	}
	if strings.Join(found, " ") != "first middle" {
		t.Errorf("got %v", found)
	}
}
