//go:build !linux

package rdma

func ethernetStatistics(string) map[string]uint64 { return nil }
