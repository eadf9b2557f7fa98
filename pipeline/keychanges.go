package pipeline

import (
	"context"
	"errors"
	"fmt"

	"crumbs/model/ledger"
	"crumbs/pg"
	"crumbs/reports/signing"
)

// KeyEdit is a change to the keys that may sign reports.
type KeyEdit func(pg.Keys) (KeyPlan, error)

// KeyPlan is what a KeyEdit does. All of it is empty if there is nothing to do.
type KeyPlan struct {
	ledger.KeyChange
	// NewKey is the path of a key that is made. A preview has no Allowed for it yet.
	NewKey string `json:"newKeyPath,omitempty"`

	replaced *signing.Key // what is at NewKey now
}

// PreviewKeyEdit changes nothing.
func PreviewKeyEdit(ctx context.Context, db *pg.DB, edit KeyEdit) (plan KeyPlan, err error) {
	err = db.WithKeys(ctx, func(keys pg.Keys) (_ ledger.KeyChange, err error) {
		plan, err = edit(keys)
		return ledger.KeyChange{}, err
	})
	return plan, err
}

// ApplyKeyEdit makes the change and records it. A new key goes to disk first: the
// ledger must not retire the old one for a successor that cannot be saved.
func ApplyKeyEdit(ctx context.Context, db *pg.DB, edit KeyEdit) (plan KeyPlan, err error) {
	err = db.WithKeys(ctx, func(keys pg.Keys) (_ ledger.KeyChange, err error) {
		if keys.ReadOnly {
			return ledger.KeyChange{}, errors.New("the database is read-only here; give a --database-url that can write")
		}
		if plan, err = edit(keys); err == nil && plan.NewKey != "" {
			err = plan.makeKey()
		}
		return plan.KeyChange, err
	})
	return plan, err
}

func (p *KeyPlan) makeKey() (err error) {
	var key *signing.Key
	if p.replaced != nil {
		key, err = p.replaced.Replace()
	} else {
		key, err = signing.Create(p.NewKey)
	}
	if signing.IsReadOnly(err) {
		return fmt.Errorf("%w; make a key elsewhere with `crumbs key add --signing-key FILE --yes`, put it in place, "+
			"and run `crumbs key retire` on the old one", err)
	} else if err != nil {
		return err
	}
	p.Allowed = &key.Public
	_, err = key.SavePublic()
	return err
}

// AddHostKey allows the key at path, and makes one if there never was one there.
func AddHostKey(path string) KeyEdit {
	return func(keys pg.Keys) (KeyPlan, error) {
		switch host, err := inspectKey(path, keys); {
		case err != nil:
			return KeyPlan{}, err
		case host.PublicKey == nil:
			return KeyPlan{NewKey: path}, nil
		case host.State == KeyMissing, host.State == KeyExposed:
			return KeyPlan{}, host.Refusal()
		default:
			return allow(keys.Ring, *host.PublicKey), nil
		}
	}
}

// AddPublicKey allows another host's key, given its public half's file.
func AddPublicKey(path string) KeyEdit {
	return func(keys pg.Keys) (KeyPlan, error) {
		public, err := signing.LoadPublic(path)
		return allow(keys.Ring, public), err
	}
}

func allow(ring ledger.Keyring, key ledger.PublicKey) (plan KeyPlan) {
	if ring.Allowed().Find(key.Fingerprint) == nil {
		plan.Allowed = &key
	}
	return plan
}

// RotateKey puts a new key at path and retires the one that was there. If both its
// halves are lost, that is taken to be the only allowed key; of several, none is retired.
func RotateKey(path string) KeyEdit {
	return func(keys pg.Keys) (KeyPlan, error) {
		host, err := inspectKey(path, keys)
		plan := KeyPlan{NewKey: path, replaced: host.private}
		if allowed := keys.Ring.Allowed(); host.PublicKey == nil && len(allowed) == 1 {
			plan.Retired = &allowed[0].PublicKey
		} else if host.PublicKey != nil && !isRetired(keys.Ring, host.Fingerprint) {
			plan.Retired = host.PublicKey
		}
		return plan, err
	}
}

// RetireKey stops a key from signing.
func RetireKey(fingerprint ledger.Fingerprint) KeyEdit {
	return func(keys pg.Keys) (plan KeyPlan, err error) {
		key, err := findKey(keys.Ring, fingerprint)
		if key.RetiredAt.IsZero() {
			plan.Retired = &key.PublicKey
		}
		return plan, err
	}
}

func isRetired(ring ledger.Keyring, fingerprint ledger.Fingerprint) bool {
	key := ring.Find(fingerprint)
	return key != nil && !key.RetiredAt.IsZero()
}
