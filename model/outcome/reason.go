// Package outcome names what can become of a file, a document or a point, and
// counts it. Reasons are a closed set, so the ledger and the reports can carry
// them without carrying anything that a user typed.
package outcome

import (
	"errors"
	"slices"
)

// Reason is one outcome. The zero value means that nothing is wrong so far.
type Reason uint8

// The reasons, in the order in which summaries list them.
const (
	None Reason = iota

	Imported
	Stored
	Merged
	Unchanged
	Expired
	Erased
	Retracted

	NotOurs
	Deleted
	NotTracking

	NotEmployed
	OffDuty
	AtHome

	BelowThreshold
	SameSecond
	Inaccurate
	OverCap
	NoTime
	ImplausibleTime
	BadPosition
	MalformedPoint
	DoubledPoint
	OffDay
	InRejectedInput

	UnknownField
	MalformedEmail
	MissingExpiry
	LateExpiry

	CutShort

	Unreadable
	WrongFormat
	UnsupportedFormat
	Damaged
	Encrypted
	UnsupportedVersion
	OverLimit
	NoUsableFix
	NoOwner
	OwnersDisagree
	IDMismatch
	BadEmployee
	BadDay
	BadText
	SchemaViolation
	GivenUp
	WrongClock

	reasonCount
)

type description struct {
	code, label string
	rejects     bool
}

func plain(code, label string) description     { return description{code, label, false} }
func rejection(code, label string) description { return description{code, label, true} }

var descriptions = [reasonCount]description{
	None:               plain("none", "none"),
	Imported:           plain("imported", "imported"),
	Stored:             plain("stored", "stored"),
	Merged:             plain("merged", "merged into a stored day"),
	Unchanged:          plain("unchanged", "unchanged"),
	Expired:            plain("expired", "already expired"),
	Erased:             plain("erased", "employee was erased"),
	Retracted:          plain("retracted", "retracted earlier"),
	NotOurs:            plain("passed-over", "passed over: not location data"),
	Deleted:            plain("deleted", "passed over: deleted on the phone"),
	NotTracking:        plain("not-tracking", "passed over: not a tracking document"),
	NotEmployed:        plain("not-employed", "outside the dates of employment"),
	OffDuty:            plain("off-duty", "outside working hours"),
	AtHome:             plain("at-home", "at home"),
	BelowThreshold:     plain("below-threshold", "below the move threshold"),
	SameSecond:         plain("same-second", "another point has that second"),
	Inaccurate:         plain("inaccurate", "inaccurate"),
	OverCap:            plain("over-cap", "over the 4000-point cap"),
	NoTime:             plain("no-time", "no readable time"),
	ImplausibleTime:    plain("implausible-time", "dated before 2000 or in the future"),
	BadPosition:        plain("bad-position", "no valid position"),
	MalformedPoint:     plain("malformed-point", "malformed point"),
	DoubledPoint:       plain("doubled-point", "doubled point"),
	OffDay:             plain("off-day", "point not on its document's day"),
	InRejectedInput:    plain("in-rejected-input", "in a rejected file or document"),
	UnknownField:       plain("unknown-field", "unknown field"),
	MalformedEmail:     plain("malformed-email", "malformed email"),
	MissingExpiry:      plain("missing-expiry", "no expiresAt"),
	LateExpiry:         plain("late-expiry", "expiresAt later than the policy allows"),
	CutShort:           plain("cut-short", "cut short"),
	Unreadable:         rejection("unreadable", "cannot be read"),
	WrongFormat:        rejection("wrong-format", "not what its name claims"),
	UnsupportedFormat:  rejection("unsupported-format", "a format that crumbs does not read"),
	Damaged:            rejection("damaged", "damaged"),
	Encrypted:          rejection("encrypted", "encrypted"),
	UnsupportedVersion: rejection("unsupported-version", "unsupported version"),
	OverLimit:          rejection("over-limit", "past a size or nesting limit"),
	NoUsableFix:        rejection("no-usable-point", "no usable point"),
	NoOwner:            rejection("no-owner", "no owner"),
	OwnersDisagree:     rejection("owners-disagree", "owners disagree"),
	IDMismatch:         rejection("id-mismatch", "id disagrees with the body"),
	BadEmployee:        rejection("bad-employee-id", "invalid employee id"),
	BadDay:             rejection("bad-day", "day is no date or lies ahead"),
	BadText:            rejection("bad-text", "text that PostgreSQL cannot hold"),
	SchemaViolation:    rejection("schema", "breaks the schema"),
	GivenUp:            rejection("given-up", "failed on every attempt"),
	WrongClock:         rejection("wrong-clock", "the device's clock is 1,024 weeks behind"),
}

// String is the stable code that JSON output and the ledger use.
func (r Reason) String() string { return descriptions[r].code }

// Label is the reason in words for people.
func (r Reason) Label() string { return descriptions[r].label }

// Rejects reports whether a file or document with this outcome was refused.
func (r Reason) Rejects() bool { return descriptions[r].rejects }

// MarshalText writes the code.
func (r Reason) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText reads a code.
func (r *Reason) UnmarshalText(code []byte) error {
	i := slices.IndexFunc(descriptions[:], func(d description) bool { return d.code == string(code) })
	if i < 0 {
		return errors.New("unknown outcome code")
	}
	*r = Reason(i)
	return nil
}
