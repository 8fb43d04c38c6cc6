package config

import (
	"os"
	"path/filepath"
)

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
