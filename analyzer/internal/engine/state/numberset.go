package state

import (
	"iter"
	"slices"
)

// maxSearched is the longest list that is searched for a number.
const maxSearched = 16

// numberSet is the records under one term of an index. Most sets have one, which needs no list.
type numberSet struct {
	only number
	many *numberList
}

// with adds a number that the set lacks. Adding the same one twice in a row does no harm.
func (s numberSet) with(added number) numberSet {
	switch {
	case s.many != nil:
		s.many.add(added)
	case s.only == noNumber:
		s.only = added
	case s.only != added:
		return numberSet{many: &numberList{numbers: []number{s.only, added}}}
	}
	return s
}

func (s numberSet) without(removed number) numberSet {
	if s.many != nil {
		s.many.remove(removed)
	}
	if s.only == removed {
		return numberSet{}
	}
	return s
}

func (s numberSet) count() int {
	switch {
	case s.many != nil:
		return len(s.many.numbers)
	case s.only != noNumber:
		return 1
	}
	return 0
}

// each yields the keys of a set.
func (n *numbering[K]) each(set numberSet) iter.Seq[K] {
	return func(yield func(K) bool) {
		if set.only != noNumber {
			yield(n.keyOf(set.only))
		}
		if set.many == nil {
			return
		}
		for _, member := range set.many.numbers {
			if !yield(n.keyOf(member)) {
				return
			}
		}
	}
}

// numberList is a set that keeps its numbers roughly in the order in which they came. Their records lie in memory
// in that order too, so a loop over thousands waits far less for the memory than it would in a map's order.
type numberList struct {
	numbers []number
	// places tells where each number stands. It catches up with the list only at a removal, if that is too long to search.
	places map[number]int32
}

func (l *numberList) placeOf(member number) (place int, found bool) {
	if l.places == nil && len(l.numbers) <= maxSearched {
		place = slices.Index(l.numbers, member)
		return place, place >= 0
	}
	if l.places == nil {
		l.places = make(map[number]int32, len(l.numbers))
	}
	for place := len(l.places); place < len(l.numbers); place++ {
		l.places[l.numbers[place]] = int32(place)
	}
	known, found := l.places[member]
	return int(known), found
}

func (l *numberList) add(member number) {
	if n := len(l.numbers); n == 0 || l.numbers[n-1] != member {
		l.numbers = append(l.numbers, member)
	}
}

// remove puts the last number in the place of the removed one.
func (l *numberList) remove(member number) {
	place, found := l.placeOf(member)
	if !found {
		return
	}
	last := len(l.numbers) - 1
	l.numbers[place] = l.numbers[last]
	if l.places != nil {
		l.places[l.numbers[place]] = int32(place)
		delete(l.places, member)
	}
	l.numbers = l.numbers[:last]
}
