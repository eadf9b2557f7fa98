package ledger

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"
)

// Hash links an entry to all those before it.
type Hash [sha256.Size]byte

// DatabaseID is the random identity that a database gets when it is created.
type DatabaseID [16]byte

func (h Hash) String() string        { return hex.EncodeToString(h[:]) }
func (id DatabaseID) String() string { return hex.EncodeToString(id[:]) }

// MarshalText writes hex.
func (h Hash) MarshalText() ([]byte, error) { return []byte(h.String()), nil }

// MarshalText writes hex.
func (id DatabaseID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText reads hex.
func (h *Hash) UnmarshalText(text []byte) error { return fillFromHex(h[:], text) }

// UnmarshalText reads hex.
func (id *DatabaseID) UnmarshalText(text []byte) error { return fillFromHex(id[:], text) }

func fillFromHex(dst, text []byte) error {
	if len(text) == hex.EncodedLen(len(dst)) {
		if _, err := hex.Decode(dst, text); err == nil {
			return nil
		}
	}
	return errors.New("not hexadecimal of the expected length")
}

// Head names an entry and, through its hash, the whole ledger up to it. The
// zero Head comes before the first entry.
type Head struct {
	Seq  int64 `json:"seq"`
	Hash Hash  `json:"hash"`
}

// Receipt names the entry in a form that can be read out or typed.
func (h Head) Receipt() string { return fmt.Sprintf("%d-%x", h.Seq, h.Hash[:10]) }

// Entry is an event with its place and time.
type Entry struct {
	Head
	At time.Time
	Event
}

// Record is an entry as it is stored and hashed.
type Record struct {
	Head
	At   time.Time
	Kind string
	Body []byte
}

// Next makes the record that follows h.
func (h Head) Next(at time.Time, event Event) (Record, error) {
	body, err := json.Marshal(event)
	record := Record{Head: Head{Seq: h.Seq + 1}, At: at, Kind: event.Kind.String(), Body: body}
	record.Hash = record.hashAfter(h.Hash)
	return record, err
}

func (r Record) hashAfter(previous Hash) Hash {
	text := hex.AppendEncode(make([]byte, 0, 512), previous[:])
	text = strconv.AppendInt(append(text, '\n'), r.Seq, 10)
	text = strconv.AppendInt(append(text, '\n'), r.At.UnixMicro(), 10)
	text = append(append(text, '\n'), r.Kind...)
	return sha256.Sum256(append(append(text, '\n'), r.Body...))
}

// ErrUnknown is for content that this version of crumbs does not know.
var ErrUnknown = errors.New("it was written by a newer version; upgrade crumbs")

// Entry decodes the record. With ErrUnknown, it gives what could be decoded.
func (r Record) Entry() (Entry, error) {
	entry := Entry{Head: r.Head, At: r.At.UTC()}
	body := json.NewDecoder(bytes.NewReader(r.Body))
	body.DisallowUnknownFields()
	if errors.Join(body.Decode(&entry.Event), entry.Kind.UnmarshalText([]byte(r.Kind))) != nil {
		return entry, fmt.Errorf("ledger entry %d cannot be read: %w", r.Seq, ErrUnknown)
	}
	return entry, nil
}

// Break is a place where the chain does not hold.
type Break struct {
	Seq int64
	// Missing says that entries are gone from Seq on. Otherwise entry Seq was
	// edited or added by hand.
	Missing bool
}

func (b Break) String() string {
	if b.Missing {
		return fmt.Sprintf("ledger entries were removed, starting with entry %d", b.Seq)
	}
	return fmt.Sprintf("ledger entry %d was edited or added by hand", b.Seq)
}

// Excused is a break that was accepted when entry By closed an incident.
type Excused struct {
	Break
	By int64
}

// Chain checks records as they are read in order.
type Chain struct {
	Last    Head
	Breaks  []Break
	Excused []Excused
	// Past is a hash of the records read so far, with any edits. A Baseline names the Past that it
	// accepts.
	Past Hash
	// Unknown is the error of the first record that is intact but cannot be decoded.
	Unknown error
}

// Follow checks the next record and decodes it. It gives false for a record
// whose content cannot be read.
func (c *Chain) Follow(r Record) (Entry, bool) {
	entry, err := r.Entry()
	expected, baseline := r.hashAfter(c.Last.Hash), entry.Baseline
	entry.Baseline = nil // only an intact entry closes an incident
	switch {
	case r.Seq > c.Last.Seq+1:
		c.Breaks = append(c.Breaks, Break{Seq: c.Last.Seq + 1, Missing: true})
	case r.Hash != expected:
		c.Breaks = append(c.Breaks, Break{Seq: r.Seq})
	default:
		c.Unknown = cmp.Or(c.Unknown, err)
		if entry.Baseline = baseline; baseline != nil && baseline.Past == c.Past {
			for _, broken := range c.Breaks {
				c.Excused = append(c.Excused, Excused{broken, r.Seq})
			}
			c.Breaks = nil
		}
	}
	c.Last, c.Past = r.Head, sha256.Sum256(slices.Concat(c.Past[:], expected[:], r.Hash[:]))
	return entry, err == nil
}

// End compares the last record with the head that is kept beside the ledger. The hashes alone
// would not show that entries were removed from the end.
func (c *Chain) End(head Head) {
	switch {
	// Without the head, nothing shows that the last entry is the last.
	case c.Last.Seq < head.Seq, head == Head{}:
		c.Breaks = append(c.Breaks, Break{Seq: c.Last.Seq + 1, Missing: true})
	case c.Last != head && len(c.Breaks) == 0:
		c.Breaks = append(c.Breaks, Break{Seq: c.Last.Seq})
	}
}
