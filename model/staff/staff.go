// Package staff is the model of the roster: who is employed, under which ids,
// and what the rules of collection need to know of them. It does no I/O.
package staff

import (
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"crumbs/model/day"
)

// Entry is what the roster says of one person.
type Entry struct {
	ID        string   `json:"id"`
	FormerIDs []string `json:"formerIds,omitempty"`
	// EarlierIDs are ids from before the former ones. The file no longer gives them, but an
	// earlier roster did.
	EarlierIDs []string      `json:"earlierIds,omitempty"`
	Emails     []string      `json:"emails,omitempty"`
	Devices    []string      `json:"devices,omitempty"`
	Zone       string        `json:"timeZone,omitempty"`
	Group      string        `json:"group,omitempty"`
	Start      day.Date      `json:"startDate,omitzero"`
	End        day.Date      `json:"endDate,omitzero"` // the last day of employment
	Home       *day.Position `json:"home,omitempty"`
	Status     Status        `json:"status,omitempty"`
}

// Status says why an entry is kept.
type Status string

// The statuses.
const (
	Listed   Status = "listed"   // in the last file that was loaded
	Unlisted Status = "unlisted" // missing from it, and kept for the person's days or hold
	Erased   Status = "erased"   // a leaver's, which only a hold keeps
)

// IDs gives all of the person's ids, the current one first.
func (e *Entry) IDs() []string { return slices.Concat([]string{e.ID}, e.FormerIDs, e.EarlierIDs) }

// Spelling gives the person's id that is the same as id but for letter case, or "".
func (e *Entry) Spelling(id string) string {
	for _, own := range e.IDs() {
		if day.Fold(own) == day.Fold(id) {
			return own
		}
	}
	return ""
}

// HasLeft reports whether the person is no longer employed on the date.
func (e *Entry) HasLeft(today day.Date) bool {
	return e.Status != Listed || e.End != 0 && e.End < today
}

// Kind is a way to name a person.
type Kind byte

// The kinds. Their values are stored.
const (
	ID     Kind = 'i'
	Email  Kind = 'e'
	Device Kind = 'd'
)

// Name finds an entry. Two spellings of a name give equal Names.
type Name struct {
	Kind Kind
	Key  string
}

// NameOf gives the Name of an id, an email or a device.
func NameOf(kind Kind, text string) Name {
	if kind == ID {
		return Name{kind, day.Fold(text)}
	}
	return Name{kind, MatchKey(text)}
}

// Names lists all that finds the entry, its current id first.
func (e *Entry) Names() (names []Name) {
	add := func(kind Kind, texts []string) {
		for _, text := range texts {
			names = append(names, NameOf(kind, text))
		}
	}
	add(ID, e.IDs())
	add(Email, e.Emails)
	add(Device, e.Devices)
	return names
}

// MatchKey is the same for names that differ only in case, spacing or the way
// that accents are encoded. Bytes that are no text match nothing.
func MatchKey(name string) string {
	if !utf8.ValidString(name) {
		return name
	}
	return norm.NFC.String(day.Fold(strings.Join(strings.Fields(name), " ")))
}
