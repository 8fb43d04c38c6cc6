package cli

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"time"
)

// orFreePort returns the given address or else the default, on another port if that one is taken.
func (c *call) orFreePort(given, fallback string) string {
	if given != "" {
		return given
	}
	probe, err := net.Listen("tcp", fallback)
	if err == nil && probe.Close() == nil {
		return fallback
	}
	c.logger.Info(fallback + " is taken, so a free port is used")
	return "127.0.0.1:0"
}

// reachable turns the address of a listener on all interfaces into one that can be dialled.
func reachable(address string) string {
	if host, port, err := net.SplitHostPort(address); err == nil && net.ParseIP(host).IsUnspecified() {
		return net.JoinHostPort("127.0.0.1", port)
	}
	return address
}

type httpListener struct {
	net.Listener
	url string
}

func (c *call) listenHTTP(given, fallback string) (httpListener, error) {
	address := c.orFreePort(given, fallback)
	tlsConfig, err := c.ServerTLS(address)
	if err != nil {
		return httpListener{}, err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return httpListener{}, err
	}
	if tlsConfig != nil {
		return httpListener{tls.NewListener(listener, tlsConfig), "https://" + reachable(listener.Addr().String())}, nil
	}
	return httpListener{listener, "http://" + reachable(listener.Addr().String())}, nil
}

func (l httpListener) serve(handler http.Handler) (stop func() error) {
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 30 * time.Second,
		WriteTimeout: 2 * time.Minute, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
	}
	go func() { _ = server.Serve(l) }() // it ends when it is stopped
	return func() error {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		if server.Shutdown(ctx) != nil {
			return server.Close()
		}
		return nil
	}
}
