//go:build linux

package lab

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"github.com/rdmawatch/rdmawatch/internal/testkit"
)

func skipIfShort(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("the lab takes minutes")
	}
}

// TestMain adds the directories of administrators' programs, which an ordinary user's PATH lacks.
func TestMain(m *testing.M) {
	os.Setenv("PATH", os.Getenv("PATH")+":/usr/sbin:/sbin")
	m.Run()
}

func needPrograms(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		testkit.Need(t, program)
	}
}

// compile runs go build or go test -c without cgo, and returns the program.
func compile(t testing.TB, name string, args ...string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), name)
	command := exec.Command("go", append([]string{args[0], "-o", program, "-ldflags=-s"}, args[1:]...)...)
	command.Env = append(os.Environ(), "CGO_ENABLED=0")
	mustRun(t, command)
	return program
}

func buildRdmawatch(t testing.TB) string { return compile(t, "rdmawatch", "build", "../cmd/rdmawatch") }

// run returns a command's standard output, its standard error and its exit status.
func run(t testing.TB, command *exec.Cmd) (stdout, stderr string, status int) {
	t.Helper()
	var out, complaints bytes.Buffer
	command.Stdout, command.Stderr = &out, &complaints
	err := command.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		testkit.Must(t, err)
	}
	return out.String(), complaints.String(), command.ProcessState.ExitCode()
}

func mustRun(t testing.TB, command *exec.Cmd) string {
	t.Helper()
	stdout, stderr, status := run(t, command)
	if status != 0 {
		t.Fatalf("%s: exit status %d\n%s%s", command, status, stdout, stderr)
	}
	return stdout
}

// process runs in the background until it is stopped or its test ends.
type process struct {
	stop   func()
	output testkit.Buffer
}

func (p *process) log() string {
	return p.output.String()
}

func start(t testing.TB, command *exec.Cmd) *process {
	t.Helper()
	p := &process{}
	if command.Stderr = &p.output; command.Stdout == nil {
		command.Stdout = &p.output
	}
	// It must not outlive a test binary that is killed or times out.
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
	testkit.Must(t, command.Start())
	p.stop = sync.OnceFunc(func() {
		_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL) // its group, which may have ended by itself
		_ = command.Wait()
	})
	t.Cleanup(func() {
		if p.stop(); t.Failed() {
			log := p.log()
			t.Logf("%s said:\n%s", command.Args[:2], log[max(0, len(log)-3000):])
		}
	})
	return p
}
