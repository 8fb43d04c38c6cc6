package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Binary builds rdmawatch as it is shipped, and returns its path.
func Binary(tb testing.TB) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), "rdmawatch")
	build := exec.Command("go", "build", "-o", path, "github.com/rdmawatch/rdmawatch/cmd/rdmawatch")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		tb.Fatalf("go build: %v\n%s", err, output)
	}
	return path
}

// NATSServer returns the path of the real nats-server, of the version that rdmawatch embeds.
func NATSServer(tb testing.TB) string {
	tb.Helper()
	path, err := exec.Command("go", "tool", "-n", "nats-server").Output()
	Must(tb, err)
	return strings.TrimSpace(string(path))
}
