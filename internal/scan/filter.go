package scan

const (
	// gramLength letters of each literal are looked up at every position.
	gramLength = 5
	gramMask   = 1<<(6*gramLength) - 1
	tableBits  = 18
	// endLength is how much of either end of a long literal is searched for. The
	// search cannot see through a wrap with a prefix on the next line, and one end escapes it.
	endLength = 16
)

// filter finds where any of many literals stands, in one pass over a buffer.
type filter struct {
	table  [1 << tableBits / 64]uint64
	byGram map[uint32][]literal
}

type literal struct {
	text    string
	gramEnd int
	pattern int
}

func slot(gram uint32) uint32 { return gram * 0x9e3779b1 >> (32 - tableBits) }

func (f *filter) add(pattern int, text string) {
	if len(text) >= 2*endLength {
		f.add(pattern, text[:endLength])
		f.add(pattern, text[len(text)-endLength:])
		return
	}
	end := rarestGramEnd(text)
	var gram uint32
	for _, c := range []byte(text[end-gramLength : end]) {
		gram = gram<<6 | uint32(c)
	}
	entry := literal{text, end, pattern}
	for _, known := range f.byGram[gram] {
		if known == entry {
			return
		}
	}
	f.byGram[gram] = append(f.byGram[gram], entry)
	f.table[slot(gram)/64] |= 1 << (slot(gram) % 64)
}

// rarity weighs folded characters by how seldom logs use them.
var rarity = func() (weights [37]int) {
	for i, r := range "0e1t2rnoisa3c4d5l6789upmfhgbvkwyxqjz" {
		weights[folded[r]] = i
	}
	return weights
}()

func rarestGramEnd(text string) int {
	bestEnd, bestScore := gramLength, -1
	for end := gramLength; end <= len(text); end++ {
		score := 0
		for _, c := range []byte(text[end-gramLength : end]) {
			score += rarity[c]
		}
		if score > bestScore {
			bestEnd, bestScore = end, score
		}
	}
	return bestEnd
}

// search calls found with the offset of each literal's first byte. Offsets
// come nearly, but not exactly, in order.
func (f *filter) search(buf []byte, found func(pattern, offset int)) {
	var gram uint32
	for i, b := range buf {
		c := uint32(folded[b])
		next := (gram<<6 | c) & gramMask
		if c != 0 {
			gram = next
		}
		if s := slot(gram); f.table[s/64]&(1<<(s%64)) == 0 || c == 0 {
			continue
		}
		for _, candidate := range f.byGram[gram] {
			if start, ok := candidate.standsAt(buf, i); ok {
				found(candidate.pattern, start)
			}
		}
	}
}

// standsAt checks the whole literal, given that its gram ends at buf[at].
func (l literal) standsAt(buf []byte, at int) (start int, ok bool) {
	for i, want := at+1, l.gramEnd; want < len(l.text); i++ {
		if i == len(buf) {
			return 0, false
		}
		if c := folded[buf[i]]; c == l.text[want] {
			want++
		} else if c != 0 {
			return 0, false
		}
	}
	start = at + 1
	for want := l.gramEnd - 1; want >= 0; {
		if start--; start < 0 {
			return 0, false
		}
		if c := folded[buf[start]]; c == l.text[want] {
			want--
		} else if c != 0 {
			return 0, false
		}
	}
	return start, true
}
