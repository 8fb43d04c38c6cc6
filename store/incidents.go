package store

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/dgraph-io/badger/v4"

	"github.com/rdmawatch/rdmawatch/model"
)

// An incident is stored under its id, and indexed newest first: always under
// allPrefix, and under openPrefix until it resolves.
const (
	incidentPrefix = "incident/"
	allPrefix      = "all/"
	openPrefix     = "open/"
)

// The errors of Incident.
var (
	ErrNotFound  = errors.New("no incident has this id")
	ErrAmbiguous = errors.New("several incidents' ids start like this")
)

type storedIncident struct {
	// Order is its key in the indexes, which never changes.
	Order    string         `json:"order"`
	Incident model.Incident `json:"incident"`
}

func (w *writer) incident(incident model.Incident) {
	stored, err := get[storedIncident](w.txn, incidentPrefix+incident.ID)
	if errors.Is(err, badger.ErrKeyNotFound) {
		stored.Order = fmt.Sprintf("%016x%s", math.MaxInt64-max(incident.FirstSeen.UnixMilli(), 0), incident.ID)
		w.raw(allPrefix+stored.Order, []byte(incident.ID), 0)
	} else if err != nil {
		w.err = errors.Join(w.err, err)
	}
	stored.Incident = incident
	put(w, incidentPrefix+incident.ID, stored, 0)
	if incident.State == model.Resolved {
		w.raw(openPrefix+stored.Order, nil, 0)
	} else {
		w.raw(openPrefix+stored.Order, []byte(incident.ID), 0)
	}
}

// Incident returns the incident with an id, or the only one whose id starts so.
func (s *Store) Incident(id string) (model.Incident, error) {
	var found []model.Incident
	err := eachValue(s, incidentPrefix+strings.ToLower(id), "", func(stored storedIncident) bool {
		found = append(found, stored.Incident)
		return len(found) < 2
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

// Query selects a page of incidents.
type Query struct {
	// All includes resolved incidents.
	All bool
	// Keep filters, unless it is nil.
	Keep func(model.Incident) bool
	// After is the cursor that the previous page returned.
	After string
	// Limit is the size of the page, or 0 for everything.
	Limit int
}

// Incidents returns a page, newest first, and the next one's cursor or "".
func (s *Store) Incidents(query Query) (page []model.Incident, next string, err error) {
	index, last := openPrefix, ""
	if query.All {
		index = allPrefix
	}
	page = []model.Incident{}
	err = s.db.View(func(txn *badger.Txn) error {
		return each(txn, index, query.After, func(order string, id []byte) (bool, error) {
			stored, err := get[storedIncident](txn, incidentPrefix+string(id))
			switch {
			case err != nil:
				return false, err
			case query.Keep != nil && !query.Keep(stored.Incident):
			case len(page) == query.Limit && query.Limit > 0:
				next = last
				return false, nil
			default:
				page, last = append(page, stored.Incident), order
			}
			return true, nil
		})
	})
	return page, next, err
}
