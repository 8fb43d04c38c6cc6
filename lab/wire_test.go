//go:build linux

package lab

import (
	"encoding/binary"
	"io"
	"net"
	"sync"
	"testing"

	"github.com/rdmawatch/rdmawatch/internal/testkit"
)

// wire is the Ethernet switch between the guests' eth0, and the place where RDMA packets are lost.
type wire struct {
	listener net.Listener

	mutex sync.Mutex
	// guests holds each guest's connection under the last byte of its MAC address, which is its number.
	guests map[byte]net.Conn
	drops  func(from, to int) bool
	// passed counts the RoCE packets that got through.
	passed int
}

func newWire(t testing.TB) *wire {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	t.Cleanup(func() { listener.Close() })
	w := &wire{listener: listener, guests: map[byte]net.Conn{}}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go w.carry(conn)
		}
	}()
	return w
}

// drop loses the RoCE packets for which a function is true, or with nil none. All else always passes.
func (w *wire) drop(drops func(from, to int) bool) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.drops = drops
}

func (w *wire) packets() int {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.passed
}

// carry forwards one guest's frames. QEMU puts each one's length before it.
func (w *wire) carry(conn net.Conn) {
	defer conn.Close()
	for length := make([]byte, 4); ; {
		if _, err := io.ReadFull(conn, length); err != nil {
			return
		}
		message := make([]byte, 4+binary.BigEndian.Uint32(length))
		copy(message, length)
		if _, err := io.ReadFull(conn, message[4:]); err != nil {
			return
		}
		for _, out := range w.destinations(conn, message[4:]) {
			_, _ = out.Write(message) // a guest that has gone loses its frames
		}
	}
}

func (w *wire) destinations(in net.Conn, frame []byte) (outs []net.Conn) {
	const headers, udp, rocePort = 38, 17, 4791
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if len(frame) < headers {
		return nil
	}
	from, to, broadcast := frame[11], frame[5], frame[0]&1 == 1
	w.guests[from] = in
	if binary.BigEndian.Uint16(frame[12:]) == 0x0800 && frame[23] == udp && binary.BigEndian.Uint16(frame[36:]) == rocePort {
		if w.drops != nil && w.drops(int(from), int(to)) {
			return nil
		}
		w.passed++
	}
	for number, out := range w.guests {
		if number != from && (broadcast || number == to) {
			outs = append(outs, out)
		}
	}
	return outs
}
