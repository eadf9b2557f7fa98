package inbox

import (
	"slices"
	"time"

	"crumbs/model/day"
	"crumbs/model/retention"
)

// group describes the upload to the rules. It expires with its first day, and a hold on any of its days keeps it.
func (r *record) group(rules *retention.Rules) retention.FileGroup {
	g := retention.FileGroup{Files: 1, Expires: r.expiryUnder(rules), LastHold: rules.LastHold()}
	g.ErasedAt, g.Erased = r.erasures(rules)
	if !r.AllKnown {
		g.UnknownSince = r.Arrived
	}
	for i := range rules.Holds {
		if hold := &rules.Holds[i]; r.isCoveredBy(hold, rules) {
			g.Holds = append(g.Holds, hold.Number)
		}
	}
	return g
}

// expiryUnder adds the rules of collection and the groups' retention to expiry. An
// imported upload has points that its stored days lack, so it goes as soon as the
// rules of anyone in it become stricter.
func (r *record) expiryUnder(rules *retention.Rules) time.Time {
	expiry := r.expiry()
	if r.Read.IsZero() {
		return expiry
	} else if r.KeptOut {
		return r.Read
	}
	for _, tightening := range rules.TighteningsSince(r.Judged) {
		for _, days := range r.Days {
			if tightening.Concerns(retention.Person(days.Person)) {
				expiry = retention.Earlier(expiry, retention.Later(tightening.FileExpiry(days.Dates[0]), r.Read))
			}
		}
	}
	return expiry
}

func (r *record) judge(rules *retention.Rules) retention.State {
	return rules.JudgeFiles(new(r.group(rules)))
}

// datesBetweenZones is how far the dates of one moment can differ, as zones lie up to 26 hours apart.
const datesBetweenZones = 2

// isCoveredBy reports whether a hold keeps the upload. One that was not wholly read may have anyone's
// days from the retention period before its arrival, and zones add a date at each end.
func (r *record) isCoveredBy(hold *retention.Hold, rules *retention.Rules) bool {
	if !r.AllKnown {
		first := day.DateOf(r.Arrived, time.UTC) - day.Date(rules.DaysAt(r.Arrived)) - 1
		last := day.DateOf(r.start(), time.UTC) + 1
		if hold.From <= last && first <= hold.To {
			return true
		}
	}
	// An erasure reads waiting GPX without the run's --timezone or --roster, which may give its points other dates.
	var margin day.Date
	if r.Read.IsZero() && !r.NoGPX {
		margin = datesBetweenZones
	}
	return slices.ContainsFunc(r.Days, func(days personDays) bool {
		return (hold.Everyone || hold.Person == retention.Person(days.Person)) &&
			slices.ContainsFunc(days.Dates, func(date day.Date) bool { return hold.From <= date+margin && date-margin <= hold.To })
	})
}

// erasures gives the erased people whose days the upload holds, and since when
// that has been known.
func (r *record) erasures(rules *retention.Rules) (since time.Time, people []retention.Person) {
	read := retention.Later(r.Read, r.Identified)
	if r.Erased {
		since = read
	}
	// Records of the first release do not say whose the erased day was.
	anyones := r.Erased && !slices.ContainsFunc(r.Days, func(days personDays) bool { return days.Erased })
	for _, days := range r.Days {
		// The dates are sorted, and an erasure that covers any covers the first.
		person, first := retention.Person(days.Person), days.Dates[0]
		at, erased := rules.ErasedSince(person, first)
		if !erased && (days.Erased || anyones) {
			// In a zone ahead of UTC, a point from before the erasure has the next date.
			at, erased = rules.ErasedSince(person, first-1)
		}
		if !erased {
			continue
		}
		people = append(people, person)
		if at = retention.Later(at, read); since.IsZero() || at.Before(since) {
			since = at
		}
	}
	return since, people
}

// isSpared reports whether an upload that is due stays for now, because
// destroying it would lose days that could still be imported.
func (s *section) isSpared(r *record, state retention.State, rules *retention.Rules) bool {
	if s.isWaiting() {
		return !state.Expired && r.mayHoldLiveDays(rules)
	}
	return s.isFailed() && !state.Erased && rules.Now.Before(r.retryUntil(rules))
}

// retryUntil is how long a failed upload stays although it is due. Nearly every phone export brings
// an expired day, and could otherwise never be retried. The next night's run then destroys it within
// the grace period. If that period is too short for this, the time is zero.
func (r *record) retryUntil(rules *retention.Rules) time.Time {
	const reprieve, night, mostWithRetries = 20 * time.Hour, 24 * time.Hour, 48 * time.Hour
	switch {
	case rules.Policy.Grace() <= night:
		return time.Time{}
	case r.Retried:
		return retention.Earlier(r.Read.Add(reprieve), r.start().Add(mostWithRetries))
	}
	return r.Read.Add(reprieve)
}

func (s *section) mustDestroy(r *record, state retention.State, rules *retention.Rules) bool {
	return state.MustDestroy() && !s.isSpared(r, state, rules)
}

func (r *record) mayHoldLiveDays(rules *retention.Rules) bool {
	return !r.AllKnown || slices.ContainsFunc(r.Days, func(days personDays) bool {
		last := days.Dates[len(days.Dates)-1]
		_, erased := rules.ErasedSince(retention.Person(days.Person), last)
		return !erased && last.LatestExpiry(r.RetentionDays) > rules.Now.Unix()
	})
}
