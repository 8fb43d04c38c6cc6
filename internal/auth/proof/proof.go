// Package proof lets a client make sure that a server knows their shared secret, before it sends that secret.
// Any user can listen on a port that the analyzer has left, and this needs no certificate or other set-up.
//
// The client asks for TLS under a reserved server name. The server answers with a key that it made at its start,
// in a certificate that lists an HMAC of that key under each of its secrets. TLS shows that the server holds
// the key, so a copy of the certificate is of no use, and a relay learns nothing.
package proof

import (
	"context"
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync/atomic"
)

const serverName = "proof.rdmawatch.invalid"

// ErrUnproven is wrapped by the error for a server that has not shown that it knows the secret.
var ErrUnproven = errors.New("the server cannot prove that it knows the secret")

// vouch returns the name that stands in a certificate for a key and a secret.
func vouch(key ed25519.PublicKey, secret string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(serverName))
	mac.Write(key)
	return fmt.Sprintf("%x.%s", mac.Sum(nil)[:24], serverName)
}

// Offer returns a server's TLS that gives the proof to clients who ask, and is base for all others. base may be nil.
// secrets is called for each proof.
func Offer(base *tls.Config, secrets func() []string) (*tls.Config, error) {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		return nil, err
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if base != nil {
		config = base.Clone()
	}
	usual := config.GetCertificate
	var latest atomic.Pointer[certificate]
	config.GetCertificate = func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
		if hello.ServerName != serverName {
			if usual == nil {
				return nil, nil //nolint:nilnil // crypto/tls then looks in config.Certificates
			}
			return usual(hello)
		}
		current := secrets()
		if known := latest.Load(); known != nil && slices.Equal(known.secrets, current) {
			return &known.Certificate, nil
		}
		made, err := newCertificate(public, private, current)
		if err != nil {
			return nil, err
		}
		latest.Store(made)
		return &made.Certificate, nil
	}
	return config, nil
}

// certificate serves all clients until the secrets change.
type certificate struct {
	tls.Certificate
	secrets []string
}

func newCertificate(public ed25519.PublicKey, private ed25519.PrivateKey, secrets []string) (*certificate, error) {
	template := &x509.Certificate{}
	for _, secret := range secrets {
		template.DNSNames = append(template.DNSNames, vouch(public, secret))
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	return &certificate{tls.Certificate{Certificate: [][]byte{der}, PrivateKey: private}, slices.Clone(secrets)}, err
}

// Demand returns an encrypted connection once the server has given its proof. If it fails, it closes conn.
func Demand(ctx context.Context, conn net.Conn, secret string) (net.Conn, error) {
	client := tls.Client(conn, &tls.Config{
		ServerName: serverName,
		MinVersion: tls.VersionTLS13,
		// VerifyConnection takes the place of an authority.
		InsecureSkipVerify: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			leaf := state.PeerCertificates[0]
			key, ok := leaf.PublicKey.(ed25519.PublicKey)
			if !ok || !slices.Contains(leaf.DNSNames, vouch(key, secret)) {
				return errors.New("it has another")
			}
			return nil
		},
	})
	if err := client.HandshakeContext(ctx); err != nil {
		_ = conn.Close() // the handshake's error is the one to tell
		if ctx.Err() != nil {
			return nil, fmt.Errorf("gave up waiting for the server's proof: %w", ctx.Err())
		}
		// The addresses would make each try's error a new one.
		if op, ok := errors.AsType[*net.OpError](err); ok {
			err = op.Err
		}
		return nil, fmt.Errorf("%w (%w)", ErrUnproven, err)
	}
	return client, nil
}
