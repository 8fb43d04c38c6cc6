package cli

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rdmawatch/rdmawatch/internal/config"
)

// A setting is a key of the configuration and the help for its flag.
type setting struct{ key, usage string }

func addSettings(flags *pflag.FlagSet, settings ...setting) {
	for _, s := range settings {
		config.AddFlag(flags, s.key, s.usage)
	}
}

func addRulesFlag(flags *pflag.FlagSet) {
	addSettings(flags, setting{"rules", "`directory` of rule files that add to or change the built-in ones"})
}

func addDaemonFlags(command *cobra.Command) {
	addRulesFlag(command.Flags())
	addSettings(command.Flags(),
		setting{"cluster", "the cluster's `name`, which keeps clusters on one NATS apart"},
		setting{"nats", "`URL`[,URL] of NATS, if it is not the one embedded in an analyzer with this data directory"},
		setting{"creds", "`file` with the embedded server's secret, USER:PASSWORD, an NKey seed or NATS credentials"},
		setting{"insecure", "allow NATS without a secret, and listening beyond loopback without TLS"},
		setting{"tls_ca", "PEM `file` of the authority that signed the server's certificate"},
		setting{"log_level", "the least `level` to log: debug, info, warn or error"},
	)
}

func addNodeFlags(command *cobra.Command) {
	addSettings(command.Flags(),
		setting{"node", "this node's `name`"},
		setting{"sysfs", "`directory` where sysfs is mounted"},
		setting{"kmsg", "`path` of the kernel log, or of a FIFO or file of its records, or off"},
	)
}

func addAgentFlags(command *cobra.Command) {
	addNodeFlags(command)
	addSettings(command.Flags(),
		setting{"journal", "`directory` of the systemd journal to read instead of the system's, or off"},
		setting{"log", "`glob` of log files that users can write to, such as job output (repeats)"},
		setting{"trusted_log", "`glob` of log files that only root can write to, such as opensm.log (repeats)"},
		setting{"metrics_listen", "`address` for the agent's own /metrics"},
		setting{"probes", "probe other nodes with RDMA operations; --probes=false turns that off"},
		setting{"probe_network", "`DEVICE=NAME` to pair a port only with those of the same NAME, or with off not at all (repeats)"},
		setting{"fabric_sweep", "read the switches' links and counters with infiniband-diags; for one or two management nodes"},
		setting{"fabric_port", "`DEVICE/PORT` to sweep through, one for each subnet (repeats; default the first active port)"},
		setting{"fabric_interval", "the `time` between two sweeps"},
	)
}

func addWebhookFlag(flags *pflag.FlagSet) {
	addSettings(flags, setting{"webhook", "`KIND=URL` to alert: slack, teams, discord, mattermost, googlechat, alertmanager or json (repeats)"})
}

func addAnalyzerFlags(command *cobra.Command) {
	addWebhookFlag(command.Flags())
	addSettings(command.Flags(),
		setting{"nats_listen", "`address` of the embedded NATS (default " + config.DefaultNATSListen + "); port 0 picks a free one"},
		setting{"http_listen", "`address` of the API and web page (default " + config.DefaultHTTPListen + "); port 0 picks a free one"},
		setting{"public_url", "`URL` of the web page, for the links in alerts"},
		setting{"tls_cert", "PEM `file` of the certificate for both listeners"},
		setting{"tls_key", "PEM `file` of its key"},
	)
}

// asksAnalyzer gives a command, and those below it, the flags that say where the analyzer is.
func asksAnalyzer(command *cobra.Command) *cobra.Command {
	addSettings(command.PersistentFlags(),
		setting{"server", "the analyzer's `URL`, if it is not the one in the data directory"},
		setting{"token_file", "`file` with the analyzer's admin.token or read.token"},
		setting{"tls_ca", "PEM `file` of the authority that signed the analyzer's certificate"},
	)
	return command
}
