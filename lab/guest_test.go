//go:build linux

package lab

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rdmawatch/rdmawatch/internal/files"
	"github.com/rdmawatch/rdmawatch/internal/testkit"
)

// commandPatience is only ever used up by a test that fails.
const commandPatience = 8 * time.Minute

// guest is a virtual machine with a Soft-RoCE device, and a shell on a serial port.
type guest struct {
	name    string
	input   io.Writer
	output  *os.File
	answers *bufio.Reader
}

// boot starts guests n1, n2 and so on, and waits for their shells.
func boot(t testing.TB, img image, w *wire, count int) (guests []*guest) {
	t.Helper()
	for number := 1; number <= count; number++ {
		// Software emulation works wherever the tests do.
		qemu := exec.Command(img.qemu, "-accel", "tcg", "-m", "768", "-nodefaults", "-display", "none", "-no-reboot",
			"-kernel", img.kernel, "-initrd", img.initrd, "-append", fmt.Sprintf("console=ttyS0 quiet panic=-1 mitigations=off no_timer_check transparent_hugepage=never number=%d", number),
			"-serial", "file:"+filepath.Join(t.TempDir(), "console"), "-serial", "stdio",
			"-netdev", "socket,id=fabric,connect="+w.listener.Addr().String(),
			"-device", fmt.Sprintf("virtio-net-pci,netdev=fabric,romfile=,mac=02:00:00:00:00:%02x", number),
			"-netdev", "user,id=management,ipv6=off", "-device", "virtio-net-pci,netdev=management,romfile=")
		input, err := qemu.StdinPipe()
		testkit.Must(t, err)
		output, serial, err := os.Pipe()
		testkit.Must(t, err)
		qemu.Stdout = serial
		start(t, qemu)
		testkit.Must(t, serial.Close())
		guests = append(guests, &guest{fmt.Sprintf("n%d", number), input, output, bufio.NewReader(output)})
	}
	for _, g := range guests {
		g.answer(t)
	}
	return guests
}

func (g *guest) answer(t testing.TB) (output string, status int) {
	t.Helper()
	testkit.Must(t, g.output.SetReadDeadline(time.Now().Add(commandPatience)))
	for {
		line, err := g.answers.ReadString('\n')
		if err != nil {
			t.Fatalf("%s does not answer: %v\n%s", g.name, err, output)
		}
		text, rest, done := strings.Cut(line, doneMark)
		if output += text; done {
			status, _ = strconv.Atoi(strings.TrimSpace(rest))
			return output, status
		}
	}
}

// try runs one line of shell.
func (g *guest) try(t testing.TB, line string) (output string, status int) {
	t.Helper()
	_, err := fmt.Fprintln(g.input, line)
	testkit.Must(t, err)
	return g.answer(t)
}

func (g *guest) sh(t testing.TB, line string) string {
	t.Helper()
	output, status := g.try(t, line)
	if status != 0 {
		t.Fatalf("%s: %s: exit status %d\n%s", g.name, line, status, output)
	}
	return strings.TrimSpace(output)
}

// startAgent runs one with the default settings, but for quicker heartbeats. The guest knows the host's loopback as 10.0.2.2.
func (g *guest) startAgent(t testing.TB, a *analyzer, flags ...string) {
	t.Helper()
	secret, err := files.ReadSecret(filepath.Join(a.dir, "analyzer", "agent.creds"))
	testkit.Must(t, err)
	_, port, _ := net.SplitHostPort(a.nats)
	g.sh(t, fmt.Sprintf("umask 077; echo %s >/tmp/creds; touch /tmp/job.out; RDMAWATCH_HEARTBEAT_INTERVAL=1s rdmawatch agent --data-dir /tmp/data "+
		"--nats nats://10.0.2.2:%s --creds /tmp/creds --log /tmp/job.out %s >>/tmp/agent.log 2>&1 & echo $! >/tmp/agent.pid", secret, port, strings.Join(flags, " ")))
}

func (g *guest) stopAgent(t testing.TB, signal string) {
	t.Helper()
	g.sh(t, "pid=$(cat /tmp/agent.pid); kill -"+signal+" $pid; while grep -qs '^State:.[^Z]' /proc/$pid/status; do sleep 0.1; done")
}

// worker returns the process id of the agent's verbs process, or "".
func (g *guest) worker(t testing.TB) string {
	t.Helper()
	return g.sh(t, "cat /proc/$(cat /tmp/agent.pid)/task/*/children")
}

// queuePairs counts the reliable connections that the kernel holds.
func (g *guest) queuePairs(t testing.TB) int {
	t.Helper()
	return strings.Count(g.sh(t, "rdma resource show qp"), "type RC")
}
