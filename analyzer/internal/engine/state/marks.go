package state

// Marks holds a value for some of a table's records, during work that deletes none of them. Nothing of it is stored.
type Marks[K ~string, V any] struct {
	numbers *numbering[K]
	values  column[*V]
	marked  []number
}

// NewMarks returns marks for a table, which serve again after each Clear.
func NewMarks[V any, K ~string, Other any](table View[K, Other]) *Marks[K, V] {
	return &Marks[K, V]{numbers: table.numbering()}
}

// Get returns a record's mark, or nil.
func (m *Marks[K, V]) Get(key K) *V { return m.values.get(m.numbers.find(key)) }

// Set marks a record, which must be there.
func (m *Marks[K, V]) Set(key K, value *V) {
	at := m.numbers.find(key)
	m.values.set(at, value)
	m.marked = append(m.marked, at)
}

// Clear takes time only for the marks that are set.
func (m *Marks[K, V]) Clear() {
	for _, at := range m.marked {
		m.values[at] = nil
	}
	m.marked = m.marked[:0]
}
