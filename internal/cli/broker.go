package cli

import (
	"cmp"
	"fmt"
	"os"

	"github.com/rdmawatch/rdmawatch/internal/bus"
	"github.com/rdmawatch/rdmawatch/internal/config"
	"github.com/rdmawatch/rdmawatch/internal/files"
	"github.com/rdmawatch/rdmawatch/internal/web"
)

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

func (c *call) connectAgent(embedded *bus.Server) (conn *bus.Conn, err error) {
	options := bus.Options{Cluster: c.Cluster, Node: c.Node, Embedded: embedded, URLs: c.NATS, CredsFile: c.Creds, Logger: c.logger}
	if options.TLS, err = c.ClientTLS(); err != nil {
		return nil, err
	}
	// An analyzer that shares the data directory leaves its secret and address there, perhaps later.
	if c.Creds == "" && !c.Insecure {
		options.CredsFile, options.OptionalCreds = c.AnalyzerFile(agentCredsFile), true
	}
	if c.NATS == "" {
		options.Locate = func() string {
			found, _ := files.ReadJSON[endpoint](c.AnalyzerFile(endpointFile))
			return cmp.Or(found.NATS, config.DefaultNATSListen)
		}
	}
	return bus.Connect(options)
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
