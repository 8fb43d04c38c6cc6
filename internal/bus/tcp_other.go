//go:build !linux

package bus

import "syscall"

// limitUnacknowledged leaves it to the system. Windows gives up after five retransmissions.
func limitUnacknowledged(string, string, syscall.RawConn) error { return nil }
