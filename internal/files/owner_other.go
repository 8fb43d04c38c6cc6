//go:build !unix

package files

import "os"

// Files inherit their directory's rights here.
func handOver(*os.File) error { return nil }

func ownLike(*os.File, os.FileInfo) error { return nil }

// Mine reports whether a path belongs to this process's user.
func Mine(string) bool { return true }

func handOverTree(string) error { return nil }

// MakePrivateDir creates a directory if there is none.
func MakePrivateDir(path, _ string) error { return os.MkdirAll(path, 0o700) }
