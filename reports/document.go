package reports

import (
	"fmt"
	"slices"
	"time"

	"crumbs/model/day"
)

// listLimit is the most rows that a list of events takes up in text or HTML.
const listLimit = 12

// document is a report in words, which text and HTML lay out each in their way.
type document struct {
	Verdict      Verdict
	Headline     string
	Organization Organization
	Period       string
	Meaning      string
	Coverage     string
	Partial      bool // whole dates of the period have no evidence
	Made         string
	Database     string
	Findings     []worded
	Parts        []part
	Identity     []fact
	Checking     string
	Terms        []fact
	Anchor       string
}

type part struct {
	Title, Subtitle string
	Sections        []section
}

type section struct {
	Title  string
	Lead   string
	Facts  []fact
	Chart  chart
	Tables []table
}

// chart names a drawing, which only HTML has.
type chart string

type fact struct {
	Label, Value string
	Alarm        bool
}

type table struct {
	Head    []string
	Rows    [][]string
	Figures bool // the last column is numbers
	Charted bool // the section's chart shows the same
	Note    string
}

func compose(r *Report) document {
	d := document{
		Verdict:      r.Verdict,
		Organization: r.Organization,
		Headline:     [...]string{NoEvidence: "No evidence", Compliant: "Compliant", NotCompliant: "Not compliant"}[r.Verdict],
		Period:       date(r.Period.From) + either(r.Period.From == r.Period.To, "", " to "+date(r.Period.To)),
		Meaning:      meaning(r),
		Made:         moment(r.MadeAt),
		Database:     r.Database.String(),
		Findings:     word(r.Findings),
		Identity: []fact{
			{Label: "Database", Value: r.Database.String()},
			{Label: "Created", Value: moment(r.CreatedAt)},
			{Label: "Last ledger entry", Value: serial(r.LedgerHead.Seq)},
			{Label: "Its hash", Value: r.LedgerHead.Hash.String()},
			{Label: "Version of crumbs", Value: string(r.Version)},
			{Label: "Signing key", Value: signer(r)},
		},
		Checking: "A report that crumbs wrote to a file has a signature beside it, in a file that ends in .sig. " +
			"`crumbs verify --report FILE --key KEY` checks it with the public key and no database. " +
			"`crumbs verify --against FILE` shows whether the ledger has been rewritten or cut short since.",
		Terms:  terms,
		Anchor: anchor(r, " "),
	}
	d.Coverage, d.Partial = coverage(r)
	if r.Period.Covered != nil {
		d.Parts = append(d.Parts, part{"During the period", d.Period, periodSections(&r.Period)})
	}
	d.Parts = append(d.Parts, part{"Now", "as of " + d.Made + ", whatever the period", nowSections(&r.Now)})
	return d
}

var terms = []fact{
	{Label: "Day", Value: "One employee's location trail for one date."},
	{Label: "Purge", Value: "The job that destroys expired days."},
	{Label: "Erasure", Value: "The destruction of all of one employee's days, expired or not."},
	{Label: "Grace period", Value: "How long an expired day may wait for a purge. It is hidden from ordinary readers meanwhile."},
	{Label: "Overdue", Value: "Expired, under no hold, and still stored after the grace period."},
	{Label: "Hold", Value: "A recorded order to keep days past their expiry, as for a legal case."},
	{Label: "Inbox", Value: "A folder of raw files from devices, which expire as days do."},
	{Label: "Ledger", Value: "The record of all that crumbs did. Each entry seals those before it."},
}

func signer(r *Report) string {
	if r.SignedBy == nil {
		return "none: this copy is not signed"
	}
	return r.SignedBy.String()
}

func meaning(r *Report) string {
	switch {
	case r.Verdict == Compliant:
		return "No location data in this database was overdue for destruction at any time that the evidence covers. " +
			"The ledger is unbroken and accounts for every stored day."
	case r.Verdict == NoEvidence:
		return "This database cannot show that the policy was kept in this period, so the period is not certified."
	case slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Code.Severity() == Failure && !f.Code.isLateness() }):
		return "The records were changed outside crumbs, so they cannot show that the policy was kept."
	}
	return "Location data was kept for longer than the policy allows."
}

func coverage(r *Report) (text string, partial bool) {
	covered := r.Period.Covered
	if covered == nil {
		return fmt.Sprintf("The evidence covers none of the period: it runs from %s, when the database was created, to %s.",
			moment(r.CreatedAt), moment(r.MadeAt)), true
	}
	startsLate, endsEarly := covered.From.After(r.Period.From.UTC()), r.MadeAt.Before((r.Period.To + 1).UTC())
	if !startsLate && !endsEarly {
		return "The evidence covers the whole period.", false
	}
	partial = day.DateOf(covered.From, time.UTC) > r.Period.From || day.DateOf(covered.To, time.UTC) < r.Period.To
	return fmt.Sprintf("The evidence covers %s from %s to %s.",
		either(partial, "only part of the period:", "the period"),
		either(startsLate, moment(covered.From)+", when the database was created,", "its start"),
		either(endsEarly, moment(covered.To)+", when this report was made", "its end")), partial
}

// list makes a table of the newest listLimit events, or no table if there are none.
func list[T any](events []T, row func(T) []string, head ...string) []table {
	if len(events) == 0 {
		return nil
	}
	t := table{Head: head}
	if len(events) > listLimit {
		t.Note = fmt.Sprintf("The %d most recent of %s. The JSON and CSV formats list them all.", listLimit, number(int64(len(events))))
		events = events[len(events)-listLimit:]
	}
	for _, event := range events {
		t.Rows = append(t.Rows, row(event))
	}
	return []table{t}
}

func figure(label string, n int64) fact { return fact{Label: label, Value: number(n)} }

// breaches is a figure that should be zero.
func breaches(label string, n int64) fact { return fact{Label: label, Value: number(n), Alarm: n > 0} }
