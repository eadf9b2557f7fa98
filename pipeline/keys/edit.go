package keys

import (
	"context"
	"errors"
	"fmt"

	"crumbs/model/ledger"
	"crumbs/pg"
	"crumbs/reports/signing"
)

// Edit is a change to the keys that may sign reports.
type Edit func(pg.Keys) (Plan, error)

// Plan is what a Edit does. All of it is empty if there is nothing to do.
type Plan struct {
	ledger.KeyChange
	// NewKey is the path of a key that is made. A preview has no Allowed for it yet.
	NewKey string `json:"newKeyPath,omitempty"`

	replaced *signing.Key // what is at NewKey now
}

// Preview changes nothing.
func Preview(ctx context.Context, db *pg.DB, edit Edit) (plan Plan, err error) {
	err = read(ctx, db, func(keys pg.Keys) (err error) {
		plan, err = edit(keys)
		return err
	})
	return plan, err
}

// Apply makes the change and records it. A new key goes to disk first: the
// ledger must not retire the old one for a successor that cannot be saved.
func Apply(ctx context.Context, db *pg.DB, edit Edit) (plan Plan, err error) {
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

func (p *Plan) makeKey() (err error) {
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

// AddHost allows the key at path, and makes one if there never was one there.
func AddHost(path string) Edit {
	return func(keys pg.Keys) (Plan, error) {
		switch host, err := inspectKey(path, keys); {
		case err != nil:
			return Plan{}, err
		case host.PublicKey == nil:
			return Plan{NewKey: path}, nil
		case host.State == Missing, host.State == Exposed:
			return Plan{}, host.Refusal()
		default:
			return allow(keys.Ring, *host.PublicKey), nil
		}
	}
}

// AddPublic allows another host's key, given its public half's file.
func AddPublic(path string) Edit {
	return func(keys pg.Keys) (Plan, error) {
		public, err := signing.LoadPublic(path)
		return allow(keys.Ring, public), err
	}
}

func allow(ring ledger.Keyring, key ledger.PublicKey) (plan Plan) {
	if ring.Allowed().Find(key.Fingerprint) == nil {
		plan.Allowed = &key
	}
	return plan
}

// Rotate puts a new key at path and retires the old one. If both of the old key's files are
// lost, it retires the ledger's only allowed key, or none if there are several.
func Rotate(path string) Edit {
	return func(keys pg.Keys) (Plan, error) {
		host, err := inspectKey(path, keys)
		plan := Plan{NewKey: path, replaced: host.private}
		if allowed := keys.Ring.Allowed(); host.PublicKey == nil && len(allowed) == 1 {
			plan.Retired = &allowed[0].PublicKey
		} else if host.PublicKey != nil && !isRetired(keys.Ring, host.Fingerprint) {
			plan.Retired = host.PublicKey
		}
		return plan, err
	}
}

// Retire stops a key from signing.
func Retire(fingerprint ledger.Fingerprint) Edit {
	return func(keys pg.Keys) (plan Plan, err error) {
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
