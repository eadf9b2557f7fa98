// Package keys manages the keys that sign reports and exports: which ones the ledger
// allows, how they are added and retired, and the publishing of signed reports.
package keys

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"crumbs/model/ledger"
	"crumbs/pg"
	"crumbs/reports/signing"
)

// State says whether this host's key can sign.
type State string

// The states of a host's key.
const (
	Allowed    State = "allowed"
	Unrecorded State = "unrecorded"   // the ledger has no key yet, and the next signed report records this one
	NotMadeYet State = "not-made-yet" // nothing shows that there ever was a key, and the next signed report makes one
	Missing    State = "missing"
	Unknown    State = "unknown"
	Retired    State = "retired"
	Exposed    State = "exposed"
)

// HostKey is this host's signing key, judged by the ledger.
type HostKey struct {
	Path  string `json:"path"`
	State State  `json:"state"`
	// PublicKey is nil if neither half of the key is on disk.
	*ledger.PublicKey

	private *signing.Key // nil if its file is missing
}

func inspectKey(path string, keys pg.Keys) (HostKey, error) {
	host := HostKey{Path: path}
	private, err := signing.Load(path)
	if errors.Is(err, fs.ErrNotExist) {
		if public, err := signing.LoadPublic(signing.PublicPath(path)); err == nil {
			host.PublicKey = &public
		}
		// The first release recorded no key, but each of its nightly runs signed with one.
		if host.State = NotMadeYet; host.PublicKey != nil || len(keys.Ring) > 0 || keys.HasRun {
			host.State = Missing
		}
		return host, nil
	} else if err != nil {
		return host, err
	}
	host.private, host.PublicKey = private, &private.Public
	switch recorded := keys.Ring.Find(host.Fingerprint); {
	case private.Exposed:
		host.State = Exposed
	case len(keys.Ring) == 0:
		host.State = Unrecorded
	case recorded == nil:
		host.State = Unknown
	case recorded.RetiredAt.IsZero():
		host.State = Allowed
	default:
		host.State = Retired
	}
	return host, nil
}

// Refusal says why the key cannot sign and what to do. It is nil if the key can.
func (h HostKey) Refusal() error {
	switch h.State {
	case Missing:
		if h.PublicKey != nil {
			return fmt.Errorf("the signing key %s is missing, though its public key is there; "+
				"restore it or, if it is lost, run `crumbs key rotate --yes`", h.Path)
		}
		return fmt.Errorf("there is no signing key %s, and this database's reports already have one; check --signing-key and --data-dir. "+
			"Run `crumbs key rotate --yes` if the key is lost, or `crumbs key add --yes` to give a further host its own", h.Path)
	case Unknown:
		return fmt.Errorf("the signing key %s (%s) is not one that this database allows; check --signing-key and --data-dir, "+
			"or allow it with `crumbs key add --yes`", h.Path, h.Fingerprint)
	case Retired:
		return fmt.Errorf("the signing key %s (%s) was retired; copy its successor there, or run `crumbs key rotate --yes`", h.Path, h.Fingerprint)
	case Exposed:
		return fmt.Errorf("the signing key %s is open to other users; run chmod 600 on it or, if they may have read it, `crumbs key rotate --yes`", h.Path)
	default:
		return nil
	}
}

var errKeysReadOnly = errors.New("the database is read-only here, so it cannot record a signing key; " +
	"run `crumbs key add --yes` with a --database-url that can write")

// Listing is this host's key and every key in the ledger.
type Listing struct {
	Host HostKey        `json:"host"`
	Keys ledger.Keyring `json:"keys"`
}

// List changes nothing.
func List(ctx context.Context, db *pg.DB, path string) (list Listing, err error) {
	err = read(ctx, db, func(keys pg.Keys) (err error) {
		list.Keys = keys.Ring
		list.Host, err = inspectKey(path, keys)
		return err
	})
	return list, err
}

// Find gives a public key from the ledger.
func Find(ctx context.Context, db *pg.DB, fingerprint ledger.Fingerprint) (key ledger.RecordedKey, err error) {
	err = read(ctx, db, func(keys pg.Keys) (err error) {
		key, err = findKey(keys.Ring, fingerprint)
		return err
	})
	return key, err
}

func findKey(ring ledger.Keyring, fingerprint ledger.Fingerprint) (ledger.RecordedKey, error) {
	if key := ring.Find(fingerprint); key != nil {
		return *key, nil
	}
	return ledger.RecordedKey{}, fmt.Errorf("the ledger has no key %s; `crumbs key show` lists its keys", fingerprint)
}

// read gives work the ledger's keys, under the lock that keeps key files from changing too.
func read(ctx context.Context, db *pg.DB, work func(pg.Keys) error) error {
	return db.WithKeys(ctx, func(keys pg.Keys) (ledger.KeyChange, error) { return ledger.KeyChange{}, work(keys) })
}
