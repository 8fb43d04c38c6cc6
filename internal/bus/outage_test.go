package bus

import (
	"log/slog"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rdmawatch/rdmawatch/internal/testkit"
)

// The clock is simulated, and the attempts are real.
func TestConnectionKeepsTryingAfterAnHour(t *testing.T) {
	closed := testkit.FreeAddress(t)
	synctest.Test(t, func(t *testing.T) {
		var attempts atomic.Int64
		conn, err := Connect(Options{
			Cluster: "c", Node: "n1", URLs: "nats://" + closed, Logger: slog.New(slog.DiscardHandler),
			Locate: func() string { attempts.Add(1); return closed },
		})
		testkit.Must(t, err)
		defer conn.Close()
		time.Sleep(time.Hour)
		before := attempts.Load()
		if time.Sleep(time.Minute); attempts.Load() < before+10 {
			t.Errorf("%d attempts in an hour, and %d in the next minute", before, attempts.Load()-before)
		}
	})
}
