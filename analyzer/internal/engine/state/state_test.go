package state

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/rdmawatch/rdmawatch/internal/testkit"
)

type note struct {
	Owner string    `json:"owner"`
	Tags  []string  `json:"tags"`
	Due   time.Time `json:"due"`
	Low   bool      `json:"low"`
}

func (n *note) MoveTimes(move Mover) { move.Times(&n.Due) }

type notes struct {
	*Table[string, note]
	db                 *DB
	byOwner, byTag     Index[string, string]
	byOwnerAndPriority NestedIndex[string, bool, string]
	// drafts is a table beside it.
	drafts *Table[string, note]
	fired  []string
}

func newNotes() *notes {
	db := New(Live)
	db.Advance(time.Unix(1000, 0).UTC())
	n := &notes{db: db, Table: NewTable[string, note](db, "note")}
	n.byOwner = NewIndex(n.Table, func(v *note) (string, bool) { return v.Owner, v.Owner != "" })
	n.byTag = NewMultiIndex(n.Table, func(v *note) []string { return v.Tags })
	n.byOwnerAndPriority = NewNestedIndex(n.Table, func(v *note) (string, bool) { return v.Owner, v.Low })
	n.drafts = NewTableBeside[string, note](db, "draft", n.Table)
	n.SetTimer(Timer[string, note]{
		Due: func(v *note) time.Time { return v.Due },
		Priority: func(v *note) Priority {
			if v.Low {
				return Low
			}
			return Normal
		},
		Fire: func(key string) {
			n.fired = append(n.fired, key)
			n.Update(key, func(v *note) { v.Due = time.Time{} })
		},
	})
	return n
}

// Whatever is done to a table, its indexes and timers agree with a search, and its changes rebuild it.
func TestTableKeepsStoreIndexesAndTimersInStep(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	word := func() string { return []string{"", "a", "b", "c"}[rng.IntN(4)] }
	n, stored, drafts := newNotes(), map[string][]byte{}, map[string]note{}
	for range 4000 {
		key := word() + word()
		switch rng.IntN(8) {
		case 5:
			drafts[key] = note{Owner: word()}
			n.drafts.Put(key, drafts[key])
		case 6, 7:
			delete(drafts, key)
			n.drafts.Delete(key)
		case 0:
			n.Delete(key)
		case 1:
			n.Update(key, func(v *note) { v.Owner = word() })
		case 2:
			n.Upsert(key, func(v *note) { v.Tags = []string{word(), word()} })
		case 3:
			n.Put(key, note{Owner: word(), Due: time.Unix(2000+rng.Int64N(50), 0).UTC(), Low: rng.IntN(2) == 0})
		case 4:
			changes, err := n.db.TakeChanges()
			testkit.Must(t, err)
			for name, data := range changes {
				stored[name] = slices.Clone(data)
			}
			restored := newNotes()
			for name, data := range stored {
				if data != nil {
					_, err := restored.db.Restore(name, data)
					testkit.Must(t, err)
				}
			}
			if diff := gocmp.Diff(maps.Collect(n.All()), maps.Collect(restored.All())); diff != "" {
				t.Fatal(diff)
			}
			n = restored
		}
		n.checkAgainstSearch(t)
		if diff := gocmp.Diff(drafts, maps.Collect(n.drafts.All())); diff != "" || n.drafts.Len() != len(drafts) {
			t.Fatalf("the table beside it has %d records: %s", n.drafts.Len(), diff)
		}
		keys := slices.Concat(n.Keys(), n.drafts.Keys())
		slices.Sort(keys)
		if keys = slices.Compact(keys); !slices.Equal(slices.Sorted(maps.Keys(n.numbers.numbers)), keys) {
			t.Fatalf("%q have numbers, and the tables have %q", n.numbers.keys, keys)
		}
	}
}

