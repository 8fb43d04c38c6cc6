package engine

import (
	"reflect"
	"time"
)

// clockSlack is how far the broker's stamps may run backwards and be ignored, as when another of its servers takes over.
const clockSlack = 10 * time.Second

// instant is a time in a third of the room, for what a fleet has by the hundred thousand. It counts Unix microseconds, and 0 is the zero time.
type instant int64

func instantOf(t time.Time) instant {
	if t.IsZero() {
		return 0
	}
	return instant(t.UnixMicro())
}

func (i instant) time() time.Time {
	if i == 0 {
		return time.Time{}
	}
	return time.UnixMicro(int64(i)).UTC()
}

// setClock follows the broker's stamps. A clock that was ahead and has been
// put right must not stop all timers until it gets there again.
func (e *Engine) setClock(stamp time.Time) {
	switch step := e.meta.Now.Sub(stamp); {
	case stamp.After(e.meta.Now):
		e.meta.Now = stamp
	case step > clockSlack && !stamp.IsZero():
		e.turnBack(stamp, step)
	}
}

// turnBack moves every time that now lies in the future back by the clock's step, so that each wait keeps its length.
func (e *Engine) turnBack(now time.Time, step time.Duration) {
	back := func(t time.Time) time.Time {
		if t.After(now) {
			return t.Add(-step)
		}
		return t
	}
	moveTimes(reflect.ValueOf(&e.meta), back)
	moveRecords(e, nodeKind, e.nodes, back)
	moveRecords(e, positionKind, e.positions, back)
	moveRecords(e, runKind, e.runs, back)
	moveRecords(e, fileKind, e.files, back)
	moveRecords(e, trackKind, e.tracks, back)
	for _, t := range e.tracks {
		if t.Incident != nil && t.Incident.stored {
			t.Incident.clockMoves = append(t.Incident.clockMoves, back)
		}
		e.save(t)
	}
	e.setTimers()
}

func moveRecords[T any](e *Engine, k kind, records map[string]*T, move func(time.Time) time.Time) {
	for name, record := range records {
		moveTimes(reflect.ValueOf(record), move)
		e.changes.mark(k, name)
	}
}

// moveTimes finds every time in a record, so that a field that is added later cannot be forgotten.
func moveTimes(v reflect.Value, move func(time.Time) time.Time) {
	switch v.Kind() {
	case reflect.Pointer:
		moveTimes(v.Elem(), move)
	case reflect.Slice:
		// Records share some of their lists, and no time may move twice.
		if v.CanSet() && v.Len() > 0 {
			v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		}
		for i := range v.Len() {
			moveTimes(v.Index(i), move)
		}
	case reflect.Int64:
		if v.Type() == reflect.TypeFor[instant]() && v.CanSet() {
			v.SetInt(int64(instantOf(move(instant(v.Int()).time()))))
		}
	case reflect.Map:
		for _, value := range v.Seq2() {
			moveTimes(value, move)
		}
	case reflect.Struct:
		if v.Type() != reflect.TypeFor[time.Time]() {
			for i := range v.NumField() {
				moveTimes(v.Field(i), move)
			}
		} else if v.CanSet() {
			t, _ := reflect.TypeAssert[time.Time](v)
			v.Set(reflect.ValueOf(move(t)))
		}
	default:
	}
}

// longestDelay is the most by which a busy broker is thought to hold a batch up.
const longestDelay = time.Minute

// nodeClock is how far a node's clock is from the broker's.
type nodeClock struct {
	Skew   time.Duration `json:"skew,omitempty"`
	SeenAt time.Time     `json:"seen_at,omitzero"`
	// OldSkew held until the clock last jumped, which was after OldSeenAt.
	OldSkew   time.Duration `json:"old_skew,omitempty"`
	OldSeenAt time.Time     `json:"old_seen_at,omitzero"`
}

// observe takes the node's time at sending a batch that has arrived now.
func (c *nodeClock) observe(sent, now time.Time) {
	skew := sent.Sub(now)
	if sent.IsZero() || skew.Abs() <= time.Second {
		skew = 0
	}
	// A batch that queued in the broker looks like a clock that has fallen behind, but no clock drifts so fast.
	if behind := c.Skew - skew; !c.SeenAt.IsZero() && behind > 0 && behind < longestDelay {
		skew = max(skew, c.Skew-now.Sub(c.SeenAt)/1000)
	}
	if (skew - c.Skew).Abs() > clockSlack {
		c.OldSkew, c.OldSeenAt = c.Skew, c.SeenAt
	}
	c.Skew, c.SeenAt = skew, now
}

// correct returns the broker's time for the node's. Nothing can have happened after it arrived.
func (c *nodeClock) correct(stamp, now time.Time) time.Time {
	corrected, byOldClock := stamp.UTC().Add(-c.Skew), stamp.UTC().Add(-c.OldSkew)
	// An event that waited in the spool while the clock jumped fits only the old clock.
	fits := func(t time.Time) bool {
		return !t.Before(c.OldSeenAt.Add(-clockSlack)) && !t.After(now.Add(time.Second))
	}
	if !c.OldSeenAt.IsZero() && !fits(corrected) && fits(byOldClock) {
		corrected = byOldClock
	}
	if corrected.After(now) || corrected.Year() < 1970 {
		return now
	}
	return corrected
}
