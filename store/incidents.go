package store

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dgraph-io/badger/v4"

	"github.com/rdmawatch/rdmawatch/internal/evidence"
	"github.com/rdmawatch/rdmawatch/internal/quickjson"
	"github.com/rdmawatch/rdmawatch/model"
)

// An incident is stored under its id: a line with its order and its terms, separated by tabs, a line
// of JSON with all but its evidence, and one for each piece of that.
const incidentPrefix = "incident/"

// The errors of Incident.
var (
	ErrNotFound  = errors.New("no incident has this id")
	ErrAmbiguous = errors.New("several incidents' ids start like this")
)

// listing is how an incident stands in the index.
type listing struct {
	order string
	// terms is sorted.
	terms []string
}

func (l listing) has(order, term string) bool {
	_, found := slices.BinarySearch(l.terms, term)
	return found && l.order == order
}

// resolvedBytes is what an incident whose record has a size counts towards the limit on resolved ones.
func (l listing) resolvedBytes(size int64) int64 {
	if l.has(l.order, openTerm) {
		return 0
	}
	for _, term := range l.terms {
		size += int64(len(indexKey(term, l.order)))
	}
	return size
}

func (w *writer) incident(incident model.Incident, continued bool) {
	now := listing{orderOf(incident.FirstSeen) + incident.ID, termsOf(incident)}
	stored, added := w.relist(incident.ID, now), incident.Evidence
	w.text.Reset()
	w.text.WriteString(now.order + "\t" + strings.Join(now.terms, "\t") + "\n")
	incident.Evidence = nil
	writeLine(w, &incident)
	if continued {
		w.continueEvidence(stored, added)
	} else {
		for i := range added {
			writeLine(w, &added[i])
		}
	}
	w.usage.Resolved += now.resolvedBytes(w.set(incidentPrefix+incident.ID, w.text.Bytes()))
}

func writeLine[T any](w *writer, value *T) {
	w.refuse(quickjson.Write(&w.text, value))
	w.text.WriteByte('\n')
}

// continueEvidence copies the stored lines that are kept without decoding them, and encodes only the new pieces that are.
func (w *writer) continueEvidence(stored []byte, added []model.Evidence) {
	from, to := evidence.Dropped(bytes.Count(stored, []byte("\n")) + len(added))
	place := -1
	nextIsKept := func() bool { place++; return place < from || place >= to }
	for line := range bytes.Lines(stored) {
		if nextIsKept() {
			w.text.Write(line)
		}
	}
	for i := range added {
		if nextIsKept() {
			writeLine(w, &added[i])
		}
	}
}

func (w *writer) deleteIncident(id string) {
	w.relist(id, listing{})
	w.delete(incidentPrefix + id)
}

// relist brings the index up to date, and takes the incident's old record out of the usage.
// It returns that record's lines of evidence, which are good until the next call.
func (w *writer) relist(id string, now listing) (evidenceLines []byte) {
	var before listing
	item, err := find(w.before, incidentPrefix+id)
	if w.note(err); item != nil {
		w.unpacked, err = unpack(item, w.unpacked)
		w.note(err)
		var line []byte
		line, _, evidenceLines = splitIncident(w.unpacked)
		fields := strings.Split(string(line), "\t")
		before = listing{fields[0], fields[1:]}
		w.usage.Resolved -= before.resolvedBytes(w.sizeOf(item))
	}
	for _, term := range before.terms {
		if !now.has(before.order, term) {
			w.delete(indexKey(term, before.order))
		}
	}
	for _, term := range now.terms {
		if !before.has(now.order, term) {
			w.set(indexKey(term, now.order), nil)
		}
	}
	return evidenceLines
}

func splitIncident(value []byte) (listingLine, body, evidenceLines []byte) {
	listingLine, value, _ = bytes.Cut(value, []byte("\n"))
	body, evidenceLines, _ = bytes.Cut(value, []byte("\n"))
	return listingLine, body, evidenceLines
}

func decodeIncident(item *badger.Item) (incident model.Incident, err error) {
	value, err := unpack(item, nil)
	_, body, evidenceLines := splitIncident(value)
	if err == nil {
		err = quickjson.Unmarshal(body, &incident)
	}
	incident.Evidence = slices.Grow(incident.Evidence, bytes.Count(evidenceLines, []byte("\n")))
	for line := range bytes.Lines(evidenceLines) {
		incident.Evidence = append(incident.Evidence, model.Evidence{})
		err = cmp.Or(err, quickjson.Unmarshal(line, &incident.Evidence[len(incident.Evidence)-1]))
	}
	return incident, err
}

// Incident returns the incident with an id, or the only one whose id starts so.
func (s *Store) Incident(id string) (model.Incident, error) {
	var found []model.Incident
	err := s.db.View(func(txn *badger.Txn) error {
		return each(txn, incidentPrefix+strings.ToLower(id), func(_ string, item *badger.Item) (bool, error) {
			incident, err := decodeIncident(item)
			found = append(found, incident)
			return len(found) < 2, err
		})
	})
	switch {
	case err != nil:
		return model.Incident{}, err
	case len(found) == 0 || id == "":
		return model.Incident{}, fmt.Errorf("%.40q: %w", id, ErrNotFound)
	case len(found) > 1:
		return model.Incident{}, fmt.Errorf("%q: %w, such as %s and %s", id, ErrAmbiguous, found[0].ID, found[1].ID)
	}
	return found[0], nil
}
