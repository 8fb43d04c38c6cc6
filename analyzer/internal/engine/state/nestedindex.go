package state

import (
	"iter"
	"slices"
)

// NestedIndex finds a table's records by a term, and among those by an inner term, of which each term has few.
type NestedIndex[T, Inner comparable, K ~string] struct {
	numbers  *numbering[K]
	branches map[T][]branch[Inner]
}

// branch is never empty.
type branch[Inner comparable] struct {
	inner Inner
	set   numberSet
}

// NewNestedIndex lists each record under one term and one inner term.
func NewNestedIndex[T, Inner comparable, K ~string, V any](table View[K, V], termsOf func(record *V) (T, Inner)) NestedIndex[T, Inner, K] {
	index := NestedIndex[T, Inner, K]{table.numbering(), map[T][]branch[Inner]{}}
	type terms struct {
		outer T
		inner Inner
	}
	bothOf := func(record *V) (both terms, listed bool) {
		both.outer, both.inner = termsOf(record)
		return both, true
	}
	add := func(both terms, key K) { index.add(both.outer, both.inner, index.numbers.find(key)) }
	remove := func(both terms, key K) { index.remove(both.outer, both.inner, index.numbers.find(key)) }
	followTerm(table, bothOf, add, remove)
	return index
}

func placeOfBranch[Inner comparable](branches []branch[Inner], inner Inner) int {
	return slices.IndexFunc(branches, func(b branch[Inner]) bool { return b.inner == inner })
}

func (x NestedIndex[T, Inner, K]) add(term T, inner Inner, record number) {
	branches := x.branches[term]
	if i := placeOfBranch(branches, inner); i >= 0 {
		branches[i].set = branches[i].set.with(record)
		return
	}
	x.branches[term] = append(branches, branch[Inner]{inner, numberSet{only: record}})
}

func (x NestedIndex[T, Inner, K]) remove(term T, inner Inner, record number) {
	branches := x.branches[term]
	i := placeOfBranch(branches, inner)
	branches[i].set = branches[i].set.without(record)
	switch {
	case branches[i].set.count() > 0:
	case len(branches) == 1:
		delete(x.branches, term)
	default:
		x.branches[term] = slices.Delete(branches, i, i+1)
	}
}

func (x NestedIndex[T, Inner, K]) setOf(term T, inner Inner) numberSet {
	branches := x.branches[term]
	if i := placeOfBranch(branches, inner); i >= 0 {
		return branches[i].set
	}
	return numberSet{}
}

// Has reports whether there are records under a term.
func (x NestedIndex[T, Inner, K]) Has(term T) bool { return len(x.branches[term]) > 0 }

// Inner yields the inner terms of a term's records, in no particular order.
func (x NestedIndex[T, Inner, K]) Inner(term T) iter.Seq[Inner] {
	return func(yield func(Inner) bool) {
		for _, b := range x.branches[term] {
			if !yield(b.inner) {
				return
			}
		}
	}
}

// Count returns the number of records under both terms.
func (x NestedIndex[T, Inner, K]) Count(term T, inner Inner) int { return x.setOf(term, inner).count() }

// Each is Index.Each for the records under both terms.
func (x NestedIndex[T, Inner, K]) Each(term T, inner Inner) iter.Seq[K] {
	return x.numbers.each(x.setOf(term, inner))
}

// Sorted returns the keys under a term, whatever their inner terms.
func (x NestedIndex[T, Inner, K]) Sorted(term T) (keys []K) {
	for _, b := range x.branches[term] {
		keys = slices.AppendSeq(slices.Grow(keys, b.set.count()), x.numbers.each(b.set))
	}
	slices.Sort(keys)
	return keys
}
