//go:build linux

package bench

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rdmawatch/rdmawatch/internal/testkit"
)

var benchlog = flag.String("benchlog", "", "absolute path of a `program` that writes the scanning workloads when called with syslog|job LINES;\n"+
	"each 1,000th line must be an NCCL retry-exceeded error, and no other line a failure")

// plantEvery says which lines of a workload are errors.
const plantEvery = 1000

// scanLog is a file and the errors that it holds, by node.
type scanLog struct {
	path    string
	bytes   float64
	planted map[string]int
	// joined is set when the line breaks are gone, which can leave a message's author in doubt.
	joined bool
}

func (l scanLog) errorCount() (count int) {
	for _, n := range l.planted {
		count += n
	}
	return count
}

// The built-in workloads. NODE stands for a host, and each # for a number.
var (
	scanError    = "NODE:#:# [0] transport/net_ib.cc:2453 NCCL WARN NET/IB: Got completion with status=12 opcode=0 len=# vendor err 129"
	scanTemplate = map[string][]string{
		"syslog": {
			"Mar  3 10:00:01 NODE sshd[#]: Failed password for invalid user admin from 198.51.100.7 port # ssh2",
			"Mar  3 10:00:02 NODE sshd[#]: pam_unix(sshd:session): session opened for user user1(uid=#) by (uid=0)",
			"Mar  3 10:00:02 NODE systemd[1]: Started session-#.scope - Session # of User user1.",
			"Mar  3 10:00:03 NODE chronyd[#]: Selected source 192.0.2.1 (time.example.org), offset 0.# seconds",
			"Mar  3 10:00:04 NODE slurmd[#]: launch task StepId=#.0 request from UID:1000 GID:1000 HOST:192.0.2.3 PORT:#",
			"Mar  3 10:00:05 NODE kernel: [#.000001] audit: type=1400 apparmor=\"STATUS\" operation=\"profile_load\" pid=# comm=\"parser\"",
			"Mar  3 10:00:06 NODE CRON[#]: (root) CMD (test -x /usr/sbin/rotate && /usr/sbin/rotate --quiet)",
			"Mar  3 10:00:07 NODE kernel: [#.000002] nfs: server files.example.org not responding, timed out",
		},
		"job": {
			"NODE:#:# [3] NCCL INFO NET/IB : Using [0]mlx5_2:1/RoCE [1]mlx5_3:1/RoCE [RO]; OOB eth0:192.0.2.8<0>",
			"NODE:#:# [3] NCCL INFO Channel 01/1 : #[3] -> #[3] [receive] via NET/IB/1/GDRDMA",
			"NODE:#:# [3] NCCL INFO Broadcast: opCount # sendbuff 0x7f# recvbuff 0x7f# count # datatype 0 op 0 root 0",
			"NODE:#:# [3] NCCL INFO Connected all rings, use ring PXN 0 GDR 1",
			"[1772532001.#] [NODE:#:0] ucp_context.c:2190 UCX  INFO  rma(rc_mlx5/mlx5_2:1) am(rc_mlx5/mlx5_2:1)",
			"iteration #/500000 | elapsed time per iteration (ms): #.4 | validation error: 0.# | skipped iterations: 0",
		},
	}
)

func writeScanWorkload(out io.Writer, kind string, lines int) {
	random := rand.New(rand.NewPCG(1, 1))
	for number := 1; number <= lines; number++ {
		template := scanTemplate[kind][random.IntN(len(scanTemplate[kind]))]
		if number%plantEvery == 0 {
			template = scanError
		}
		parts := strings.Split(strings.Replace(template, "NODE", fmt.Sprintf("n%03d", random.IntN(64)), 1), "#")
		for i := range parts[1:] {
			parts[i] += strconv.Itoa(random.IntN(60_000))
		}
		fmt.Fprintln(out, strings.Join(parts, ""))
	}
}

// createScanFile flushes the file to disk, so that this does not happen during a measurement.
func createScanFile(b *testing.B, write func(out io.Writer)) (path string, size float64) {
	b.Helper()
	file, err := os.Create(filepath.Join(b.TempDir(), "log"))
	testkit.Must(b, err)
	defer file.Close()
	out := bufio.NewWriterSize(file, 1<<20)
	write(out)
	testkit.Must(b, out.Flush())
	testkit.Must(b, file.Sync())
	info, err := file.Stat()
	testkit.Must(b, err)
	return file.Name(), float64(info.Size())
}

func newScanLog(b *testing.B, kind string, lines int) scanLog {
	b.Helper()
	log := scanLog{planted: map[string]int{}}
	log.path, log.bytes = createScanFile(b, func(out io.Writer) {
		if *benchlog == "" {
			writeScanWorkload(out, kind, lines)
			return
		}
		generator := exec.Command(*benchlog, kind, strconv.Itoa(lines))
		generator.Stdout, generator.Stderr = out, os.Stderr
		testkit.Must(b, generator.Run())
	})
	log.eachLine(b, lines, log.note)
	return log
}

func (l scanLog) note(line string, isError bool) {
	if node, _, _ := strings.Cut(line, ":"); isError {
		l.planted[node]++
	}
}

func (l scanLog) eachLine(b *testing.B, lines int, take func(line string, isError bool)) {
	b.Helper()
	file, err := os.Open(l.path)
	testkit.Must(b, err)
	defer file.Close()
	input := bufio.NewScanner(file)
	for number := 1; number <= lines; number++ {
		if !input.Scan() {
			b.Fatalf("the workload ends before line %d: %v", number, input.Err())
		}
		take(input.Text(), number%plantEvery == 0)
	}
}

// head copies the first lines, with end in place of each newline.
func (l scanLog) head(b *testing.B, lines int, end string) scanLog {
	b.Helper()
	part := scanLog{planted: map[string]int{}, joined: end != "\n"}
	part.path, part.bytes = createScanFile(b, func(out io.Writer) {
		l.eachLine(b, lines, func(line string, isError bool) {
			part.note(line, isError)
			fmt.Fprint(out, line, end)
		})
	})
	return part
}

// onlyErrors repeats the errors among the first million lines.
func (l scanLog) onlyErrors(b *testing.B, lines int) scanLog {
	b.Helper()
	var errors []string
	l.eachLine(b, 1_000_000, func(line string, isError bool) {
		if isError {
			errors = append(errors, line)
		}
	})
	flood := scanLog{planted: map[string]int{}}
	flood.path, flood.bytes = createScanFile(b, func(out io.Writer) {
		for i := range lines {
			flood.note(errors[i%len(errors)], true)
			fmt.Fprintln(out, errors[i%len(errors)])
		}
	})
	return flood
}
