package ledger

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

const (
	// ClockTolerance is how far two times may disagree before one is taken to be wrong.
	ClockTolerance = time.Hour
	// The private database shares the host's clock, so a jump ahead shows only as a long gap after
	// daily purges. Purges count as daily if they ran on dailyDates of the last DailyWindow dates,
	// which allows for weekends and missed nights.
	DailyWindow = 7
	dailyDates  = 5

	longestGap = 30 * 24 * time.Hour
)

// ErrClock is wrapped by every error that says why a clock is in doubt.
var ErrClock = errors.New("the clock is in doubt")

// AnyClockKinds are the entries of commands that no clock stops, such as `crumbs get`.
// Nothing vouches for their times, so these are no evidence against a clock.
var AnyClockKinds = []Kind{Read, Export, Psql, RosterShown, OverdueFound, FaultsFound, HoldPlaced, KeysChanged}

// Clock is the database's time, with what it can be checked against.
type Clock struct {
	Database, Host time.Time
	// Latest is the latest time in the ledger, leaving out the AnyClockKinds. LatestOfAll takes those in.
	Latest, LatestOfAll time.Time
	// LastJob is when a command last passed the check of the clock, and PurgeDates
	// the number of dates with a purge in the DailyWindow up to then.
	LastJob    time.Time
	PurgeDates int
	// Private says that Host is the same clock as Database, and so no check on it.
	Private bool
}

// Doubt says by how many seconds a clock seems wrong, and against what. It is
// zero for a clock that passes.
type Doubt struct {
	AheadOfHost  int64 `json:"aheadOfHost,omitempty"` // negative if behind
	BehindLedger int64 `json:"behindLedger,omitempty"`
	Gap          int64 `json:"gap,omitempty"`
}

// Doubt checks the clock.
func (c Clock) Doubt() (d Doubt) {
	if ahead := c.Database.Sub(c.Host); ahead.Abs() > ClockTolerance {
		d.AheadOfHost = int64(ahead.Seconds())
	}
	if behind := c.Latest.Sub(c.Database); behind > ClockTolerance {
		d.BehindLedger = int64(behind.Seconds())
	}
	if gap := c.Database.Sub(c.LastJob); c.Private && c.PurgeDates >= dailyDates && gap > longestGap {
		d.Gap = int64(gap.Seconds())
	}
	return d
}

// Check gives an ErrClock that names the doubt and its way out, or nil.
func (c Clock) Check() error {
	show := func(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }
	var rest string
	switch d := c.Doubt(); {
	case d.AheadOfHost != 0:
		rest = fmt.Sprintf("this host has %s; set the wrong clock right or, if the database's is right, add --trust-clock", show(c.Host))
	case d.BehindLedger != 0:
		rest = fmt.Sprintf("the ledger has an entry of %s; set the clock right or, if it is right now, run `crumbs incident close --ref REF`", show(c.Latest))
	case d.Gap != 0:
		rest = fmt.Sprintf("daily purges stopped at %s; set the clock right or, if that much time has passed, run this once with --trust-clock", show(c.LastJob))
	default:
		return nil
	}
	return fmt.Errorf("stopped, because %w: the database has %s, but %s", ErrClock, show(c.Database), rest)
}

// Corrections are the TimesCorrected entries of a ledger, in order.
type Corrections []Entry

// Apply corrects an entry that a wrong clock dated in the future. It cannot have been made
// after a correction that follows it in the ledger, so it gets that correction's time.
func (c Corrections) Apply(entry *Entry) {
	for i := range c {
		if c[i].Seq > entry.Seq && entry.At.After(c[i].At) {
			entry.At = c[i].At
		}
	}
	// It only seemed overdue.
	if entry.Kind == OverdueFound && entry.Overdue != nil && entry.Overdue.Since.After(entry.At) {
		entry.Overdue = nil
	}
	if entry.MaybeOverdueSince.After(entry.At) {
		entry.MaybeOverdueSince = time.Time{}
	}
}

// CorrectTimes applies the corrections among the entries to all of them.
func CorrectTimes(entries []Entry) {
	corrections := Corrections(slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return e.Kind != TimesCorrected }))
	for i := range entries {
		corrections.Apply(&entries[i])
	}
}
