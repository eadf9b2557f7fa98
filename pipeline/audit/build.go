package audit

import (
	"fmt"
	"time"

	"crumbs/model/day"
	"crumbs/model/ledger"
	"crumbs/model/retention"
	"crumbs/reports"
)

const defaultPeriodDays = 30

// Replay gathers the figures of a period from a ledger as it is read.
type Replay struct {
	now, created time.Time
	from, to     *day.Date
	history      *history // nil until the first entry
}

// NewReplay is for the UTC dates from and to, both included. With no to, the period
// runs up to now. With no from, it is 30 days long, or starts with the database.
func NewReplay(now time.Time, from, to *day.Date) *Replay {
	return &Replay{now: now, from: from, to: to}
}

// Follow must be given every entry, in order.
func (r *Replay) Follow(entry *ledger.Entry) {
	r.begin(entry.At)
	r.history.add(entry)
}

func (r *Replay) begin(firstEntry time.Time) {
	if r.history == nil {
		r.created = retention.Earlier(r.now, firstEntry)
		first, last := resolve(r.from, r.to, dateOf(r.created), dateOf(r.now))
		r.history = newHistory(newPeriod(first, last, stamp(r.created), stamp(r.now)))
	}
}

// Build audits the period of a replay that has reached the ledger's end.
func Build(e Evidence, replay *Replay) (reports.Report, error) {
	replay.begin(e.Now)
	h := replay.history
	r := reports.Report{MadeAt: stamp(e.Now), Database: e.Database, CreatedAt: stamp(replay.created), LedgerHead: e.Head}
	r.Organization = reports.NewOrganization(e.Organization)
	if h.From > h.To {
		return r, fmt.Errorf("the period would start on %s, after its end on %s; give the earlier date first", h.From, h.To)
	}
	h.finish(&e)
	r.Period = h.Period
	r.Now = present(&e, h.holds)
	r.Findings = findings(&e, h, &r.Now)
	switch {
	case len(r.Findings) > 0 && r.Findings[0].Code.Severity() == reports.Failure:
		r.Verdict = reports.NotCompliant
	case h.hasEvidence() && !h.maybeOverdue:
		r.Verdict = reports.Compliant
	}
	return r, nil
}

func resolve(from, to *day.Date, created, today day.Date) (first, last day.Date) {
	switch {
	case from != nil && to != nil:
		return *from, *to
	case from != nil:
		return *from, max(*from, today)
	case to != nil:
		last = *to
	default:
		last = today
	}
	return min(last, max(created, min(last, today)-defaultPeriodDays+1)), last
}

// newPeriod has empty lists rather than none, so that JSON has one shape.
func newPeriod(first, last day.Date, created, now time.Time) reports.Period {
	p := reports.Period{
		From: first, To: last, Policies: []reports.PolicyVersion{}, Holds: []reports.Hold{},
		Erasures: []reports.Erasure{}, Calendar: []reports.Date{},
	}
	covered := reports.Span{From: retention.Later(first.UTC(), created), To: retention.Earlier((last + 1).UTC(), now)}
	if first > last || last < dateOf(created) || first > dateOf(now) {
		return p
	}
	p.Covered = &covered
	for date := dateOf(covered.From); date <= min(last, dateOf(now)); date++ {
		p.Calendar = append(p.Calendar, reports.Date{Date: date})
	}
	return p
}

func present(e *Evidence, holds []reports.Hold) reports.Now {
	now := reports.Now{
		Policy: e.Policy, Days: standing(e.Table.Standing), Points: e.Table.Points, Capped: e.Table.Capped,
		Ages:  ageBuckets(e.Table.Dates, dateOf(e.Now), e.Policy.RetentionDays),
		Files: standing(e.Inbox.Standing), FailedFiles: e.Inbox.Failed, InboxesUnseen: e.InboxesUnseen,
		Backups: backups(e), Server: e.Server, Phones: e.Phones, Collection: e.Collection,
	}
	for _, hold := range holds {
		if hold.ReleasedAt.IsZero() {
			now.Holds++
			now.OldestHoldSeconds = max(now.OldestHoldSeconds, e.Now.Unix()-hold.PlacedAt.Unix())
		}
	}
	return now
}

func standing(s retention.Standing) reports.Standing {
	return reports.Standing{Total: s.Total(), Live: s.Live, Held: s.Held, Awaiting: s.Awaiting, Overdue: s.Overdue}
}

func dateOf(t time.Time) day.Date { return day.DateOf(t, time.UTC) }

// stamp is a time as reports give it.
func stamp(t time.Time) time.Time { return t.UTC().Truncate(time.Second) }
