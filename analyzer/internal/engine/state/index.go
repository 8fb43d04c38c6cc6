package state

import (
	"iter"
	"slices"
)

// Index finds a table's records by a term. The table keeps it up to date.
type Index[T comparable, K ~string] struct {
	numbers *numbering[K]
	// sets holds no empty one.
	sets map[T]numberSet
}

// NewIndex lists each record under one term, or under none if listed is false.
func NewIndex[T comparable, K ~string, V any](table View[K, V], termOf func(record *V) (term T, listed bool)) Index[T, K] {
	index := Index[T, K]{table.numbering(), map[T]numberSet{}}
	followTerm(table, termOf, index.add, index.remove)
	return index
}

// followTerm calls remove and add whenever a record leaves or gets a term.
func followTerm[T comparable, K ~string, V any](table View[K, V], termOf func(record *V) (term T, listed bool), add, remove func(term T, key K)) {
	table.AddIndex(func(key K, before, after *V) {
		var oldTerm, newTerm T
		var wasListed, isListed bool
		if before != nil {
			oldTerm, wasListed = termOf(before)
		}
		if after != nil {
			newTerm, isListed = termOf(after)
		}
		if wasListed == isListed && oldTerm == newTerm {
			return
		}
		if wasListed {
			remove(oldTerm, key)
		}
		if isListed {
			add(newTerm, key)
		}
	})
}

// NewMultiIndex lists each record under any number of terms.
func NewMultiIndex[T comparable, K ~string, V any](table View[K, V], termsOf func(record *V) []T) Index[T, K] {
	return NewListIndex(table, termsOf, func(term T) T { return term })
}

// NewListIndex lists each record under a term for each item of a list.
func NewListIndex[T comparable, K ~string, V, Item any](table View[K, V], listOf func(record *V) []Item, termOf func(Item) T) Index[T, K] {
	index := Index[T, K]{table.numbering(), map[T]numberSet{}}
	table.AddIndex(func(key K, before, after *V) {
		var oldList, newList []Item
		if before != nil {
			oldList = listOf(before)
		}
		if after != nil {
			newList = listOf(after)
		}
		if slices.EqualFunc(oldList, newList, func(a, b Item) bool { return termOf(a) == termOf(b) }) {
			return
		}
		for _, item := range oldList {
			index.remove(termOf(item), key)
		}
		for _, item := range newList {
			index.add(termOf(item), key)
		}
	})
	return index
}

func (x Index[T, K]) add(term T, key K) {
	set := x.sets[term]
	if grown := set.with(x.numbers.find(key)); grown != set {
		x.sets[term] = grown
	}
}

func (x Index[T, K]) remove(term T, key K) {
	if x.sets[term].without(x.numbers.find(key)).count() == 0 {
		delete(x.sets, term)
	}
}

// Count returns the number of records under a term.
func (x Index[T, K]) Count(term T) int { return x.sets[term].count() }

// Each yields the keys under a term in no particular order. It is for loops whose
// result does not depend on the order, and which leave the table alone.
func (x Index[T, K]) Each(term T) iter.Seq[K] { return x.numbers.each(x.sets[term]) }

// Sorted returns the keys under a term.
func (x Index[T, K]) Sorted(term T) []K {
	set := x.sets[term]
	keys := slices.AppendSeq(slices.Grow([]K(nil), set.count()), x.numbers.each(set))
	slices.Sort(keys)
	return keys
}
