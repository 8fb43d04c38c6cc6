package rdma

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rdmawatch/rdmawatch/model"
	"github.com/rdmawatch/rdmawatch/rdma/internal/decode"
)

// CounterReader turns ports' counters into deltas. It is not safe for concurrent use.
type CounterReader struct {
	root    string
	devices map[string]*deviceCounters
}

type deviceCounters struct {
	tree   *liveTree
	readAt time.Time
	// values holds the last value read of each counter, by port.
	values map[int]map[string]uint64
}

// NewCounterReader returns a reader of the tree at root, normally /sys.
func NewCounterReader(root string) *CounterReader {
	return &CounterReader{root: root, devices: map[string]*deviceCounters{}}
}

// Read returns how each port's counters rose since the last call. A counter's
// first value, and one after a reset, is only a baseline.
func (r *CounterReader) Read(ports []model.Port, now time.Time) ([]model.Counters, error) {
	byDevice := map[string][]int{}
	for i, port := range ports {
		byDevice[port.Device] = append(byDevice[port.Device], i)
	}
	maps.DeleteFunc(r.devices, func(name string, _ *deviceCounters) bool { return byDevice[name] == nil })

	all := make([]model.Counters, len(ports))
	var group sync.WaitGroup
	for name, indexes := range byDevice {
		if r.devices[name] == nil {
			r.devices[name] = &deviceCounters{newLiveTree(r.root, false), now, map[int]map[string]uint64{}}
		}
		device := r.devices[name]
		group.Go(func() {
			device.tree.beginPass()
			for _, i := range indexes {
				all[i] = device.read(ports[i], now)
			}
			device.readAt = now
		})
	}
	group.Wait()

	var problems []error
	for _, name := range slices.Sorted(maps.Keys(r.devices)) {
		problems = append(problems, r.devices[name].tree.problems(stallAfter)...)
	}
	return all, errors.Join(problems...)
}

func (d *deviceCounters) read(port model.Port, now time.Time) model.Counters {
	current := readCounters(d.tree, port.Device, port.Number)
	if port.Layer == model.Ethernet && len(port.Netdevs) > 0 {
		for name, value := range ethernetStatistics(port.Netdevs[0].Name) {
			if isEthernetFaultCounter(name) {
				current[name] = value
			}
		}
	}
	if d.values[port.Number] == nil {
		d.values[port.Number] = map[string]uint64{}
	}
	previous := d.values[port.Number]
	counters := model.Counters{Device: port.Device, Port: port.Number, Interval: now.Sub(d.readAt), Deltas: map[string]uint64{}}
	for name, value := range current {
		if before, known := previous[name]; known && value > before {
			counters.Deltas[name] = value - before
		}
		if decode.Saturated(name, value) {
			counters.Saturated = append(counters.Saturated, name)
		}
		previous[name] = value
	}
	slices.Sort(counters.Saturated)
	return counters
}

func isEthernetFaultCounter(name string) bool {
	return name == "rx_crc_errors_phy" || name == "rx_symbol_err_phy" || strings.HasPrefix(name, "tx_pause_storm_") ||
		strings.HasPrefix(name, "rx_prio") && strings.HasSuffix(name, "_pause_duration")
}

// IsTraffic reports whether a counter rises on a healthy port under load.
func IsTraffic(counter string) bool {
	if strings.Contains(counter, "err") {
		return false
	}
	return slices.ContainsFunc(
		[]string{"_data", "packets", "pkts", "bytes", "_requests", "_wait", "cnp", "dct_connect", "rdma_sends", "rdma_recvs"},
		func(part string) bool { return strings.Contains(counter, part) })
}
