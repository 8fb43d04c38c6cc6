//go:build !linux

package rdma

import (
	"io"
	"os"
	"strings"
)

func readSmallFile(name string) readResult {
	file, err := os.Open(name)
	if err != nil {
		return readResult{err: err}
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileBytes))
	return readResult{strings.TrimSpace(string(data)), err}
}
