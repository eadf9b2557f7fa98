package outcome

import (
	"iter"
	"strconv"

	"github.com/go-json-experiment/json"
)

// Counts holds a number for each Reason. In JSON it is an object from code to
// number, without the zeros.
type Counts [reasonCount]int64

// All yields the reasons that occurred, in summary order.
func (c *Counts) All() iter.Seq2[Reason, int64] {
	return func(yield func(Reason, int64) bool) {
		for r, n := range c {
			if n != 0 && !yield(Reason(r), n) {
				return
			}
		}
	}
}

// Add adds other to c.
func (c *Counts) Add(other *Counts) {
	for r, n := range other {
		c[r] += n
	}
}

// Move recounts everything under the reasons from as to.
func (c *Counts) Move(to Reason, from ...Reason) {
	for _, r := range from {
		c[to], c[r] = c[to]+c[r], 0
	}
}

// Total is the sum over all reasons.
func (c *Counts) Total() (total int64) {
	for _, n := range c {
		total += n
	}
	return total
}

// Rejected is the sum over the reasons that refuse an input.
func (c *Counts) Rejected() (total int64) {
	for r, n := range c.All() {
		if r.Rejects() {
			total += n
		}
	}
	return total
}

// keptOut are the reasons of the rules of collection, in the order in which they apply.
var keptOut = []Reason{NotEmployed, OffDuty, AtHome}

// KeptOut is the sum over the rules of collection.
func (c *Counts) KeptOut() (total int64) {
	for _, r := range keptOut {
		total += c[r]
	}
	return total
}

// FirstKeptOut gives the first rule of collection that has a count, or None.
func (c *Counts) FirstKeptOut() Reason {
	for _, r := range keptOut {
		if c[r] > 0 {
			return r
		}
	}
	return None
}

// MarshalJSON writes the reasons that occurred, in summary order.
func (c Counts) MarshalJSON() ([]byte, error) {
	text := []byte{'{'}
	for r, n := range c.All() {
		if len(text) > 1 {
			text = append(text, ',')
		}
		text = strconv.AppendInt(append(strconv.AppendQuote(text, r.String()), ':'), n, 10)
	}
	return append(text, '}'), nil
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (c *Counts) UnmarshalJSON(text []byte) error {
	var occurred map[Reason]int64
	err := json.Unmarshal(text, &occurred)
	*c = Counts{}
	for r, n := range occurred {
		c[r] = n
	}
	return err
}

// Tally puts each file, document and point that was read in exactly one
// outcome. A day taken from a GPX file counts as a document. Repairs stand
// beside that: they count documents that needed each kind of repair.
type Tally struct {
	Files     Counts `json:"files,omitzero"`
	Documents Counts `json:"documents,omitzero"`
	Points    Counts `json:"points,omitzero"`
	Repairs   Counts `json:"repairs,omitzero"`
}

// Add adds other to t.
func (t *Tally) Add(other *Tally) {
	t.Files.Add(&other.Files)
	t.Documents.Add(&other.Documents)
	t.Points.Add(&other.Points)
	t.Repairs.Add(&other.Repairs)
}

// NeedsAttention reports whether any input was rejected or cut short.
func (t *Tally) NeedsAttention() bool {
	return t.Files.Rejected()+t.Files[CutShort]+t.Documents.Rejected() > 0
}
