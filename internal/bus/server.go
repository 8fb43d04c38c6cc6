package bus

import (
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/rdmawatch/rdmawatch/internal/probe"
)

// The embedded server's two users.
const (
	agentUser    = "agent"
	analyzerUser = "analyzer"
)

// ServerOptions configures the embedded NATS server.
type ServerOptions struct {
	Listen  string
	Dir     string
	Cluster string
	// AgentSecret is the agents' password. If it is "", they need none.
	AgentSecret string
	TLS         *tls.Config
	Logger      *slog.Logger
}

// Server is an embedded NATS server with JetStream.
type Server struct {
	nats           *server.Server
	analyzerSecret string
}

// StartServer returns once the server takes connections.
func StartServer(options ServerOptions) (*Server, error) {
	host, portText, err := net.SplitHostPort(options.Listen)
	port, portErr := strconv.Atoi(portText)
	if err != nil || portErr != nil {
		return nil, fmt.Errorf("%q is not an address such as 127.0.0.1:4222", options.Listen)
	}
	if port == 0 {
		port = server.RANDOM_PORT
	}
	s, names := &Server{analyzerSecret: rand.Text()}, subjects(options.Cluster)
	config := &server.Options{
		Host: host, Port: port, NoSigs: true, TLSConfig: options.TLS,
		JetStream: true, StoreDir: options.Dir, SyncAlways: true, JetStreamMaxStore: 1 << 40, JetStreamMaxMemory: 64 << 20,
		Users: []*server.User{
			{Username: analyzerUser, Password: s.analyzerSecret},
			{Username: agentUser, Password: options.AgentSecret, Permissions: &server.Permissions{
				Publish:   &server.SubjectPermission{Allow: []string{names.events(everyNode), names.heartbeat(everyNode), names.handshakes(everyNode)}},
				Subscribe: &server.SubjectPermission{Allow: []string{names.inbox(everyNode) + ".>", names.handshakes(everyNode), names.tests(everyNode)}},
				Response:  &server.ResponsePermission{MaxMsgs: 1, Expires: probe.TestPatience},
			}},
		},
	}
	if options.AgentSecret == "" {
		config.NoAuthUser = agentUser
	}
	if s.nats, err = server.NewServer(config); err != nil {
		return nil, err
	}
	logger := &serverLogger{Logger: options.Logger}
	s.nats.SetLogger(logger, false, false)
	s.nats.Start()
	for deadline := time.Now().Add(time.Minute); !s.nats.ReadyForConnections(20 * time.Millisecond); {
		if fatal := logger.fatal.Load(); fatal != nil || time.Now().After(deadline) {
			s.Stop()
			if fatal != nil {
				return nil, errors.New("embedded NATS: " + *fatal)
			}
			return nil, errors.New("embedded NATS did not start within a minute")
		}
	}
	return s, nil
}

// Addr returns the address that the server listens on.
func (s *Server) Addr() string { return s.nats.Addr().String() }

// Stop shuts the server down and waits for that.
func (s *Server) Stop() {
	s.nats.Shutdown()
	s.nats.WaitForShutdown()
}

// serverLogger passes on the server's errors, and keeps the one that stopped it.
type serverLogger struct {
	*slog.Logger
	fatal atomic.Pointer[string]
}

func (l *serverLogger) Fatalf(format string, args ...any) {
	l.fatal.Store(new(fmt.Sprintf(format, args...)))
}
func (l *serverLogger) Errorf(format string, args ...any) {
	l.Warn("NATS: " + fmt.Sprintf(format, args...))
}
func (l *serverLogger) Warnf(format string, args ...any) {
	l.Debug("NATS: " + fmt.Sprintf(format, args...))
}
func (*serverLogger) Noticef(string, ...any) {}
func (*serverLogger) Debugf(string, ...any)  {}
func (*serverLogger) Tracef(string, ...any)  {}
