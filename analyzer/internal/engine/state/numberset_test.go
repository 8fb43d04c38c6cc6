package state

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
)

func TestNumberSetIsASetAtAnySize(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, size := range []int{1, 3, maxSearched, 4 * maxSearched} {
		numbers := newNumbering[string]()
		for i := range size {
			numbers.acquire(strconv.Itoa(i))
		}
		var set numberSet
		want := map[string]bool{}
		for range 2000 {
			if key := strconv.Itoa(random.IntN(size)); random.IntN(2) == 0 && !want[key] {
				set = set.with(numbers.find(key)).with(numbers.find(key))
				want[key] = true
			} else {
				set = set.without(numbers.find(key))
				delete(want, key)
			}
			got := slices.Sorted(numbers.each(set))
			if !slices.Equal(got, slices.Sorted(maps.Keys(want))) || set.count() != len(want) {
				t.Fatalf("got %d: %v, want %v", set.count(), got, want)
			}
		}
	}
}
