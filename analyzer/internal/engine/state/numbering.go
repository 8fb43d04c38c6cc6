package state

// number stands for a key. Rows, indexes and timers go by it, since a look-up in a large map mostly waits for the memory.
type number int32

// numbering numbers the keys of a table, and of the tables beside it. A number serves again once no table has its key.
type numbering[K ~string] struct {
	numbers map[K]number
	keys    []K
	// tables counts, by number, those that have the key.
	tables []int8
	free   []number
	// recent holds the last two numbers in use, the latest first. Most look-ups are for one of them.
	recent [2]number
}

// noNumber is that of a key which no table has.
const noNumber number = 0

func newNumbering[K ~string]() *numbering[K] {
	return &numbering[K]{numbers: map[K]number{}, keys: make([]K, 1), tables: make([]int8, 1)}
}

func (n *numbering[K]) find(key K) number {
	for _, known := range n.recent {
		if known != noNumber && n.keys[known] == key {
			n.remember(known)
			return known
		}
	}
	found := n.numbers[key]
	if found != noNumber {
		n.remember(found)
	}
	return found
}

func (n *numbering[K]) remember(latest number) {
	if n.recent[0] != latest {
		n.recent = [2]number{latest, n.recent[0]}
	}
}

// keyOf returns a number's key, and makes it recent, since its record is usually looked up next.
func (n *numbering[K]) keyOf(known number) K {
	n.remember(known)
	return n.keys[known]
}

// acquire is for a table that gets a key.
func (n *numbering[K]) acquire(key K) number {
	given := n.find(key)
	if given == noNumber {
		given = n.unused()
		n.numbers[key] = given
		n.keys[given] = key
		n.remember(given)
	}
	n.tables[given]++
	return given
}

func (n *numbering[K]) unused() number {
	if last := len(n.free) - 1; last >= 0 {
		freed := n.free[last]
		n.free = n.free[:last]
		return freed
	}
	n.keys = append(n.keys, "")
	n.tables = append(n.tables, 0)
	return number(len(n.keys) - 1)
}

// release is for a table that has lost a key.
func (n *numbering[K]) release(given number) {
	n.tables[given]--
	if n.tables[given] > 0 {
		return
	}
	delete(n.numbers, n.keys[given])
	n.keys[given] = ""
	n.free = append(n.free, given)
	n.recent = [2]number{}
}

// column holds a value for each number. Those that were never set have the zero value.
type column[V any] []V

func (c column[V]) get(at number) (value V) {
	if int(at) < len(c) {
		value = c[at]
	}
	return value
}

func (c *column[V]) set(at number, value V) {
	if missing := int(at) + 1 - len(*c); missing > 0 {
		*c = append(*c, make([]V, missing)...)
	}
	(*c)[at] = value
}
