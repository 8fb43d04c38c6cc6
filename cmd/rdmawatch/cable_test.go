package main

import (
	"net"
	"sync/atomic"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/rdmawatch/rdmawatch/internal/testkit"
)

// cable relays TCP on loopback, and can lose what comes back or be pulled.
type cable struct {
	net.Listener
	deaf, pulled atomic.Bool
	accepted     chan net.Conn
}

func newCable(t *testing.T, to string) *cable {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	t.Cleanup(func() { listener.Close() })
	c := &cable{Listener: listener, accepted: make(chan net.Conn, 10)}
	go func() {
		for near, err := c.Accept(); err == nil; near, err = c.Accept() {
			far, err := net.Dial("tcp", to)
			if err != nil {
				near.Close()
				continue
			}
			select {
			case c.accepted <- near:
			default:
			}
			go c.relay(near, far, new(atomic.Bool))
			go c.relay(far, near, &c.deaf)
		}
	}()
	return c
}

// vanish has the kernel drop all that arrives on the first connections, as if their machine had lost its power.
func (c *cable) vanish(t *testing.T) {
	for len(c.accepted) > 0 {
		raw, err := (<-c.accepted).(*net.TCPConn).SyscallConn()
		testkit.Must(t, err)
		testkit.Must(t, raw.Control(func(socket uintptr) {
			dropAll := unix.SockFprog{Len: 1, Filter: &unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K}}
			err = unix.SetsockoptSockFprog(int(socket), unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, &dropAll)
		}))
		testkit.Must(t, err)
	}
}

func (c *cable) relay(from, to net.Conn, lose *atomic.Bool) {
	defer from.Close()
	defer to.Close()
	buffer := make([]byte, 32<<10)
	for n, err := from.Read(buffer); err == nil && !c.pulled.Load(); n, err = from.Read(buffer) {
		if !lose.Load() {
			_, _ = to.Write(buffer[:n]) // the other direction notices
		}
	}
}
