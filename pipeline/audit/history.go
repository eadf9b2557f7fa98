package audit

import (
	"cmp"
	"time"

	"crumbs/model/ledger"
	"crumbs/model/retention"
	"crumbs/reports"
)

// history is what one pass over the whole ledger yields. Entries from before the
// period give its opening state, and those after it can still show that
// something was overdue within it.
type history struct {
	reports.Period
	start, end time.Time // the period, without its end

	sums   ledger.Sums       // of all entries
	rows   ledger.Rows       // of those in the period
	policy *retention.Policy // the latest so far
	graces graceChanges
	holds  []reports.Hold // all that were ever placed
	holdAt map[int64]int  // by number, the place in holds
	active bool           // the period has an entry besides the first

	days, files lateness
	otherCopies lateness // the managed places besides the table and the inboxes
	delaysOn    map[*reports.Date][]*ledger.Delay
	gaps        purgeGaps
	// maybeOverdue says that something out of reach may have been overdue in the period.
	maybeOverdue bool
}

func newHistory(period reports.Period) *history {
	return &history{
		Period: period, start: period.From.UTC(), end: (period.To + 1).UTC(),
		holdAt: map[int64]int{}, delaysOn: map[*reports.Date][]*ledger.Delay{},
		gaps: purgeGaps{covered: period.Covered},
	}
}

func (h *history) add(entry *ledger.Entry) {
	h.sums.Add(entry)
	h.follow(entry)
	switch {
	case h.Covered == nil:
	case entry.At.Before(h.start):
		h.Balance.Opening += entry.Rows.Balance()
	case entry.At.Before(h.end):
		h.count(entry)
	}
}

// finish adds what is so now.
func (h *history) finish(e *Evidence) {
	h.days.note(ledger.OverdueOf(e.Table.Standing), e.Now, h.graces)
	h.files.note(ledger.OverdueOf(e.Inbox.Standing), e.Now, h.graces)
	for place, holdings := range e.Copies {
		h.noteMaybeOverdue(holdings.MaybeOverdueSince, e.Now)
		if subject := h.latenessIn(place); subject == &h.otherCopies {
			subject.note(ledger.OverdueOf(holdings.Standing), e.Now, h.graces)
		}
	}
	h.listErasures(e)
	h.gaps.close(e.Now, e.Policy)
	h.sumUp()
}

func (h *history) noteMaybeOverdue(since, until time.Time) {
	h.maybeOverdue = h.maybeOverdue || !since.IsZero() && h.graces.correct(since).Before(h.end) && !until.Before(h.start)
}

func (h *history) hasEvidence() bool { return h.active || h.Balance.Opening > 0 }

// follow notes what matters of an entry even if it lies outside the period.
func (h *history) follow(entry *ledger.Entry) {
	subject := h.subjectOf(entry)
	subject.note(entry.Overdue, entry.At, h.graces)
	h.noteMaybeOverdue(entry.MaybeOverdueSince, entry.At)
	if entry.Delay != nil {
		subject.note(entry.Delay.Late, entry.At, h.graces)
	}
	if entry.Policy != nil {
		h.followPolicy(entry)
	}
	if entry.Roster != nil && entry.At.Before(h.end) {
		h.EmploymentDates = entry.Roster.WithDates > 0 || h.EmploymentDates && !entry.At.Before(h.start)
	}
	if entry.Hold != nil {
		h.followHold(entry)
	}
	if entry.Rows.Stored > 0 {
		h.gaps.begin(entry.At)
	}
	if entry.Kind == ledger.Purge && !entry.Failed && h.policy != nil {
		h.gaps.purged(entry.At, *h.policy)
	}
}

func (h *history) subjectOf(entry *ledger.Entry) *lateness {
	if entry.Kind == ledger.InboxSweep {
		return &h.files
	}
	return h.latenessIn(entry.Place)
}

func (h *history) latenessIn(place retention.Place) *lateness {
	switch place {
	case retention.Table:
		return &h.days
	case retention.Inboxes:
		return &h.files
	default:
		return &h.otherCopies
	}
}

// listErasures gives each erasure of the period the state that it has now.
func (h *history) listErasures(e *Evidence) {
	for _, receipt := range e.Receipts {
		if receipt.At.Before(h.start) || !receipt.At.Before(h.end) {
			continue
		}
		state := e.Copies.ErasureState(receipt.People...)
		if len(receipt.People) == 0 {
			state = retention.ErasureUnfinished // it was removed by hand, so nothing is known of it
		}
		h.Erasures = append(h.Erasures, reports.Erasure{
			At: stamp(receipt.At), Entry: receipt.Seq, State: state,
			Held: state == retention.ErasureHeld, Unfinished: state == retention.ErasureUnfinished,
		})
	}
}

