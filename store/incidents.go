package store

import (
	"errors"
	"fmt"
	"strings"

	"github.com/dgraph-io/badger/v4"

	"github.com/rdmawatch/rdmawatch/model"
)

// The errors of Incident.
var (
	ErrNotFound  = errors.New("no incident has this id")
	ErrAmbiguous = errors.New("several incidents' ids start like this")
)

// Incident returns the incident with an id, or the only one whose id starts so.
func (s *Store) Incident(id string) (model.Incident, error) {
	var found []model.Incident
	err := s.db.View(func(txn *badger.Txn) error {
		return each(txn, incidentPrefix+strings.ToLower(id), func(_ string, item *badger.Item) (bool, error) {
			incident, err := decodeIncident(txn, item)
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
