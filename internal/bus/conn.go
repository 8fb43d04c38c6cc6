package bus

import (
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const dialPatience, handshakePatience = 2 * time.Second, 10 * time.Second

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
	// CredsFile is as for ReadCreds. A password in it is read anew at each attempt.
	CredsFile string
	// OptionalCreds lets CredsFile be missing.
	OptionalCreds bool
	// TLS, if set, is insisted on.
	TLS    *tls.Config
	Logger *slog.Logger
}

// A machine that dies closes no connection. An analyzer leaves its server after three pings without an answer.
// An agent, whose heartbeats get none, leaves when TCP has not acknowledged one for so long.
const analyzerPing, unacknowledgedPatience = 2 * time.Second, 10 * time.Second

// Conn is a connection that never gives up.
type Conn struct {
	nats     *nats.Conn
	js       jetstream.JetStream
	subjects subjects
	// self is the last token of the subjects on which this end says who it is.
	self string
	// salt keeps message ids secret.
	salt   string
	logger *slog.Logger
	// connectedAt is nil while there is no connection.
	connectedAt atomic.Pointer[time.Time]

	peering peering

	mutex         sync.Mutex
	lastComplaint string
}

// Connect returns at once if the server is away, and keeps trying.
func Connect(options Options) (*Conn, error) {
	c := &Conn{subjects: subjects(options.Cluster), self: analyzerToken, salt: rand.Text(), logger: options.Logger}
	connected := func(conn *nats.Conn) {
		c.connectedAt.Store(new(time.Now()))
		c.complain(nil)
		if options.Embedded == nil {
			c.logger.Info("connected to NATS", "server", conn.ConnectedAddr())
		}
	}
	settings := []nats.Option{
		nats.Name("rdmawatch " + options.Node), nats.RetryOnFailedConnect(true), nats.MaxReconnects(-1), nats.IgnoreAuthErrorAbort(),
		nats.ReconnectWait(500 * time.Millisecond), nats.ReconnectJitter(time.Second, 2*time.Second),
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
	inbox := c.subjects.analyzerInbox()
	if options.Node != "" {
		c.self, inbox = encodeNode(options.Node), c.subjects.inbox(options.Node)
		// After a restart, the server has a TLS handshake to make with every agent at once.
		settings = append(settings, nats.Timeout(handshakePatience), nats.Dialer(newDialer()))
	}
	if options.Node == "" && options.Embedded == nil {
		settings = append(settings, nats.PingInterval(analyzerPing))
	}
	settings = append(settings, nats.CustomInboxPrefix(inbox))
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
		text = "the server refuses our credentials: they are missing, revoked or another cluster's; give --creds a file from `rdmawatch enroll`"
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
	creds, err := ReadCreds(o.CredsFile)
	switch {
	case err != nil && (!o.OptionalCreds || !errors.Is(err, os.ErrNotExist)):
		return nil, err
	case creds.jwt != "":
		return append(options, nats.UserJWTAndSeed(creds.jwt, creds.seed)), nil
	case creds.seed != "":
		return append(options, nats.Nkey(creds.Key, creds.sign)), nil
	}
	return append(options, nats.UserInfoHandler(func() (user, password string) {
		creds, _ := ReadCreds(o.CredsFile) // without any, the server's refusal tells of it
		return creds.user, creds.password
	})), nil
}

type locator func() string

func (l locator) Dial(network, _ string) (net.Conn, error) {
	return newDialer().Dial(network, l())
}

func newDialer() *net.Dialer { return &net.Dialer{Timeout: dialPatience, Control: limitUnacknowledged} }

// ConnectedFor returns how long the current connection has lasted, or 0.
func (c *Conn) ConnectedFor() time.Duration {
	if since := c.connectedAt.Load(); since != nil {
		return time.Since(*since)
	}
	return 0
}

// Close closes the connection.
func (c *Conn) Close() { c.nats.Close() }
