// Package footprint keeps a process small that lives on other people's nodes.
package footprint

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/rdmawatch/rdmawatch/internal/clock"
)

const (
	// startUp is when the first trim comes. Later ones return what a storm or new rules have left.
	startUp, trimInterval = 5 * time.Second, 5 * time.Minute
	gcPercent             = 50
)

// Keep tunes the whole process, and trims it until ctx ends. Go's own variables have the last word.
func Keep(ctx context.Context) {
	// Even a storm then takes one core from the jobs, and nothing grows with the node's hundreds of cores.
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(1)
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	Trim(ctx)
}

// Trim hands back, now and then until ctx ends, the memory that the process no longer uses.
func Trim(ctx context.Context) {
	go func() {
		for wait := startUp; clock.Sleep(ctx, wait); wait = trimInterval {
			trim()
		}
	}()
}

func trim() {
	debug.FreeOSMemory()
	unmapProgram()
}
