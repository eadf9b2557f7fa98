package audit

import (
	"time"

	"crumbs/model/retention"
	"crumbs/reports"
)

// purgeGaps measures the stretches without a complete purge that reach into the
// period. The first starts when there is first something to purge.
type purgeGaps struct {
	covered  *reports.Span
	since    time.Time
	everDone bool // by the end of the period
	longest  reports.Span
	tooLong  int64
	worst    reports.Span // the longest of those that were too long
}

func (g *purgeGaps) begin(at time.Time) {
	if g.since.IsZero() {
		g.since = stamp(at)
	}
}

func (g *purgeGaps) purged(at time.Time, policy retention.Policy) {
	g.close(at, policy)
	g.since = stamp(at)
	g.everDone = g.everDone || g.covered != nil && !g.since.After(g.covered.To)
}

func (g *purgeGaps) close(at time.Time, policy retention.Policy) {
	if g.covered == nil || g.since.IsZero() || at.Before(g.covered.From) {
		return
	}
	gap := reports.Span{From: g.since, To: retention.Earlier(stamp(at), g.covered.To)}
	if gap.Seconds() > g.longest.Seconds() {
		g.longest = gap
	}
	if gap.Seconds() > policy.GraceSeconds {
		g.tooLong++
		if gap.Seconds() > g.worst.Seconds() {
			g.worst = gap
		}
	}
}
