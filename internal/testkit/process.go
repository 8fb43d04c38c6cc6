package testkit

import (
	"net"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// Process is a program that ends with the test, at the latest.
type Process struct {
	*exec.Cmd
	// Output takes both of its streams.
	Output Buffer
	tb     testing.TB
	wait   func() error
}

// Launch starts a process, and shows its output if the test fails.
func Launch(tb testing.TB, cmd *exec.Cmd) *Process {
	tb.Helper()
	p := &Process{Cmd: cmd, tb: tb, wait: sync.OnceValue(cmd.Wait)}
	cmd.Stdout, cmd.Stderr = &p.Output, &p.Output
	Must(tb, cmd.Start())
	tb.Cleanup(func() {
		p.Kill()
		if tb.Failed() || strings.Contains(p.Output.String(), "DATA RACE") {
			tb.Errorf("%v said:\n%s", cmd.Args, p.Output.String())
		}
	})
	return p
}

// Wait waits for the process to end. It may be called again.
func (p *Process) Wait() error { return p.wait() }

// Kill sends SIGKILL, and waits.
func (p *Process) Kill() { _, _ = p.Process.Kill(), p.wait() }

// Stop sends SIGTERM, and expects a clean exit.
func (p *Process) Stop() {
	p.tb.Helper()
	Must(p.tb, p.Process.Signal(syscall.SIGTERM))
	Must(p.tb, p.wait())
}

// Await waits until the process has said something.
func (p *Process) Await(text string) {
	p.tb.Helper()
	Eventually(p.tb, "the output "+text, func() bool { return strings.Contains(p.Output.String(), text) })
}

// FreeAddress returns a loopback address for a process that must come back on the same one.
func FreeAddress(tb testing.TB) string {
	tb.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(tb, err)
	Must(tb, listener.Close())
	return listener.Addr().String()
}
