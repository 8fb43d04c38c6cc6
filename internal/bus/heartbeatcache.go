package bus

import (
	"hash/maphash"
	"maps"
	"slices"
	"time"
)

// heartbeatMemory is how long the heartbeat of a node that has gone quiet is kept, at least.
const heartbeatMemory = 2 * time.Minute

// heartbeatCache spares decoding a heartbeat that repeats its node's last, as nearly all do. It is not safe for concurrent use.
type heartbeatCache struct {
	subjects  subjects
	seed      maphash.Seed
	bySubject map[string]*cachedHeartbeat
	sweptAt   time.Time
}

type cachedHeartbeat struct {
	bodyHash  uint64
	heartbeat *Heartbeat
	heardAt   time.Time
}

func newHeartbeatCache(subjects subjects) *heartbeatCache {
	return &heartbeatCache{subjects: subjects, seed: maphash.MakeSeed(), bySubject: map[string]*cachedHeartbeat{}}
}

// decode returns nil for a body that is no heartbeat of the subject's node.
func (c *heartbeatCache) decode(subject string, body []byte, now time.Time) *Heartbeat {
	c.sweep(now)
	bodyHash := maphash.Bytes(c.seed, body)
	last := c.bySubject[subject]
	if last != nil && last.bodyHash == bodyHash {
		last.heardAt = now
		return last.heartbeat
	}
	decoded, err := c.subjects.decode(subject, body)
	heartbeat := decoded.Heartbeat
	if err != nil || heartbeat == nil {
		return nil
	}
	if last != nil && slices.Equal(last.heartbeat.Probes.Ports, heartbeat.Probes.Ports) {
		heartbeat.Probes.Ports = last.heartbeat.Probes.Ports // the probes' planner holds that list too
	}
	c.bySubject[subject] = &cachedHeartbeat{bodyHash, heartbeat, now}
	return heartbeat
}

func (c *heartbeatCache) sweep(now time.Time) {
	if now.Sub(c.sweptAt) < heartbeatMemory {
		return
	}
	maps.DeleteFunc(c.bySubject, func(_ string, last *cachedHeartbeat) bool { return last.heardAt.Before(c.sweptAt) })
	c.sweptAt = now
}
