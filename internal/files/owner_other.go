//go:build !unix

package files

import "os"

// Files inherit their directory's rights here.
func handOver(*os.File) error { return nil }

func handOverTree(string) error { return nil }

// MakePrivateDir creates a directory if there is none.
func MakePrivateDir(path, _ string) error { return os.MkdirAll(path, 0o700) }
