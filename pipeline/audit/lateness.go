package audit

import (
	"cmp"
	"slices"
	"time"

	"crumbs/model/ledger"
	"crumbs/model/retention"
	"crumbs/reports"
)

// lateness gathers how promptly days, or files, were destroyed.
type lateness struct {
	overdue []reports.Span  // of all time
	delays  []*ledger.Delay // of the period
}

func (l *lateness) note(overdue *ledger.Overdue, until time.Time, graces graceChanges) {
	if overdue != nil {
		l.overdue = append(l.overdue, reports.Span{From: stamp(retention.Earlier(graces.correct(overdue.Since), until)), To: stamp(until)})
	}
}

type graceChange struct {
	at  time.Time
	cut time.Duration // negative where the grace period grew
}

type graceChanges []graceChange

// correct gives the time at which something really became overdue. since was worked out with
// the latest grace period, but what counts is the one in force at the time. Otherwise, cutting
// the grace period today would make yesterday not compliant.
func (changes graceChanges) correct(since time.Time) time.Time {
	for _, change := range slices.Backward(changes) {
		if !since.Before(change.at) {
			break
		}
		since = retention.Earlier(since.Add(change.cut), change.at)
	}
	return since
}

// within gives the stretches of the period in which anything was overdue, in
// order and with no overlap.
func (l *lateness) within(p *reports.Period) []reports.Span {
	stretches := []reports.Span{}
	if p.Covered == nil {
		return stretches
	}
	slices.SortFunc(l.overdue, func(a, b reports.Span) int { return a.From.Compare(b.From) })
	for _, span := range l.overdue {
		if dateOf(span.From) > p.To || span.To.Before(p.Covered.From) {
			continue
		}
		span.From = retention.Later(span.From, p.Covered.From)
		span.To = retention.Earlier(span.To, (p.To + 1).UTC())
		if last := len(stretches) - 1; last >= 0 && !span.From.After(stretches[last].To) {
			stretches[last].To = retention.Later(stretches[last].To, span.To)
		} else {
			stretches = append(stretches, span)
		}
	}
	return stretches
}

func sumDelays(delays []*ledger.Delay) (sum reports.Delay) {
	for _, d := range delays {
		sum.Count += d.Count
		sum.WorstSeconds = max(sum.WorstSeconds, d.WorstSeconds)
		if d.Late != nil {
			sum.Late += d.Late.Count
		}
	}
	slices.SortFunc(delays, func(a, b *ledger.Delay) int { return cmp.Compare(a.TypicalSeconds, b.TypicalSeconds) })
	var passed int64
	for _, d := range delays {
		if passed += d.Count; passed > sum.Count/2 {
			sum.TypicalSeconds = d.TypicalSeconds
			break
		}
	}
	return sum
}
