// Package clock waits in ways that a context can cut short.
package clock

import (
	"context"
	"time"
)

// Sleep waits for d and reports true, or false if ctx ends first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
