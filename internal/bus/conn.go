package bus

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/rdmawatch/rdmawatch/internal/files"
)

// Options says how to reach NATS.
type Options struct {
	Cluster string
	// Node is set for an agent.
	Node string
	// Embedded, if set, is reached within the process. Otherwise URLs are, unless Locate is set.
	Embedded *Server
	URLs     string
	// Locate is asked for the server's address at each attempt to connect.
	Locate func() string
	// CredsFile holds NATS credentials, an NKey seed, or the embedded server's secret.
	CredsFile string
	// OptionalCreds lets CredsFile be missing. It is then read anew at each attempt.
	OptionalCreds bool
	TLS           *tls.Config
	Logger        *slog.Logger
}

// Conn is a connection that never gives up.
type Conn struct {
	nats     *nats.Conn
	js       jetstream.JetStream
	subjects subjects
	logger   *slog.Logger
	// connectedAt is nil while there is no connection.
	connectedAt atomic.Pointer[time.Time]

	mutex         sync.Mutex
	lastComplaint string
}

// Connect returns at once if the server is away, and keeps trying.
func Connect(options Options) (*Conn, error) {
	c := &Conn{subjects: subjects(options.Cluster), logger: options.Logger}
	connected := func(conn *nats.Conn) {
		c.connectedAt.Store(new(time.Now()))
		c.complain(nil)
		if options.Embedded == nil {
			c.logger.Info("connected to NATS", "server", conn.ConnectedAddr())
		}
	}
	settings := []nats.Option{
		nats.Name("rdmawatch " + options.Node), nats.RetryOnFailedConnect(true), nats.MaxReconnects(-1), nats.IgnoreAuthErrorAbort(),
		nats.ReconnectWait(500 * time.Millisecond), nats.ReconnectJitter(time.Second, 2*time.Second), nats.PingInterval(10 * time.Second),
		// What cannot be sent now waits in the spool, not in memory.
		nats.ReconnectBufSize(-1),
		nats.ConnectHandler(connected), nats.ReconnectHandler(connected),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			c.connectedAt.Store(nil)
			c.complain(err)
		}),
		nats.ReconnectErrHandler(func(_ *nats.Conn, err error) { c.complain(err) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { c.complain(err) }),
	}
	access, err := options.access()
	if err != nil {
		return nil, err
	}
	if options.Node != "" {
		settings = append(settings, nats.CustomInboxPrefix(c.subjects.inbox(options.Node)))
	}
	if c.nats, err = nats.Connect(options.URLs, append(settings, access...)...); err != nil {
		return nil, fmt.Errorf("NATS: %w", err)
	}
	c.js, err = jetstream.New(c.nats)
	return c, err
}

// complain logs a problem once, however often it recurs.
func (c *Conn) complain(err error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if err == nil {
		c.lastComplaint = ""
		return
	}
	text := err.Error()
	if errors.Is(err, nats.ErrAuthorization) {
		text = "the server refuses our credentials; pass the analyzer's agent.creds with --creds"
	}
	if text != c.lastComplaint {
		c.lastComplaint = text
		c.logger.Warn("NATS is not usable, and will be tried again", "reason", text)
	}
}

func (o Options) access() ([]nats.Option, error) {
	if o.Embedded != nil {
		options := []nats.Option{nats.InProcessServer(o.Embedded.nats), nats.UserInfo(analyzerUser, o.Embedded.analyzerSecret)}
		return options, nil
	}
	var options []nats.Option
	if o.TLS != nil {
		options = append(options, nats.Secure(o.TLS))
	}
	if o.Locate != nil {
		options = append(options, nats.SetCustomDialer(locator(o.Locate)))
	}
	if o.CredsFile == "" {
		return options, nil
	}
	content, err := files.ReadSecret(o.CredsFile)
	switch {
	case err != nil && (!o.OptionalCreds || !errors.Is(err, os.ErrNotExist)):
		return nil, fmt.Errorf("credentials: %w", err)
	case strings.Contains(content, "BEGIN NATS USER JWT"):
		return append(options, nats.UserCredentials(o.CredsFile)), nil
	case strings.Contains(content, "NKEY SEED") || strings.HasPrefix(content, "SU") && len(content) == 58:
		seed, err := nats.NkeyOptionFromSeed(o.CredsFile)
		return append(options, seed), err
	}
	return append(options, nats.UserInfoHandler(func() (user, password string) {
		secret, err := files.ReadSecret(o.CredsFile)
		if err != nil {
			return "", ""
		}
		if user, password, both := strings.Cut(secret, ":"); both {
			return user, password
		}
		return agentUser, secret
	})), nil
}

type locator func() string

func (l locator) Dial(network, _ string) (net.Conn, error) {
	return net.DialTimeout(network, l(), 2*time.Second)
}

// ConnectedFor returns how long the current connection has lasted, or 0.
func (c *Conn) ConnectedFor() time.Duration {
	if since := c.connectedAt.Load(); since != nil {
		return time.Since(*since)
	}
	return 0
}

// Close closes the connection.
func (c *Conn) Close() { c.nats.Close() }
