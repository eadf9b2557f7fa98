package retention

import (
	"time"

	"crumbs/model/day"
)

// PolicyPeriod is the time during which one policy was in force, with the retention that it set.
type PolicyPeriod struct {
	Since time.Time
	Days  int
	// LogDays is for the operator log.
	LogDays int
	// Groups are those that differ from the default.
	Groups []GroupPolicy
}

func (p *PolicyPeriod) daysOf(group int) int {
	for _, g := range p.Groups {
		if g.Number == group && g.RetentionDays != nil {
			return *g.RetentionDays
		}
	}
	return p.Days
}

func (p *PolicyPeriod) longest() int {
	longest := p.Days
	for _, g := range p.Groups {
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
func (r *Rules) DaysAt(t time.Time) int { return r.periodsSince(t)[0].Days }

// ShortestSince is the least number of retention days in force at any time from t on.
func (r *Rules) ShortestSince(t time.Time) int { return r.ShortestOf(0, t) }

// ShortestOf is ShortestSince for the group with that number.
func (r *Rules) ShortestOf(group int, since time.Time) int {
	shortest := maxRetentionDays
	for _, period := range r.periodsSince(since) {
		shortest = min(shortest, period.daysOf(group))
	}
	return shortest
}

// LongestEver is the most retention days that anyone has had.
func (r *Rules) LongestEver() (longest int) {
	for _, period := range r.periodsSince(time.Time{}) {
		longest = max(longest, period.longest())
	}
	return longest
}

// CutsSince lists the changes after t that shortened the life of something
// stored at t, oldest first. Going from 30 days to 60 and then 40 is no such cut.
func (r *Rules) CutsSince(t time.Time) (cuts []Cut) {
	periods := r.periodsSince(t)
	shortest := periods[0].Days
	for _, period := range periods {
		if period.Days < shortest {
			cuts = append(cuts, Cut{At: period.Since, From: shortest, To: period.Days})
			shortest = period.Days
		}
	}
	return cuts
}

// LatestExpiry is the moment by which every stored day of the date has expired,
// whatever its zone or group and whenever it was stored. A day that a cut moved into the
// past counts as having expired at that cut.
func (r *Rules) LatestExpiry(date day.Date) time.Time {
	periods := r.periodsSince(time.Time{})
	latest := time.Unix(date.LatestExpiry(periods[len(periods)-1].longest()), 0)
	for i, next := range periods[1:] {
		latest = Later(latest, Earlier(next.Since, time.Unix(date.LatestExpiry(periods[i].longest()), 0)))
	}
	return latest.UTC()
}

// periodsSince gives the period in force at t and those after it. If a preview has changed
// r.Policy, it adds a last period for that.
func (r *Rules) periodsSince(t time.Time) []PolicyPeriod {
	periods := r.History
	if n := len(periods); n == 0 || periods[n-1].Days != r.Policy.RetentionDays {
		periods = append(periods[:n:n], PolicyPeriod{Since: r.Now, Days: r.Policy.RetentionDays, Groups: r.GroupPolicies()})
	}
	first := len(periods) - 1
	for first > 0 && periods[first].Since.After(t) {
		first--
	}
	return periods[first:]
}
