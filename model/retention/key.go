package retention

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"sync"

	"crumbs/model/day"
)

// Key is a database's own secret. What is hashed with it means nothing outside
// that database.
type Key [32]byte

// Person is a keyed hash of an employee id, the same for every letter case.
type Person [16]byte

// Token is a keyed hash that stands for an input which was imported before.
type Token [16]byte

// Rows are sealed by the thousand, and each needs tens of kilobytes to hash.
var contentBuffers = sync.Pool{New: func() any { return new([]byte) }}

func (k *Key) sum(purpose string, pieces ...[]byte) []byte {
	mac := hmac.New(sha256.New, k[:])
	mac.Write([]byte(purpose))
	for _, piece := range pieces {
		mac.Write(binary.LittleEndian.AppendUint64(nil, uint64(len(piece))))
		mac.Write(piece)
	}
	return mac.Sum(nil)
}

// Person stands for an employee where the id must not be kept.
func (k *Key) Person(employee string) Person {
	return Person(k.sum("person", []byte(day.Fold(employee))))
}

// Token stands for whatever the pieces identify.
func (k *Key) Token(pieces ...[]byte) Token { return Token(k.sum("token", pieces...)) }

// Derive gives a key for another purpose.
func (k *Key) Derive(purpose string) Key { return Key(k.sum("key", []byte(purpose))) }

// Seal tells whether a row is unchanged, by an import or by hand, without
// comparing its document.
func (k *Key) Seal(row *day.Row) int64 {
	buffer := contentBuffers.Get().(*[]byte)
	defer contentBuffers.Put(buffer)
	*buffer = row.AppendContent((*buffer)[:0])
	return int64(binary.LittleEndian.Uint64(k.sum("content", *buffer))) ^ k.expirySeal(row.ID, day.Expiry{At: row.ExpiresAt, Basis: row.Basis})
}

// Reseal gives a row's seal after a change of its expiry alone.
func (k *Key) Reseal(seal int64, id day.ID, oldExpiry, newExpiry day.Expiry) int64 {
	return seal ^ k.expirySeal(id, oldExpiry) ^ k.expirySeal(id, newExpiry)
}

// Digest changes with any hold or erasure, and with ShortenedAt, Organization, the groups and the roster.
// It is 0 for a new database.
func (r *Rules) Digest() (digest int64) {
	for _, h := range r.Holds {
		digest ^= r.Key.ruleDigest(fmt.Sprintf("hold %d %t %x %d %d %d", h.Number, h.Everyone, h.Person, h.From, h.To, h.ReleasedAt.UnixMicro()))
	}
	for person, latest := range r.Erasures {
		for _, erasure := range latest.All() {
			digest ^= r.Key.ErasureDigest(person, erasure)
		}
		if latest.Leaver {
			digest ^= r.Key.ruleDigest(fmt.Sprintf("leaver %x", person))
		}
	}
	for _, group := range r.Groups {
		text, _ := json.Marshal(group) // it has nothing that JSON cannot hold
		digest ^= r.Key.ruleDigest("group " + string(text))
	}
	if r.Roster != (RosterState{}) {
		digest ^= r.Key.ruleDigest(fmt.Sprint("roster ", r.Roster.Entries, r.Roster.HasDevices, r.Roster.Seal))
	}
	if r.Organization != "" {
		digest ^= r.Key.ruleDigest("organization " + r.Organization)
	}
	if !r.ShortenedAt.IsZero() {
		digest ^= r.Key.ruleDigest(fmt.Sprintf("shortened %d", r.ShortenedAt.UnixMicro()))
	}
	return digest
}

// ErasureDigest is one erasure's share of Rules.Digest.
func (k *Key) ErasureDigest(person Person, e Erasure) int64 {
	rule := fmt.Sprintf("erasure %x %d %d", person, e.At.UnixMicro(), e.Through)
	if e.Number != 0 {
		rule += fmt.Sprint(" ", e.Number)
	}
	return k.ruleDigest(rule)
}

func (k *Key) ruleDigest(rule string) int64 {
	return int64(binary.LittleEndian.Uint64(k.sum("rules", []byte(rule))))
}

func (k *Key) expirySeal(id day.ID, expiry day.Expiry) int64 {
	sum := k.sum("expiry", []byte(id.String()), append(binary.LittleEndian.AppendUint64(nil, uint64(expiry.At)), expiry.Basis...))
	return int64(binary.LittleEndian.Uint64(sum))
}

// People gives the Person of each of someone's ids.
func (k *Key) People(ids []string) []Person {
	people := make([]Person, len(ids))
	for i, id := range ids {
		people[i] = k.Person(id)
	}
	return people
}

// Phone stands for one installation of the app in one employee's hands.
func (k *Key) Phone(employee, installation string) int64 {
	return int64(binary.LittleEndian.Uint64(k.sum("phone", []byte(day.Fold(employee)), []byte(installation))))
}

// ComparePeople orders the keyed hashes.
func ComparePeople(a, b Person) int { return bytes.Compare(a[:], b[:]) }
