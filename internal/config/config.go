// Package config reads the settings from flags, RDMAWATCH_* variables and a YAML
// file, in that order of precedence. docs/configuration.md describes each.
package config

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/rdmawatch/rdmawatch/model"
)

// The default addresses and file.
const (
	DefaultNATSListen = "127.0.0.1:4222"
	DefaultHTTPListen = "127.0.0.1:9477"
	DefaultFile       = "/etc/rdmawatch/config.yaml"
)

// Config is every setting. A key's flag has dashes for its underscores, and its variable is in capitals.
type Config struct {
	DataDir  string `yaml:"data_dir"`
	Cluster  string `yaml:"cluster"`
	Rules    string `yaml:"rules"`
	LogLevel string `yaml:"log_level"`

	NATS     string `yaml:"nats"`
	Creds    string `yaml:"creds"`
	Insecure bool   `yaml:"insecure"`
	TLSCert  string `yaml:"tls_cert"`
	TLSKey   string `yaml:"tls_key"`
	TLSCA    string `yaml:"tls_ca"`

	Server    string `yaml:"server"`
	TokenFile string `yaml:"token_file"`

	Agent    `yaml:",inline"`
	Analyzer `yaml:",inline"`

	// File is the file that was read, if one was.
	File string `yaml:"-"`
}

// Agent holds the settings of the agent and of check.
type Agent struct {
	Node              string        `yaml:"node"`
	Sysfs             string        `yaml:"sysfs"`
	Proc              string        `yaml:"proc"`
	Kmsg              string        `yaml:"kmsg"`
	Journal           string        `yaml:"journal"`
	Log               []string      `yaml:"log"`
	TrustedLog        []string      `yaml:"trusted_log"`
	VendorTools       bool          `yaml:"vendor_tools"`
	Slurm             bool          `yaml:"slurm"`
	SpoolMiB          int           `yaml:"spool_mib"`
	MetricsListen     string        `yaml:"metrics_listen"`
	PortInterval      time.Duration `yaml:"port_interval"`
	CounterInterval   time.Duration `yaml:"counter_interval"`
	JobInterval       time.Duration `yaml:"job_interval"`
	HeartbeatInterval time.Duration `yaml:"heartbeat_interval"`
	Probes            bool          `yaml:"probes"`
	ProbeInterval     time.Duration `yaml:"probe_interval"`
	ProbeNetwork      []string      `yaml:"probe_network"`
	FabricSweep       bool          `yaml:"fabric_sweep"`
	FabricPort        []string      `yaml:"fabric_port"`
	FabricInterval    time.Duration `yaml:"fabric_interval"`
}

// Analyzer holds the analyzer's settings.
type Analyzer struct {
	NATSListen  string        `yaml:"nats_listen"`
	HTTPListen  string        `yaml:"http_listen"`
	PublicURL   string        `yaml:"public_url"`
	SilentAfter time.Duration `yaml:"silent_after"`
	Reminder    time.Duration `yaml:"reminder"`
	// Webhook holds KIND=URL entries, the short form of Receivers.
	Webhook   []string      `yaml:"webhook"`
	Receivers []Receiver    `yaml:"receivers"`
	Expect    []Expectation `yaml:"expect"`
}

// Receiver is a webhook with a route. Its URL is given in one of three ways.
type Receiver struct {
	Name           string         `yaml:"name"`
	Kind           string         `yaml:"kind"`
	URL            string         `yaml:"url"`
	URLFile        string         `yaml:"url_file"`
	URLEnv         string         `yaml:"url_env"`
	SigningKeyFile string         `yaml:"signing_key_file"`
	Severity       model.Severity `yaml:"severity"`
	Signatures     []string       `yaml:"signatures"`
	Hosts          string         `yaml:"hosts"`
}

// Expectation is what the nodes of a host list, or all, must have.
type Expectation struct {
	Hosts     string  `yaml:"hosts"`
	Ports     int     `yaml:"ports"`
	Rate      float64 `yaml:"rate"`
	LinkLayer string  `yaml:"link_layer"`
}

// Default returns the settings that hold when nothing is said.
func Default() Config {
	hostname, _ := os.Hostname()
	node, _, _ := strings.Cut(hostname, ".")
	return Config{
		DataDir: defaultDataDir(), Cluster: "default", LogLevel: "info",
		Agent: Agent{
			Node: node, Sysfs: "/sys", Proc: "/proc", Kmsg: "/dev/kmsg", VendorTools: true, Slurm: true, SpoolMiB: 256,
			PortInterval: time.Second, CounterInterval: 15 * time.Second, JobInterval: 10 * time.Second, HeartbeatInterval: 5 * time.Second,
			Probes: true, ProbeInterval: time.Second, FabricInterval: time.Minute,
		},
		Analyzer: Analyzer{SilentAfter: 30 * time.Second, Reminder: 4 * time.Hour},
	}
}

// SystemDataDir is root's data directory.
const SystemDataDir = "/var/lib/rdmawatch"

func defaultDataDir() string {
	home, err := os.UserHomeDir()
	switch state := os.Getenv("XDG_STATE_HOME"); {
	case os.Geteuid() == 0:
	case state != "":
		return filepath.Join(state, "rdmawatch")
	case err == nil:
		return filepath.Join(home, ".local", "state", "rdmawatch")
	}
	return SystemDataDir
}

// AgentDir is the agent's folder in the data directory.
func (c Config) AgentDir() string { return filepath.Join(c.DataDir, "agent") }

// AnalyzerFile returns a path in the analyzer's folder of the data directory.
func (c Config) AnalyzerFile(name string) string { return filepath.Join(c.DataDir, "analyzer", name) }
