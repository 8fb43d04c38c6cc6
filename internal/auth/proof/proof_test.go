package proof

import (
	"context"
	"crypto/ed25519"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rdmawatch/rdmawatch/internal/testkit"
)

// echo serves one connection at a time, and returns a function that dials it.
func echo(t *testing.T, config *tls.Config) (dial func() net.Conn) {
	tcp, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, tcp.Close()) })
	listener := OptionalTLS(tcp, config)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				_, _ = io.Copy(conn, conn) // the client sees a failure
			}()
		}
	}()
	return func() net.Conn {
		conn, err := net.Dial("tcp", tcp.Addr().String())
		testkit.Must(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		return conn
	}
}

func offer(t *testing.T, secrets ...string) *tls.Config {
	config, err := Offer(nil, func() []string { return secrets })
	testkit.Must(t, err)
	return config
}

func expectEcho(t *testing.T, conn net.Conn) {
	t.Helper()
	_, err := io.WriteString(conn, "GET")
	testkit.Must(t, err)
	answer := make([]byte, 3)
	if _, err := io.ReadFull(conn, answer); err != nil || string(answer) != "GET" {
		t.Errorf("got %q, %v", answer, err)
	}
}

func TestServerProvesEachOfItsSecretsAndStillSpeaksPlainText(t *testing.T) {
	dial := echo(t, offer(t, "admin", "read"))
	dial() // a client that says nothing
	expectEcho(t, dial())
	for _, secret := range []string{"admin", "read"} {
		conn, err := Demand(t.Context(), dial(), secret)
		testkit.Must(t, err)
		expectEcho(t, conn)
	}
	if _, err := Demand(t.Context(), dial(), "other"); !errors.Is(err, ErrUnproven) {
		t.Errorf("with another secret: %v", err)
	}
}

func TestProofFollowsAChangeOfTheSecret(t *testing.T) {
	var secret atomic.Pointer[string]
	config, err := Offer(nil, func() []string { return []string{*secret.Load()} })
	testkit.Must(t, err)
	dial := echo(t, config)
	for _, current := range []string{"first", "second"} {
		secret.Store(&current)
		_, err := Demand(t.Context(), dial(), current)
		testkit.Must(t, err)
	}
	if _, err := Demand(t.Context(), dial(), "first"); !errors.Is(err, ErrUnproven) {
		t.Errorf("with the former secret: %v", err)
	}
}

func TestSilentServerIsNotCalledAnImpostor(t *testing.T) {
	client, server := net.Pipe()
	defer server.Close()
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if _, err := Demand(ctx, client, "admin"); !errors.Is(err, context.DeadlineExceeded) || errors.Is(err, ErrUnproven) {
		t.Errorf("got %v", err)
	}
}

func TestCopyOfTheCertificateProvesNothing(t *testing.T) {
	copied, err := offer(t, "admin").GetCertificate(&tls.ClientHelloInfo{ServerName: serverName})
	testkit.Must(t, err)
	_, copied.PrivateKey, err = ed25519.GenerateKey(nil)
	testkit.Must(t, err)
	dial := echo(t, &tls.Config{Certificates: []tls.Certificate{*copied}})
	if _, err := Demand(t.Context(), dial(), "admin"); !errors.Is(err, ErrUnproven) {
		t.Errorf("got %v", err)
	}
}
