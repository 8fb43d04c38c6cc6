package store

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dgraph-io/badger/v4"
	json "github.com/go-json-experiment/json/v1"

	"github.com/rdmawatch/rdmawatch/model"
)

// An incident is stored under its id: a line with its order and its terms, separated by tabs, and then its JSON.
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

func (w *writer) incident(incident model.Incident) {
	now := listing{orderOf(incident.FirstSeen) + incident.ID, termsOf(incident)}
	w.relist(incident.ID, now)
	value := bytes.NewBufferString(now.order + "\t" + strings.Join(now.terms, "\t") + "\n")
	w.refuse(json.NewEncoder(value).Encode(incident))
	w.usage.Resolved += now.resolvedBytes(w.set(incidentPrefix+incident.ID, value.Bytes()))
}

func (w *writer) deleteIncident(id string) {
	w.relist(id, listing{})
	w.delete(incidentPrefix + id)
}

// relist brings the index up to date, and takes the incident's old record out of the usage.
func (w *writer) relist(id string, now listing) {
	var before listing
	item, err := find(w.before, incidentPrefix+id)
	if w.note(err); item != nil {
		value, err := valueOf(item)
		w.note(err)
		line, _, _ := bytes.Cut(value, []byte("\n"))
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
}

func decodeIncident(item *badger.Item) (incident model.Incident, err error) {
	value, err := valueOf(item)
	if _, data, _ := bytes.Cut(value, []byte("\n")); err == nil {
		err = json.Unmarshal(data, &incident)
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
