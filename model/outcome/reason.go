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

	NotOurs
	Deleted
	NotTracking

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

	reasonCount
)

type description struct{ code, label string }

var descriptions = [reasonCount]description{
	None:               {"none", "none"},
	Imported:           {"imported", "imported"},
	Stored:             {"stored", "stored"},
	Merged:             {"merged", "merged into a stored day"},
	Unchanged:          {"unchanged", "unchanged"},
	Expired:            {"expired", "already expired"},
	Erased:             {"erased", "employee was erased"},
	NotOurs:            {"passed-over", "passed over: not location data"},
	Deleted:            {"deleted", "passed over: deleted on the phone"},
	NotTracking:        {"not-tracking", "passed over: not a tracking document"},
	BelowThreshold:     {"below-threshold", "below the move threshold"},
	SameSecond:         {"same-second", "another point has that second"},
	Inaccurate:         {"inaccurate", "inaccurate"},
	OverCap:            {"over-cap", "over the 4000-point cap"},
	NoTime:             {"no-time", "no readable time"},
	ImplausibleTime:    {"implausible-time", "dated before 2000 or in the future"},
	BadPosition:        {"bad-position", "no valid position"},
	MalformedPoint:     {"malformed-point", "malformed point"},
	DoubledPoint:       {"doubled-point", "doubled point"},
	OffDay:             {"off-day", "point not on its document's day"},
	InRejectedInput:    {"in-rejected-input", "in a rejected file or document"},
	UnknownField:       {"unknown-field", "unknown field"},
	MalformedEmail:     {"malformed-email", "malformed email"},
	MissingExpiry:      {"missing-expiry", "no expiresAt"},
	LateExpiry:         {"late-expiry", "expiresAt later than the policy allows"},
	CutShort:           {"cut-short", "cut short"},
	Unreadable:         {"unreadable", "cannot be read"},
	WrongFormat:        {"wrong-format", "not what its name claims"},
	Damaged:            {"damaged", "damaged"},
	Encrypted:          {"encrypted", "encrypted"},
	UnsupportedVersion: {"unsupported-version", "unsupported version"},
	OverLimit:          {"over-limit", "past a size or nesting limit"},
	NoUsableFix:        {"no-usable-point", "no usable point"},
	NoOwner:            {"no-owner", "no owner"},
	OwnersDisagree:     {"owners-disagree", "owners disagree"},
	IDMismatch:         {"id-mismatch", "id disagrees with the body"},
	BadEmployee:        {"bad-employee-id", "invalid employee id"},
	BadDay:             {"bad-day", "day is no date or lies ahead"},
	BadText:            {"bad-text", "text that PostgreSQL cannot hold"},
	SchemaViolation:    {"schema", "breaks the schema"},
	GivenUp:            {"given-up", "failed on every attempt"},
}

// String is the stable code that JSON output and the ledger use.
func (r Reason) String() string { return descriptions[r].code }

// Label is the reason in words for people.
func (r Reason) Label() string { return descriptions[r].label }

// Rejects reports whether a file or document with this outcome was refused.
func (r Reason) Rejects() bool { return r >= Unreadable }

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
