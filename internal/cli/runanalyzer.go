package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/rdmawatch/rdmawatch/analyzer"
	"github.com/rdmawatch/rdmawatch/internal/api"
	"github.com/rdmawatch/rdmawatch/internal/bus"
	"github.com/rdmawatch/rdmawatch/internal/config"
	"github.com/rdmawatch/rdmawatch/internal/files"
	"github.com/rdmawatch/rdmawatch/internal/metrics"
	"github.com/rdmawatch/rdmawatch/internal/notify"
	"github.com/rdmawatch/rdmawatch/internal/slurm"
	"github.com/rdmawatch/rdmawatch/internal/web"
	"github.com/rdmawatch/rdmawatch/store"
)

// The files by which others find and trust an analyzer.
const (
	endpointFile   = "endpoint.json"
	adminTokenFile = "admin.token"
	readTokenFile  = "read.token"
	agentCredsFile = "agent.creds"
)

// endpoint is where an analyzer listens.
type endpoint struct {
	HTTP string `json:"http"`
	NATS string `json:"nats,omitempty"`
}

// head is a running analyzer with its broker, store and API.
type head struct {
	endpoint
	server  *bus.Server
	service *analyzer.Service
	api     *api.Server
	// undo holds what stops each part, in the order in which they started.
	undo []func() error
}

func (h *head) onStop(undo func() error) { h.undo = append(h.undo, undo) }

func (h *head) stop() (err error) {
	for _, undo := range slices.Backward(h.undo) {
		err = errors.Join(err, undo())
	}
	return err
}

// startAnalyzer returns once the API answers. The analyzer runs until stop, whatever becomes of ctx.
func (c *call) startAnalyzer(ctx context.Context) (*head, error) {
	h := &head{}
	if err := c.assemble(ctx, h); err != nil {
		return nil, errors.Join(err, h.stop())
	}
	return h, nil
}

func (c *call) assemble(ctx context.Context, h *head) error {
	if c.NATS != "" && c.NATSListen != "" {
		return errors.New("--nats names an external server and --nats-listen starts an embedded one; give only one")
	}
	options := analyzer.Options{SilentAfter: c.SilentAfter, Logger: c.logger}
	var err error
	if options.Settings, err = c.Settings(); err != nil {
		return err
	}
	if c.Slurm && slurm.Installed() {
		options.PoweredDown = slurm.PoweredDown
	}
	unlock, err := files.Lock(c.AnalyzerFile(""), "analyzer")
	if err != nil {
		return err
	}
	h.onStop(unlock)
	listener, err := c.listenHTTP(c.HTTPListen, config.DefaultHTTPListen)
	if err != nil {
		return err
	}
	h.onStop(func() error { _ = listener.Close(); return nil }) // the server may have closed it
	h.HTTP = listener.url
	if options.Senders, err = c.Senders(notify.Site{Cluster: c.Cluster, URL: cmp.Or(c.PublicURL, h.HTTP)}, c.logger); err != nil {
		return err
	}
	if options.Store, err = store.Open(c.AnalyzerFile("store"), c.logger); err != nil {
		return err
	}
	h.onStop(options.Store.Close)
	if options.Conn, err = c.connectAnalyzer(h); err != nil {
		return err
	}
	if h.service, err = analyzer.New(options); err != nil {
		return err
	}
	runCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	ended := make(chan error, 1)
	go func() { ended <- h.service.Run(runCtx) }()
	c.reloadOnHangup(runCtx, h.service)
	h.onStop(func() error { cancel(); return <-ended })
	return c.serveAPI(h, options.Store, listener)
}

func (c *call) connectAnalyzer(h *head) (*bus.Conn, error) {
	var err error
	if c.NATS == "" {
		if h.server, err = c.startBroker(); err != nil {
			return nil, err
		}
		h.NATS = reachable(h.server.Addr())
		h.onStop(func() error { h.server.Stop(); return nil })
	}
	options := bus.Options{Cluster: c.Cluster, Embedded: h.server, URLs: c.NATS, CredsFile: c.Creds, Logger: c.logger}
	if options.TLS, err = c.ClientTLS(); err != nil {
		return nil, err
	}
	conn, err := bus.Connect(options)
	if err == nil {
		h.onStop(func() error { conn.Close(); return nil })
	}
	return conn, err
}

func (c *call) startBroker() (*bus.Server, error) {
	options := bus.ServerOptions{Listen: c.orFreePort(c.NATSListen, config.DefaultNATSListen), Dir: c.AnalyzerFile("nats"), Cluster: c.Cluster, Logger: c.logger}
	var err error
	if options.TLS, err = c.ServerTLS(options.Listen); err != nil {
		return nil, err
	}
	if !c.Insecure {
		if options.AgentSecret, err = files.EnsureSecret(cmp.Or(c.Creds, c.AnalyzerFile(agentCredsFile))); err != nil {
			return nil, err
		}
	}
	if err := os.MkdirAll(options.Dir, 0o700); err != nil {
		return nil, err
	}
	return bus.StartServer(options)
}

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

func (c *call) serveAPI(h *head, db *store.Store, listener httpListener) (err error) {
	h.api = &api.Server{Service: h.service, Store: db, Version: version(), Cluster: c.Cluster, Page: web.Handler(), Metrics: metrics.Analyzer(h.service)}
	if h.api.AdminToken, err = files.EnsureSecret(c.AnalyzerFile(adminTokenFile)); err != nil {
		return err
	}
	if h.api.ReadToken, err = files.EnsureSecret(c.AnalyzerFile(readTokenFile)); err != nil {
		return err
	}
	h.onStop(listener.serve(h.api.Handler()))
	return files.WriteJSON(c.AnalyzerFile(endpointFile), h.endpoint, 0o600)
}

func (c *call) reloadOnHangup(ctx context.Context, service *analyzer.Service) {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	go func() {
		defer signal.Stop(hangups)
		for {
			select {
			case <-ctx.Done():
				return
			case <-hangups:
				c.reload(service)
			}
		}
	}()
}

func (c *call) reload(service *analyzer.Service) {
	reloaded, err := c.loadConfig()
	settings, settingsErr := reloaded.Settings()
	if err = cmp.Or(err, settingsErr); err != nil {
		c.logger.Error("cannot reload, so the old rules stay", "reason", err)
		return
	}
	service.SetSettings(settings)
	c.logger.Info("reloaded the rules and expectations", "site_files", len(settings.Rules))
}

// announce says where the analyzer is and how to ask it.
func (c *call) announce(h *head, withSignIn bool) {
	dataDir := ""
	if c.DataDir != config.Default().DataDir {
		dataDir = fmt.Sprintf(" --data-dir %s", c.DataDir)
	}
	c.notef("rdmawatch keeps its data in %s", c.DataDir)
	c.notef("  Incidents   rdmawatch incidents list%s", dataDir)
	if withSignIn {
		c.notef("  Web page    %s", web.SignInLink(h.HTTP, h.api.NewSignInCode()))
	} else {
		c.notef("  Web page    %s; `rdmawatch web%s` prints a link that signs you in", h.HTTP, dataDir)
	}
	switch {
	case h.server == nil:
	case c.Insecure:
		c.notef("  Agents      rdmawatch agent --nats nats://%s --insecure", h.NATS)
	default:
		c.notef("  Agents      rdmawatch agent --nats nats://%s --creds %s", h.NATS, cmp.Or(c.Creds, c.AnalyzerFile(agentCredsFile)))
	}
}
