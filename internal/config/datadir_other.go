//go:build !windows

package config

func systemPaths() (dataDir, file string) { return "/var/lib/rdmawatch", DefaultFile }
