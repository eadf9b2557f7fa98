package retention

import (
	"time"

	"crumbs/model/day"
)

// Term is the time during which one policy was in force, with the retention that it set.
type Term struct {
	Since time.Time
	Days  int
	// LogDays is for the operator log.
	LogDays int
	// Groups are those that differ from the default.
	Groups []GroupPolicy
}

func (t *Term) daysOf(group int) int {
	for _, g := range t.Groups {
		if g.Number == group && g.RetentionDays != nil {
			return *g.RetentionDays
		}
	}
	return t.Days
}

func (t *Term) longest() int {
	longest := t.Days
	for _, g := range t.Groups {
		if g.RetentionDays != nil {
			longest = max(longest, *g.RetentionDays)
		}
	}
	return longest
}

// Cut is a change of policy that kept days for less long.
type Cut struct {
	At       time.Time
	From, To int
}

// DaysAt is the number of retention days that was in force at t. The first
// policy also stands for all time before it.
func (r *Rules) DaysAt(t time.Time) int { return r.termsSince(t)[0].Days }

// ShortestSince is the least number of retention days in force at any time from t on.
func (r *Rules) ShortestSince(t time.Time) int { return r.ShortestOf(0, t) }

// ShortestOf is ShortestSince for the group with that number.
func (r *Rules) ShortestOf(group int, since time.Time) int {
	shortest := maxRetentionDays
	for _, term := range r.termsSince(since) {
		shortest = min(shortest, term.daysOf(group))
	}
	return shortest
}

// LongestEver is the most retention days that anyone has had.
func (r *Rules) LongestEver() (longest int) {
	for _, term := range r.termsSince(time.Time{}) {
		longest = max(longest, term.longest())
	}
	return longest
}

// CutsSince lists the changes after t that shortened the life of something
// stored at t, oldest first. Going from 30 days to 60 and then 40 is no such cut.
func (r *Rules) CutsSince(t time.Time) (cuts []Cut) {
	terms := r.termsSince(t)
	shortest := terms[0].Days
	for _, term := range terms {
		if term.Days < shortest {
			cuts = append(cuts, Cut{At: term.Since, From: shortest, To: term.Days})
			shortest = term.Days
		}
	}
	return cuts
}

// LatestExpiry is the moment by which every stored day of the date has expired,
// whatever its zone or group and whenever it was stored. A day that a cut moved into the
// past counts as having expired at that cut.
func (r *Rules) LatestExpiry(date day.Date) time.Time {
	terms := r.termsSince(time.Time{})
	latest := time.Unix(date.LatestExpiry(terms[len(terms)-1].longest()), 0)
	for i, next := range terms[1:] {
		latest = Later(latest, Earlier(next.Since, time.Unix(date.LatestExpiry(terms[i].longest()), 0)))
	}
	return latest.UTC()
}

// termsSince gives the term in force at t and those after it. If a preview has changed
// r.Policy, it adds a last term for that.
func (r *Rules) termsSince(t time.Time) []Term {
	terms := r.History
	if n := len(terms); n == 0 || terms[n-1].Days != r.Policy.RetentionDays {
		terms = append(terms[:n:n], Term{Since: r.Now, Days: r.Policy.RetentionDays, Groups: r.GroupPolicies()})
	}
	first := len(terms) - 1
	for first > 0 && terms[first].Since.After(t) {
		first--
	}
	return terms[first:]
}
