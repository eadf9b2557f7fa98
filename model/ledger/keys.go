package ledger

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"slices"
	"time"
)

// Fingerprint names a signing key. It is short enough to read out.
type Fingerprint [16]byte

func (f Fingerprint) String() string {
	return fmt.Sprintf("%x %x %x %x", f[:4], f[4:8], f[8:12], f[12:])
}

// MarshalText writes hex in four groups.
func (f Fingerprint) MarshalText() ([]byte, error) { return []byte(f.String()), nil }

// UnmarshalText reads hex, with or without spaces.
func (f *Fingerprint) UnmarshalText(text []byte) error {
	return fillFromHex(f[:], bytes.Join(bytes.Fields(text), nil))
}

// Ed25519 is the bytes of a public key.
type Ed25519 [32]byte

// MarshalText writes hex.
func (e Ed25519) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, e[:]), nil }

// UnmarshalText reads hex.
func (e *Ed25519) UnmarshalText(text []byte) error { return fillFromHex(e[:], text) }

// PublicKey is the public half of a signing key. The ledger holds all of it, so
// reports can be checked after the host that signed them is gone.
type PublicKey struct {
	Fingerprint Fingerprint `json:"fingerprint"`
	Bytes       Ed25519     `json:"ed25519"`
}

// KeyChange allows a key to sign reports, retires one, or does both.
type KeyChange struct {
	Allowed *PublicKey `json:"allowed,omitempty"`
	Retired *PublicKey `json:"retired,omitempty"`
}

// RecordedKey is what the ledger says of one key.
type RecordedKey struct {
	PublicKey
	AllowedAt time.Time `json:"allowedAt,omitzero"` // zero if the ledger first heard of it when it was retired
	RetiredAt time.Time `json:"retiredAt,omitzero"`
}

// Keyring lists the keys that the ledger knows, oldest first.
type Keyring []RecordedKey

// KeyringOf replays the key changes among the entries.
func KeyringOf(entries []Entry) Keyring {
	ring := Keyring{}
	recordOf := func(key PublicKey) *RecordedKey {
		if ring.Find(key.Fingerprint) == nil {
			ring = append(ring, RecordedKey{PublicKey: key})
		}
		return ring.Find(key.Fingerprint)
	}
	for _, entry := range entries {
		if key := entry.Keys.Retired; key != nil {
			recordOf(*key).RetiredAt = entry.At
		}
		if key := entry.Keys.Allowed; key != nil {
			*recordOf(*key) = RecordedKey{PublicKey: *key, AllowedAt: entry.At}
		}
	}
	return ring
}

// Find gives nil for a key that the ledger does not know.
func (r Keyring) Find(fingerprint Fingerprint) *RecordedKey {
	if i := slices.IndexFunc(r, func(key RecordedKey) bool { return key.Fingerprint == fingerprint }); i >= 0 {
		return &r[i]
	}
	return nil
}

// Allowed gives the keys that may sign.
func (r Keyring) Allowed() Keyring {
	return slices.DeleteFunc(slices.Clone(r), func(key RecordedKey) bool { return !key.RetiredAt.IsZero() })
}