func (h *history) followPolicy(entry *ledger.Entry) {
	if h.policy != nil {
		h.graces = append(h.graces, graceChange{at: entry.At, cut: h.policy.Grace() - entry.Policy.Grace()})
	}
	h.policy = entry.Policy
	if h.Covered == nil || !entry.At.Before(h.end) {
		return
	}
	if entry.At.Before(h.start) {
		h.Policies = h.Policies[:0]
	}
	h.Policies = append(h.Policies, reports.PolicyVersion{Since: stamp(entry.At), Policy: *entry.Policy, Groups: entry.Groups})
}

func (h *history) followHold(entry *ledger.Entry) {
	// A number is placed twice only if its first hold was deleted by hand.
	if i, placed := h.holdAt[entry.Hold.Number]; placed && h.holds[i].ReleasedAt.IsZero() {
		h.holds[i].ReleasedAt = stamp(entry.At)
	}
	if entry.Kind == ledger.HoldPlaced {
		h.holdAt[entry.Hold.Number] = len(h.holds)
		h.holds = append(h.holds, reports.Hold{Number: entry.Hold.Number, Everyone: entry.Hold.Everyone, PlacedAt: stamp(entry.At)})
	}
}

// count adds an entry of the period to its figures.
func (h *history) count(entry *ledger.Entry) {
	// Setting a database up, or signing a report of it, shows nothing about retention.
	h.active = h.active || entry.Kind != ledger.Created && entry.Kind != ledger.KeysChanged
	h.Reads.Psql += oneIf(entry.Kind == ledger.Psql)
	h.rows.Add(entry.Rows)

	date := &h.Calendar[h.calendarIndex(entry.At)]
	date.FailedJobs += oneIf(entry.Failed)
	if entry.Delay != nil {
		subject := h.subjectOf(entry)
		subject.delays = append(subject.delays, entry.Delay)
		if subject == &h.days {
			h.delaysOn[date] = append(h.delaysOn[date], entry.Delay)
		}
	}
	if entry.Tally != nil {
		h.Inputs.Add(entry.Tally)
	}
	if entry.Read != nil {
		h.Reads.Count++
		h.Reads.All += oneIf(entry.Read.All)
		h.Reads.IncludeHeld += oneIf(entry.Read.IncludeHeld)
	}
	h.countJob(entry, date)
}

func (h *history) countJob(entry *ledger.Entry, date *reports.Date) {
	ended := func(jobs *reports.Jobs) {
		jobs.Count++
		jobs.Failed += oneIf(entry.Failed)
	}
	switch entry.Kind {
	case ledger.Import:
		ended(&h.Imports)
		date.Imports++
	case ledger.Purge:
		ended(&h.Purges)
		date.Purges++
	case ledger.InboxSweep:
		ended(&h.Sweeps)
		h.FilesDestroyed += cmp.Or(entry.Totals, &ledger.Totals{}).Destroyed
	case ledger.Run:
		ended(&h.Runs)
	default:
	}
}

// calendarIndex stays within the calendar, even for a time that a wrong clock gave.
func (h *history) calendarIndex(t time.Time) int {
	return min(max(int(dateOf(t)-h.Calendar[0].Date), 0), len(h.Calendar)-1)
}

func (h *history) sumUp() {
	opening, rows := h.Balance.Opening, h.rows
	h.Balance = reports.Balance{
		Opening: opening, Closing: opening + rows.Balance(), Stored: rows.Stored, Purged: rows.Purged, Erased: rows.Erased, Adjusted: rows.Adjusted,
		Retracted: rows.Retracted, Reverted: rows.Reverted, Trimmed: rows.Trimmed, Emptied: rows.Emptied, TrimmedPoints: rows.TrimmedPoints, PulledIn: rows.PulledIn,
	}
	h.Delay, h.FileDelay = sumDelays(h.days.delays), sumDelays(h.files.delays)
	h.OverdueDays, h.OverdueFiles = h.days.within(&h.Period), h.files.within(&h.Period)
	h.OverdueCopies = h.otherCopies.within(&h.Period)
	h.LongestPurgeGapSeconds = h.gaps.longest.Seconds()
	if h.Covered == nil {
		return
	}
	for _, hold := range h.holds {
		if hold.PlacedAt.Before(h.end) && (hold.ReleasedAt.IsZero() || !hold.ReleasedAt.Before(h.start)) {
			h.Holds = append(h.Holds, hold)
		}
	}
	h.fillCalendar()
}

func (h *history) fillCalendar() {
	for date, delays := range h.delaysOn {
		sum := sumDelays(delays)
		date.Wait, date.Late = &sum.Wait, sum.Late > 0
	}
	for _, spans := range [][]reports.Span{h.OverdueDays, h.OverdueFiles, h.OverdueCopies} {
		for _, span := range spans {
			for i := h.calendarIndex(span.From); i <= h.calendarIndex(span.To); i++ {
				h.Calendar[i].Overdue = true
			}
		}
	}
	for _, version := range h.Policies {
		for i := h.calendarIndex(version.Since); i < len(h.Calendar); i++ {
			h.Calendar[i].GraceSeconds = version.GraceSeconds
		}
	}
}

func oneIf(condition bool) int64 {
	if condition {
		return 1
	}
	return 0
}
