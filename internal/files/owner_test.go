//go:build unix

package files

import (
	"os"
	"os/user"
	"strconv"
	"syscall"
	"testing"

	"github.com/rdmawatch/rdmawatch/internal/testkit"
)

func TestRootHandsOverWhatItMadeAndNothingElse(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can give files away")
	}
	account, err := user.Lookup("nobody")
	testkit.Must(t, err)
	base := t.TempDir()
	dir := base + "/data/analyzer"
	testkit.Must(t, MakePrivateDir(dir, account.Username))
	testkit.Must(t, os.Symlink(testkit.Write(t, base+"/outside/linked", ""), dir+"/written"))
	testkit.Must(t, os.Symlink(base+"/outside", dir+"/folder"))
	testkit.Must(t, os.Link(testkit.Write(t, base+"/outside/hard", ""), dir+"/hard"))
	testkit.Must(t, os.Symlink(base+"/outside/created", dir+"/other.lock"))
	expect := func(want string, paths ...string) {
		t.Helper()
		for _, path := range paths {
			info, err := os.Lstat(path)
			if testkit.Must(t, err); strconv.Itoa(int(info.Sys().(*syscall.Stat_t).Uid)) != want {
				t.Errorf("%s does not belong to user %s", path, want)
			}
		}
	}

	unlock, err := Lock(dir, "test")
	testkit.Must(t, err)
	testkit.Must(t, Write(dir+"/written", nil, 0o600))
	expect(account.Uid, dir, dir+"/lock", dir+"/written")
	testkit.Write(t, dir+"/store/table", "")
	testkit.Must(t, unlock())
	expect(account.Uid, dir+"/store", dir+"/store/table")
	expect("0", base+"/data", base+"/outside", base+"/outside/linked", base+"/outside/hard")
	if _, err := Await(dir + "/other.lock"); err == nil {
		t.Error("a lock was created through a symbolic link")
	}
}
