package config

import (
	"time"

	"github.com/rdmawatch/rdmawatch/model"
)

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

func defaultAnalyzer() Analyzer {
	return Analyzer{SilentAfter: 30 * time.Second, Reminder: 4 * time.Hour}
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
