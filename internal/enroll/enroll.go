package enroll

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/rdmawatch/rdmawatch/internal/bus"
	"github.com/rdmawatch/rdmawatch/model"
)

// Request asks for a credential for each name.
type Request struct {
	Names   []string
	Role    bus.Role
	Cluster string
	// CA is the server's authority as PEM, or nil.
	CA []byte
	// Out is the directory for the files, which are called NAME.creds.
	Out string
	// Replace gives a new key to those that have one, which withdraws the old.
	Replace bool
	Now     time.Time
}

// Outcome sorts the names of a request.
type Outcome struct {
	// New have a new key. Kept keep theirs, in a file in Out. Elsewhere keep theirs, which is not in Out.
	New, Kept, Elsewhere []string
	// Revoked stay so, lest a routine run over all hosts let them in again.
	Revoked []string
}

// Enroll writes the files and adds their keys to the roster. Asking again changes no key.
func (r Roster) Enroll(request Request) (outcome Outcome, err error) {
	err = r.update(func(byName map[string]Credential) error {
		// Nothing is written until every name has passed.
		var write []bus.Creds
		seen := map[string]bool{}
		for _, name := range request.Names {
			if seen[name] {
				continue
			}
			seen[name] = true
			creds, err := request.settle(name, byName, &outcome)
			if err != nil {
				return err
			}
			if creds.Key != "" {
				creds.Name, creds.Role, creds.Cluster, creds.CA = name, request.Role, request.Cluster, request.CA
				write = append(write, creds)
			}
		}
		return request.write(write)
	})
	return outcome, err
}

func (q Request) path(name string) string { return filepath.Join(q.Out, name+".creds") }

// settle returns the key for a name's file, or none if no file is to be written.
func (q Request) settle(name string, byName map[string]Credential, outcome *Outcome) (bus.Creds, error) {
	if !model.ValidNodeName(name) || name == SecretName {
		return bus.Creds{}, fmt.Errorf("expected a name of up to 253 letters, digits, dots, dashes and underscores, other than %s, got %q", SecretName, name)
	}
	old, known := byName[name]
	file, err := bus.ReadCreds(q.path(name))
	switch {
	case q.Replace, !known && errors.Is(err, fs.ErrNotExist):
		creds, err := bus.NewCreds()
		byName[name] = Credential{Identity: bus.Identity{Name: name, Role: q.Role, Key: creds.Key}, Issued: q.Now}
		outcome.New = append(outcome.New, name)
		return creds, err
	case errors.Is(err, fs.ErrPermission):
		return bus.Creds{}, err
	case !known:
		return bus.Creds{}, fmt.Errorf("%s exists, and is not from this analyzer; choose another --out, or overwrite it with --replace", q.path(name))
	case old.Role != q.Role:
		return bus.Creds{}, fmt.Errorf("%s is enrolled with the role %s; choose another name, or change it with --replace", name, old.Role)
	case !old.Revoked.IsZero():
		outcome.Revoked = append(outcome.Revoked, name)
	case file.Key != old.Key:
		outcome.Elsewhere = append(outcome.Elsewhere, name)
	default:
		outcome.Kept = append(outcome.Kept, name)
		return file, nil
	}
	return bus.Creds{}, nil
}

// write stages all files before it replaces any, so that a full disk changes nothing. It syncs none,
// which for a large cluster would take minutes; one that a power failure takes can be replaced.
func (q Request) write(all []bus.Creds) error {
	if len(all) == 0 {
		return nil
	}
	if err := os.MkdirAll(q.Out, 0o700); err != nil {
		return err
	}
	stage, err := os.MkdirTemp(q.Out, ".enroll-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(stage)
	for _, creds := range all {
		if err := os.WriteFile(filepath.Join(stage, creds.Name+".creds"), creds.Encode(), 0o600); err != nil {
			return err
		}
	}
	for _, creds := range all {
		if err := os.Rename(filepath.Join(stage, creds.Name+".creds"), q.path(creds.Name)); err != nil {
			return err
		}
	}
	return nil
}