func (n *notes) checkAgainstSearch(t *testing.T) {
	var due time.Time
	owned, tagged := map[string][]string{}, map[string][]string{}
	for _, key := range n.Keys() {
		v, _ := n.Get(key)
		due = Earliest(due, v.Due)
		owned[v.Owner] = append(owned[v.Owner], key)
		for _, tag := range slices.Compact(slices.Clone(v.Tags)) {
			tagged[tag] = append(tagged[tag], key)
		}
	}
	for _, term := range []string{"a", "b", "c"} {
		if !slices.Equal(n.byOwner.Sorted(term), owned[term]) || !slices.Equal(n.byTag.Sorted(term), tagged[term]) || n.byTag.Count(term) != len(tagged[term]) {
			t.Fatalf("under %q are %q and %q, want %q and %q", term, n.byOwner.Sorted(term), n.byTag.Sorted(term), owned[term], tagged[term])
		}
		low := slices.DeleteFunc(slices.Clone(owned[term]), func(key string) bool { return !n.Peek(key).Low })
		nested := n.byOwnerAndPriority
		if !slices.Equal(nested.Sorted(term), owned[term]) || nested.Has(term) != (owned[term] != nil) ||
			!slices.Equal(slices.Sorted(nested.Each(term, true)), low) || nested.Count(term, true) != len(low) ||
			slices.Contains(slices.Collect(nested.Inner(term)), true) != (len(low) > 0) {
			t.Fatalf("under %q the nested index has %q, want %q, of which %q are low", term, nested.Sorted(term), owned[term], low)
		}
	}
	if !n.db.NextDue().Equal(due) {
		t.Fatalf("the next timer is at %v, want %v", n.db.NextDue(), due)
	}
}

func TestChangeToACopyChangesNothing(t *testing.T) {
	n := newNotes()
	n.Put("x", note{Owner: "a"})
	held, _ := n.Get("x")
	held.Owner = "b"
	if again, _ := n.Get("x"); again.Owner == held.Owner {
		t.Error("the record has changed behind the table's back")
	}
}

func TestStepOfManyMegabytesIsTakenWhole(t *testing.T) {
	n := newNotes()
	const records = 2 * maxKeptRecords
	for i := range records {
		n.Put(strconv.Itoa(i), note{Owner: strings.Repeat(strconv.Itoa(i), 300)})
	}
	changes, err := n.db.TakeChanges()
	testkit.Must(t, err)
	restored := newNotes()
	for key, data := range changes {
		_, err := restored.db.Restore(key, data)
		testkit.Must(t, err)
	}
	if diff := gocmp.Diff(maps.Collect(n.All()), maps.Collect(restored.All())); diff != "" {
		t.Error(diff)
	}
}

func TestTimersFireByPriorityThenTimeThenKey(t *testing.T) {
	n := newNotes()
	start := n.db.Now()
	n.Put("low", note{Due: start, Low: true})
	n.Put("late", note{Due: start.Add(2 * time.Second)})
	n.Put("b", note{Due: start.Add(time.Second)})
	n.Put("a", note{Due: start.Add(time.Second)})
	n.Put("never", note{Due: start.Add(time.Hour)})
	n.db.Advance(start.Add(time.Minute))
	n.db.FireTimers(3)
	if n.db.FireTimers(100); !slices.Equal(n.fired, []string{"a", "b", "late", "low"}) {
		t.Errorf("got %q", n.fired)
	}
}

func TestWaitKeepsItsLengthWhenTheClockIsPutBack(t *testing.T) {
	n := newNotes()
	start := n.db.Now()
	n.db.Advance(start.Add(time.Hour))
	n.Put("x", note{Due: n.db.Now().Add(time.Minute)})
	n.db.Advance(start.Add(time.Hour - ClockSlack))
	n.db.ForgetChanges()
	n.db.Advance(start)
	if !n.db.NextDue().Equal(start.Add(time.Minute)) || n.db.Pending() != 1 {
		t.Errorf("it is due at %v, with %d changes", n.db.NextDue(), n.db.Pending())
	}
}

func TestUnionLeavesItsListAloneAndKeepsToTheLimit(t *testing.T) {
	list := append(make([]string, 0, 8), "b", "d")
	if got := Union(list, 4, "e", "", "c", "b", "a", "c"); !slices.Equal(got, []string{"a", "b", "c", "d"}) || !slices.Equal(list[:3], []string{"b", "d", ""}) {
		t.Errorf("got %q, and the list is %q", got, list)
	}
}
