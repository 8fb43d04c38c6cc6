// Package testkit holds what tests in several packages share.
package testkit

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// patience is long, because it is only ever used up by a test that fails.
const patience = 90 * time.Second

// Eventually waits until condition holds. what completes "waited in vain for".
func Eventually(tb testing.TB, what string, condition func() bool) {
	tb.Helper()
	for deadline, pause := time.Now().Add(patience), time.Millisecond; !condition(); pause = min(2*pause, 200*time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("waited in vain for %s", what)
		}
		time.Sleep(pause)
	}
}

// Need returns the path of a program. Without it the test is skipped, or fails if RDMAWATCH_TEST_REQUIRE is set.
func Need(tb testing.TB, program string) string {
	tb.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		Missing(tb, program+" is not installed")
	}
	return path
}

// Missing skips a test for a reason, or fails it if RDMAWATCH_TEST_REQUIRE is set.
func Missing(tb testing.TB, reason string) {
	tb.Helper()
	if os.Getenv("RDMAWATCH_TEST_REQUIRE") != "" {
		tb.Fatal(reason)
	}
	tb.Skip(reason)
}

// Must fails the test on an error.
func Must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Write creates a file and its directories, and returns its path.
func Write(tb testing.TB, path, content string) string {
	tb.Helper()
	Must(tb, os.MkdirAll(filepath.Dir(path), 0o755))
	Must(tb, os.WriteFile(path, []byte(content), 0o644))
	return path
}

// Append adds to a file, creating it if need be.
func Append(tb testing.TB, path, content string) {
	tb.Helper()
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	Must(tb, err)
	_, err = file.WriteString(content)
	Must(tb, err)
	Must(tb, file.Close())
}

// Logger returns a logger that writes to the test's output.
func Logger(tb testing.TB) *slog.Logger { return slog.New(slog.NewTextHandler(tb.Output(), nil)) }

// Knows fails the test unless a type has every field of a JSON sample, each of a type that takes its value.
func Knows[T any](tb testing.TB, sample string) (value T) {
	tb.Helper()
	data, err := os.ReadFile(sample)
	Must(tb, err)
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&value); err != nil {
		tb.Fatalf("%s can no longer be read whole: %v", sample, err)
	}
	return value
}
