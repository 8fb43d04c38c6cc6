package bus

import (
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

const mostQueued = 500

// ServerOptions configures the embedded NATS server.
type ServerOptions struct {
	Listen  string
	Dir     string
	Cluster string
	// Admission is asked often, and returns the same pointer until something changes. Without it, anyone is an agent.
	Admission func() *Admission
	TLS       *tls.Config
	Logger    *slog.Logger
}

// Server is an embedded NATS server with JetStream.
type Server struct {
	nats           *server.Server
	analyzerSecret string
	stopWatching   func()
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
	s, logger := &Server{analyzerSecret: rand.Text()}, &serverLogger{Logger: options.Logger}
	gate := &gate{subjects: subjects(options.Cluster), analyzerSecret: s.analyzerSecret, admission: options.Admission, logger: logger}
	config := &server.Options{
		Host: host, Port: port, NoSigs: true, TLSConfig: options.TLS,
		JetStream: true, StoreDir: options.Dir, SyncAlways: true, JetStreamMaxStore: 1 << 40, JetStreamMaxMemory: 64 << 20,
		// The stream delivers nothing until it has synced all that it has queued. Those that it turns away come back.
		StreamMaxBufferedMsgs: mostQueued,
		// Each client would have a cache of its own.
		NoSublistCache:             true,
		CustomClientAuthentication: gate, AlwaysEnableNonce: true, TLSTimeout: handshakePatience.Seconds(), AuthTimeout: handshakePatience.Seconds(),
	}
	if s.nats, err = server.NewServer(config); err != nil {
		return nil, err
	}
	s.nats.SetLogger(logger, false, false)
	s.nats.Start()
	s.stopWatching = gate.watch(s.nats)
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
	s.stopWatching()
	s.nats.Shutdown()
	s.nats.WaitForShutdown()
}

// serverLogger passes on the server's errors, and keeps the one that stopped it.
type serverLogger struct {
	*slog.Logger
	fatal atomic.Pointer[string]

	mutex sync.Mutex
	// said holds the warnings since the start of a period.
	said  map[string]bool
	since time.Time
}

// clientPrefix is how the server names a client. Only the host stays the same from one try to the next.
var clientPrefix = regexp.MustCompile(`^(\S+):\d+ - cid:\d+ - `)

// Anyone who reaches the port can cause a warning, and a refused agent tries again every few seconds.
const mostWarnings, warningPeriod = 20, 10 * time.Minute

func (l *serverLogger) warn(text string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if time.Since(l.since) > warningPeriod {
		l.said, l.since = map[string]bool{}, time.Now()
	}
	if l.said[text] || len(l.said) >= mostWarnings {
		l.Debug("NATS: " + text)
		return
	}
	l.said[text] = true
	l.Warn("NATS: " + text)
}

func (l *serverLogger) Fatalf(format string, args ...any) {
	l.fatal.Store(new(fmt.Sprintf(format, args...)))
}
func (l *serverLogger) Errorf(format string, args ...any) {
	// The gate has said more about a refusal.
	if text := fmt.Sprintf(format, args...); !strings.Contains(text, server.ErrAuthentication.Error()) {
		l.warn(clientPrefix.ReplaceAllString(text, "$1: "))
	}
}
func (l *serverLogger) Warnf(format string, args ...any) {
	l.Debug("NATS: " + fmt.Sprintf(format, args...))
}
func (*serverLogger) Noticef(string, ...any) {}
func (*serverLogger) Debugf(string, ...any)  {}
func (*serverLogger) Tracef(string, ...any)  {}
