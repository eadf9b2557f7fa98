package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"crumbs/model/ledger"
	"crumbs/pg"
	"crumbs/reports/signing"
)

// KeyState says whether this host's key can sign.
type KeyState string

// The states of a host's key.
const (
	KeyAllowed    KeyState = "allowed"
	KeyUnrecorded KeyState = "unrecorded"   // the ledger has no key yet, and the next signed report records this one
	KeyNotMadeYet KeyState = "not-made-yet" // nothing shows that there ever was a key, and the next signed report makes one
	KeyMissing    KeyState = "missing"
	KeyUnknown    KeyState = "unknown"
	KeyRetired    KeyState = "retired"
	KeyExposed    KeyState = "exposed"
)

// HostKey is this host's signing key, judged by the ledger.
type HostKey struct {
	Path  string   `json:"path"`
	State KeyState `json:"state"`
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
		if host.State = KeyNotMadeYet; host.PublicKey != nil || len(keys.Ring) > 0 || keys.HasRun {
			host.State = KeyMissing
		}
		return host, nil
	} else if err != nil {
		return host, err
	}
	host.private, host.PublicKey = private, &private.Public
	switch recorded := keys.Ring.Find(host.Fingerprint); {
	case private.Exposed:
		host.State = KeyExposed
	case len(keys.Ring) == 0:
		host.State = KeyUnrecorded
	case recorded == nil:
		host.State = KeyUnknown
	case recorded.RetiredAt.IsZero():
		host.State = KeyAllowed
	default:
		host.State = KeyRetired
	}
	return host, nil
}

// Refusal says why the key cannot sign and what to do. It is nil if the key can.
func (h HostKey) Refusal() error {
	switch h.State {
	case KeyMissing:
		if h.PublicKey != nil {
			return fmt.Errorf("the signing key %s is missing, though its public key is there; "+
				"restore it or, if it is lost, run `crumbs key rotate --yes`", h.Path)
		}
		return fmt.Errorf("there is no signing key %s, and this database's reports already have one; check --signing-key and --data-dir. "+
			"Run `crumbs key rotate --yes` if the key is lost, or `crumbs key add --yes` to give a further host its own", h.Path)
	case KeyUnknown:
		return fmt.Errorf("the signing key %s (%s) is not one that this database allows; check --signing-key and --data-dir, "+
			"or allow it with `crumbs key add --yes`", h.Path, h.Fingerprint)
	case KeyRetired:
		return fmt.Errorf("the signing key %s (%s) was retired; copy its successor there, or run `crumbs key rotate --yes`", h.Path, h.Fingerprint)
	case KeyExposed:
		return fmt.Errorf("the signing key %s is open to other users; run chmod 600 on it or, if they may have read it, `crumbs key rotate --yes`", h.Path)
	default:
		return nil
	}
}

var errKeysReadOnly = errors.New("the database is read-only here, so it cannot record a signing key; " +
	"run `crumbs key add --yes` with a --database-url that can write")

// NewSigner takes this host's key if it may sign. A database's first key is made
// if need be, and recorded. Call it before Report, whose anchor then covers that record.
func NewSigner(ctx context.Context, db *pg.DB, path string) (s Signer, err error) {
	err = db.WithKeys(ctx, func(keys pg.Keys) (change ledger.KeyChange, err error) {
		host, err := inspectKey(path, keys)
		if err := errors.Join(err, host.Refusal()); err != nil {
			return change, err
		}
		s = Signer{key: host.private, isNew: host.State == KeyNotMadeYet}
		switch {
		case s.isNew && keys.ReadOnly:
			return change, errKeysReadOnly
		case s.isNew:
			s.key, err = signing.Create(path)
		}
		// On a standby an unrecorded key still signs, as no record speaks against it.
		if err == nil && len(keys.Ring) == 0 && !keys.ReadOnly {
			change.Allowed = &s.key.Public
		}
		return change, err
	})
	return s, err
}

// KeyList is this host's key and every key in the ledger.
type KeyList struct {
	Host HostKey        `json:"host"`
	Keys ledger.Keyring `json:"keys"`
}

// ListKeys changes nothing.
func ListKeys(ctx context.Context, db *pg.DB, path string) (list KeyList, err error) {
	err = db.WithKeys(ctx, func(keys pg.Keys) (_ ledger.KeyChange, err error) {
		list.Keys = keys.Ring
		list.Host, err = inspectKey(path, keys)
		return ledger.KeyChange{}, err
	})
	return list, err
}

// FindKey gives a public key from the ledger.
func FindKey(ctx context.Context, db *pg.DB, fingerprint ledger.Fingerprint) (key ledger.RecordedKey, err error) {
	err = db.WithKeys(ctx, func(keys pg.Keys) (_ ledger.KeyChange, err error) {
		key, err = findKey(keys.Ring, fingerprint)
		return ledger.KeyChange{}, err
	})
	return key, err
}

func findKey(ring ledger.Keyring, fingerprint ledger.Fingerprint) (ledger.RecordedKey, error) {
	if key := ring.Find(fingerprint); key != nil {
		return *key, nil
	}
	return ledger.RecordedKey{}, fmt.Errorf("the ledger has no key %s; `crumbs key show` lists its keys", fingerprint)
}
