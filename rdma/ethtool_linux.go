package rdma

import "github.com/safchain/ethtool"

// ethernetStatistics returns what `ethtool -S` prints, or nothing. A RoCE
// port's pause and CRC counters are not in sysfs.
func ethernetStatistics(netdev string) map[string]uint64 {
	statistics, _ := ethtool.Stats(netdev)
	return statistics
}
