package main

import (
	"net"
	"sync/atomic"
	"testing"

	"github.com/rdmawatch/rdmawatch/internal/testkit"
)

// cable relays TCP on loopback, and can lose what comes back or be pulled.
type cable struct {
	net.Listener
	deaf, pulled atomic.Bool
	// lives counts the times that the far end has vanished.
	lives atomic.Int32
}

func newCable(t *testing.T, to string) *cable {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	t.Cleanup(func() { listener.Close() })
	c := &cable{Listener: listener}
	go func() {
		for near, err := c.Accept(); err == nil; near, err = c.Accept() {
			far, err := net.Dial("tcp", to)
			if err != nil {
				near.Close()
				continue
			}
			go c.relay(near, far, new(atomic.Bool))
			go c.relay(far, near, &c.deaf)
		}
	}()
	return c
}

// vanish leaves the present connections open, but carries nothing more on them.
func (c *cable) vanish() { c.lives.Add(1) }

func (c *cable) relay(from, to net.Conn, lose *atomic.Bool) {
	defer from.Close()
	defer to.Close()
	buffer, life := make([]byte, 32<<10), c.lives.Load()
	for n, err := from.Read(buffer); err == nil && !c.pulled.Load(); n, err = from.Read(buffer) {
		if !lose.Load() && c.lives.Load() == life {
			_, _ = to.Write(buffer[:n]) // the other direction notices
		}
	}
}
