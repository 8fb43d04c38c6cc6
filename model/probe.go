package model

import (
	"fmt"
	"time"
)

// Operation is what a probe does on a reliable connection.
type Operation string

// The operations.
const (
	OpWrite Operation = "write" // one-sided: the peer's processor takes no part
	OpSend  Operation = "send"  // two-sided: the peer must have a buffer ready
	OpBulk  Operation = "bulk"  // large writes, several at a time, which measure bandwidth
)

// Route is the way from one of a node's ports to a peer's.
type Route struct {
	Device     string `json:"device,omitempty"`
	Port       int    `json:"port,omitempty"`
	Peer       string `json:"peer,omitempty"`
	PeerDevice string `json:"peer_device,omitempty"`
	PeerPort   int    `json:"peer_port,omitempty"`
}

// Describe names both ends, given the node that the route starts on.
func (r Route) Describe(node string) string {
	return Place(node, r.Device, r.Port) + " → " + Place(r.Peer, r.PeerDevice, r.PeerPort)
}

// Paths is the state of all that a node probes. A path whose state is unknown is left out.
type Paths struct {
	Paths []Path `json:"paths"`
	// Interval is the time between two probes of a path. Agents of the first release leave it out.
	Interval time.Duration `json:"interval,omitempty"`
}

// Path is the state of one probed route.
type Path struct {
	Route
	// Failure says how probes fail while the peer's agent holds its end ready. It is "" while they work.
	Failure string `json:"failure,omitempty"`
	// Status is the failed completion's, if there was one.
	Status int `json:"status,omitempty"`
	// Declared is set when the site's addressing or settings say that the two ports belong together.
	Declared bool `json:"declared,omitempty"`
}

// ProbeResult is one direction of a test on demand.
type ProbeResult struct {
	Node string `json:"node"`
	Latency
	// Wanted is the number of operations asked for. Samples is less if one failed or time ran out.
	Wanted int `json:"wanted"`
	// Aimed is as on the test.
	Aimed bool `json:"aimed,omitempty"`
	// Failure says how the path failed, and Status is the completion's. Failure is "" if the path works.
	Failure string `json:"failure,omitempty"`
	Status  int    `json:"status"`
	// Gbps is the bandwidth that OpBulk has reached.
	Gbps float64 `json:"gbps,omitempty"`
}

// Describe sums a result up in one line.
func (r ProbeResult) Describe() string {
	if r.Failure != "" {
		return fmt.Sprintf("%s fails after %d operations: %s", r.Route.Describe(r.Node), r.Samples, r.Failure)
	}
	return fmt.Sprintf("%s works: %d operations, typical %s, worst %s", r.Route.Describe(r.Node), r.Samples, Roughly(r.Typical), Roughly(r.Worst))
}

// Roughly prints a duration to three digits.
func Roughly(d time.Duration) string {
	unit := time.Nanosecond
	for d/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit).String()
}

// Registration is an attempt to register one region of memory with a device. Sizes are in bytes.
type Registration struct {
	Device  string `json:"device"`
	Wanted  uint64 `json:"wanted"`
	Largest uint64 `json:"largest"`
	// Memlock is the caller's limit on locked memory, if Limited is set.
	Memlock uint64 `json:"memlock,omitempty"`
	Limited bool   `json:"limited,omitempty"`
	// Error is why Wanted could not be registered.
	Error string `json:"error,omitempty"`
}
