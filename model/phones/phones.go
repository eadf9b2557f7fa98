// Package phones judges, from a phone's exported database, whether the phone
// destroys its days on time.
package phones

import (
	"cmp"
	"slices"
	"time"

	"crumbs/model/day"
	"crumbs/model/retention"
)

// Database is what a phone's export says of its days. Times are Unix seconds.
type Database struct {
	// ID tells one installation of the app from another. It may be empty.
	ID   string
	Days []Day
}

// Day is one tracking document that the phone still has.
type Day struct {
	day.ID
	// PurgeAt is when the phone's engine is set to destroy it. 0 means never.
	PurgeAt int64
	// These are from its body, and 0 if that was not read or does not give them.
	ExpiresAt, WrittenAt int64
}

// expiry is when the phone should destroy the day, even if its engine was told a later time.
func (d *Day) expiry() int64 {
	return min(d.PurgeAt, cmp.Or(d.ExpiresAt, d.Date.LatestExpiry(retention.PhoneDays)))
}

// Counts sorts a phone's days by what they show.
type Counts struct {
	Days int64 `json:"days"`
	// NoExpiry are those that the phone will never destroy.
	NoExpiry int64 `json:"daysWithNoExpiry"`
	// KeptExpired had expired before the app last wrote, so it ran and kept them.
	KeptExpired int64 `json:"daysExpiredBeforeLastWrite"`
	// ExpiredSince expired between that and the import. The app may not have run since.
	ExpiredSince int64 `json:"daysExpiredSince"`
}

// KeepsExpired reports whether the phone is shown not to destroy every day on time.
func (c Counts) KeepsExpired() bool { return c.NoExpiry+c.KeptExpired > 0 }

// Check is what one export showed. The phone is taken to be that of the employee who
// wrote last, and the check expires with the day that they wrote.
type Check struct {
	Phone     int64 // a keyed hash
	Owner     retention.Person
	Date      day.Date
	ExpiresAt time.Time
	LastWrite time.Time
	Counts
}

// Check gives false if no day says when it was written.
func (d *Database) Check(rules *retention.Rules) (check Check, ok bool) {
	// A time that is still ahead comes from a wrong clock, and would make every day look kept too long.
	latest := rules.Now.Add(time.Hour).Unix()
	written := slices.DeleteFunc(slices.Clone(d.Days), func(d Day) bool { return d.WrittenAt <= 0 || d.WrittenAt > latest })
	if len(written) == 0 {
		return check, false
	}
	last := slices.MaxFunc(written, func(a, b Day) int { return cmp.Or(cmp.Compare(a.WrittenAt, b.WrittenAt), cmp.Compare(a.Date, b.Date)) })
	check = Check{
		Phone: rules.Key.Phone(last.Employee, d.ID), Owner: rules.Key.Person(last.Employee), Date: last.Date,
		ExpiresAt: rules.LatestExpiry(last.Date), LastWrite: time.Unix(last.WrittenAt, 0).UTC(), Counts: Counts{Days: int64(len(d.Days))},
	}
	if last.ExpiresAt > 0 && last.ExpiresAt < check.ExpiresAt.Unix() {
		check.ExpiresAt = time.Unix(last.ExpiresAt, 0)
	}
	for i := range d.Days {
		switch stored := &d.Days[i]; {
		case stored.PurgeAt == 0:
			check.NoExpiry++
		case stored.expiry() < last.WrittenAt:
			check.KeptExpired++
		case stored.expiry() <= rules.Now.Unix():
			check.ExpiredSince++
		}
	}
	return check, true
}

// Judge says where a check stands. It expires with the day that the phone wrote last. Unlike
// that day, it is erased even under a hold.
func (c *Check) Judge(rules *retention.Rules) retention.State {
	expiry := c.ExpiresAt
	if shortened := rules.LatestExpiry(c.Date); shortened.Before(expiry) {
		expiry = rules.ExpiredAt(shortened, expiry)
	}
	state := rules.JudgePerson(c.Owner, c.Date, expiry)
	if state.Erased && state.Held {
		state.Held = false
		state.Due, _ = rules.ErasedSince(c.Owner, c.Date)
	}
	return state
}

// IsLive reports whether the check may be stored and shown.
func (c *Check) IsLive(rules *retention.Rules) bool {
	state := c.Judge(rules)
	return !state.Expired && !state.Erased
}
