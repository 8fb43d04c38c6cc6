package prober

import (
	"maps"
	"sync"
	"time"

	"github.com/rdmawatch/rdmawatch/model"
	"github.com/rdmawatch/rdmawatch/rdma"
)

// counterAge is how old the reading from before an outlier may be. Each costs firmware commands, so not every probe gets one.
const counterAge = 30 * time.Second

// totals holds error counters by name. One that has been handed out is never changed.
type totals map[string]uint64

func (t totals) plus(rises totals) totals {
	sum := totals{}
	maps.Copy(sum, t)
	for name, rise := range rises {
		sum[name] += rise
	}
	return sum
}

// counters tells how a port's error counters rose around an outlier.
type counters struct {
	sysfs string
	mutex sync.Mutex
	ports map[string]*portCounters
}

type portCounters struct {
	mutex  sync.Mutex
	reader *rdma.CounterReader
	risen  totals
	readAt time.Time
}

func newCounters(sysfs string) *counters {
	return &counters{sysfs: sysfs, ports: map[string]*portCounters{}}
}

func (c *counters) read(route model.Route, maxAge time.Duration) totals {
	name := model.Place("", route.Device, route.Port)
	c.mutex.Lock()
	if c.ports[name] == nil {
		c.ports[name] = &portCounters{reader: rdma.NewCounterReader(c.sysfs)}
	}
	port := c.ports[name]
	c.mutex.Unlock()

	port.mutex.Lock()
	defer port.mutex.Unlock()
	if time.Since(port.readAt) >= maxAge {
		port.readAt = time.Now()
		all, _ := port.reader.Read([]model.Port{{Device: route.Device, Number: route.Port}}, port.readAt) // the counters source tells of errors
		maps.DeleteFunc(all[0].Deltas, func(name string, _ uint64) bool { return rdma.IsTraffic(name) })
		port.risen = port.risen.plus(all[0].Deltas)
	}
	return port.risen
}

func (c *counters) lately(route model.Route) totals { return c.read(route, counterAge) }

func (c *counters) since(route model.Route, before totals) totals {
	rises := totals{}
	for name, total := range c.read(route, 0) {
		if total > before[name] {
			rises[name] = total - before[name]
		}
	}
	return rises
}
