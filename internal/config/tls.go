package config

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/netip"
	"os"
)

// ServerTLS returns the TLS for a listener, or nil. Beyond loopback it insists on some, unless Insecure is set.
func (c Config) ServerTLS(listen string) (*tls.Config, error) {
	if c.TLSCert != "" {
		certificate, err := tls.LoadX509KeyPair(c.TLSCert, c.TLSKey)
		if err != nil {
			return nil, fmt.Errorf("tls_cert and tls_key: %w", err)
		}
		return &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}, nil
	}
	host, _, _ := net.SplitHostPort(listen)
	if ip, err := netip.ParseAddr(host); !c.Insecure && host != "localhost" && (err != nil || !ip.IsLoopback()) {
		return nil, fmt.Errorf("listening on %s, beyond loopback, needs --tls-cert and --tls-key, or --insecure", listen)
	}
	return nil, nil //nolint:nilnil // no TLS is an answer
}

// ClientTLS returns the TLS for connections out, or nil for the system's defaults.
func (c Config) ClientTLS() (*tls.Config, error) {
	if c.TLSCA == "" {
		return nil, nil //nolint:nilnil // no TLS is an answer
	}
	pem, err := os.ReadFile(c.TLSCA)
	roots := x509.NewCertPool()
	if err == nil && !roots.AppendCertsFromPEM(pem) {
		err = fmt.Errorf("%s holds no PEM certificate", c.TLSCA)
	}
	if err != nil {
		return nil, fmt.Errorf("tls_ca: %w", err)
	}
	return &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}, nil
}
