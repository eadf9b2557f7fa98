package audit_test

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"crumbs/model/ledger"
	"crumbs/model/retention"
	"crumbs/reports"
)

func expect(t *testing.T, r *reports.Report, verdict reports.Verdict, codes ...reports.Code) {
	t.Helper()
	var found []reports.Code
	for _, f := range r.Findings {
		found = append(found, f.Code)
	}
	if r.Verdict != verdict || r.Compliant() != (verdict == reports.Compliant) || !slices.Equal(found, codes) {
		t.Errorf("%s to %s is %s with %v, want %s with %v", r.Period.From, r.Period.To, r.Verdict, found, verdict, codes)
	}
}

// inUse has stored days and was last purged early on 1 March.
func inUse() *database {
	return created("2026-03-01 01:00").stored("2026-03-01 02:00", 10).purged("2026-03-01 03:00")
}

func overdueSince(since string) *ledger.Overdue { return &ledger.Overdue{Count: 2, Since: at(since)} }

func TestEveryRecordOfLatenessCondemnsExactlyItsDates(t *testing.T) {
	late := overdueSince("2026-03-10 23:00")
	for name, c := range map[string]struct {
		event ledger.Event
		code  reports.Code
	}{
		"late destruction": {ledger.Event{Kind: ledger.Destruction, Delay: &ledger.Delay{Count: 2, Late: late}}, reports.DaysOverdue},
		"blocked purge":    {ledger.Event{Kind: ledger.Purge, Failed: true, Overdue: late}, reports.DaysOverdue},
		"hold":             {ledger.Event{Kind: ledger.HoldPlaced, Hold: &ledger.Hold{Number: 1}, Overdue: late}, reports.DaysOverdue},
		"policy change":    {ledger.Event{Kind: ledger.PolicyChanged, Policy: new(retention.Default()), Overdue: late}, reports.DaysOverdue},
		"late sweep":       {ledger.Event{Kind: ledger.InboxSweep, Delay: &ledger.Delay{Count: 2, Late: late}}, reports.FilesOverdue},
		"blocked sweep":    {ledger.Event{Kind: ledger.InboxSweep, Overdue: late}, reports.FilesOverdue},
	} {
		t.Run(name, func(t *testing.T) {
			d := inUse().add(at("2026-03-12 01:00"), c.event).until("2026-04-01 00:00")
			for date, seconds := range map[string]int64{"2026-03-09": 0, "2026-03-10": 3600, "2026-03-11": 86400, "2026-03-12": 3600, "2026-03-13": 0} {
				r := d.report(t, date, date)
				if first := r.Findings[0]; r.Compliant() != (seconds == 0) || seconds > 0 && (first.Code != c.code || first.Seconds != seconds) {
					t.Errorf("%s is %s with %+v, want %d s overdue", date, r.Verdict, first, seconds)
				}
			}
		})
	}
}

func TestWhatIsOverdueNowCondemnsOnlyTheDatesSince(t *testing.T) {
	d := inUse().until("2026-03-20 12:00")
	d.Table.Live, d.Table.Overdue, d.Table.OverdueSince = 7, 3, at("2026-03-15 00:00")
	d.Inbox.Overdue, d.Inbox.OverdueSince = 1, at("2026-03-18 06:00")
	expect(t, d.report(t, "", "2026-03-14"), reports.Compliant, reports.DaysOverdueNow, reports.FilesOverdueNow, reports.PurgeGap)
	expect(t, d.report(t, "", "2026-03-15"), reports.NotCompliant, reports.DaysOverdue, reports.DaysOverdueNow, reports.FilesOverdueNow, reports.PurgeGap)
	expect(t, d.report(t, "", ""), reports.NotCompliant,
		reports.DaysOverdue, reports.FilesOverdue, reports.DaysOverdueNow, reports.FilesOverdueNow, reports.PurgeGap)
	expect(t, d.report(t, "2026-03-21", "2026-03-31"), reports.NoEvidence, reports.InTheFuture, reports.DaysOverdueNow, reports.FilesOverdueNow)
}

func TestCuttingTheGracePeriodDoesNotReachBack(t *testing.T) {
	strict := retention.Default()
	strict.GraceSeconds = 3600
	for expired, want := range map[string]string{
		"2026-03-09 12:00": "2026-03-10 08:00", // within the old grace period until the change
		"2026-03-08 12:00": "2026-03-09 13:00", // past the old one too
		"2026-03-10 09:00": "2026-03-10 10:00",
	} {
		d := inUse().add(at("2026-03-10 08:00"), ledger.Event{Kind: ledger.PolicyChanged, Policy: &strict}).until("2026-03-10 12:00")
		d.Table.Live, d.Table.Overdue, d.Table.OverdueSince = 9, 1, at(expired).Add(time.Hour)
		if got := d.report(t, "", "").Period.OverdueDays; !slices.Equal(got, []reports.Span{{From: at(want), To: d.Now}}) {
			t.Errorf("expired %s: overdue %v, want from %s", expired, got, want)
		}
	}
}

func TestTamperingCondemnsEveryPeriod(t *testing.T) {
	for code, tamper := range map[reports.Code]func(*database){
		reports.CodeOf(ledger.EntriesRemoved): func(d *database) { d.Breaks = []ledger.Break{{Seq: 2, Missing: true}, {Seq: 9, Missing: true}} },
		reports.CodeOf(ledger.EntriesEdited):  func(d *database) { d.Breaks = []ledger.Break{{Seq: 2}} },
		reports.CodeOf(ledger.ForeignLedger):  func(d *database) { d.Database[0]++ },
		reports.CodeOf(ledger.BalanceDiffers): func(d *database) { d.Table.Live--; d.Table.Seal++ },
		reports.CodeOf(ledger.SealDiffers):    func(d *database) { d.Table.Seal++ },
		reports.CodeOf(ledger.RulesDiffer):    func(d *database) { d.RulesDigest++ },
		reports.CodeOf(ledger.PolicyDiffers):  func(d *database) { d.Policy.GraceSeconds *= 10 },
	} {
		d := inUse()
		tamper(d)
		expect(t, d.report(t, "", ""), reports.NotCompliant, code, reports.IncidentOpen)
		expect(t, d.report(t, "2020-01-01", "2020-01-31"), reports.NotCompliant, code, reports.IncidentOpen, reports.BeforeCreation)
	}
}

func TestAnEmptiedLedgerIsNotCompliant(t *testing.T) {
	d := inUse()
	d.Ledger, d.Breaks = nil, []ledger.Break{{Seq: 1, Missing: true}}
	r := d.report(t, "", "")
	expect(t, r, reports.NotCompliant, reports.CodeOf(ledger.EntriesRemoved), reports.CodeOf(ledger.BalanceDiffers), reports.IncidentOpen, reports.NoActivity)
	render(t, r, reports.HTML)
}

func TestEvidence(t *testing.T) {
	expect(t, inUse().report(t, "2026-02-01", "2026-02-28"), reports.NoEvidence, reports.BeforeCreation)
	expect(t, inUse().report(t, "", "2026-02-28"), reports.NoEvidence, reports.BeforeCreation)
	expect(t, inUse().report(t, "2026-03-02", ""), reports.NoEvidence, reports.InTheFuture)
	expect(t, inUse().report(t, "1970-01-01", "9999-12-31"), reports.Compliant)

	const creation = "2026-03-01 01:00"
	expect(t, created(creation).report(t, "", ""), reports.NoEvidence, reports.NoActivity)
	expect(t, created(creation).stored("2026-03-09 00:00", 5).report(t, "", "2026-03-08"), reports.NoEvidence, reports.NoActivity)
	expect(t, created(creation).purged("2026-03-01 02:00").report(t, "", ""), reports.Compliant, reports.NothingStored)
	expect(t, created(creation).stored("2026-03-01 02:00", 5).report(t, "", ""), reports.Compliant, reports.NoPurgeYet)
	// No entry falls in this period, but days were kept through it and none was late.
	expect(t, inUse().until("2026-03-20 00:00").report(t, "2026-03-05", "2026-03-06"), reports.Compliant, reports.PurgeGap)
}

func TestAGapBetweenPurgesIsOnlyAWarning(t *testing.T) {
	d := inUse().purged("2026-03-02 04:00")
	expect(t, d.report(t, "", ""), reports.Compliant)
	d.add(at("2026-03-03 04:00"), ledger.Event{Kind: ledger.Purge, Failed: true}).purged("2026-03-04 04:00").purged("2026-03-05 04:00")
	r := d.report(t, "", "")
	expect(t, r, reports.Compliant, reports.PurgeGap, reports.PurgeFailed)
	if r.Period.LongestPurgeGapSeconds != 48*3600 || !r.Findings[0].Span.From.Equal(at("2026-03-02 04:00")) {
		t.Errorf("longest gap %d s, finding %+v", r.Period.LongestPurgeGapSeconds, r.Findings[0])
	}
	expect(t, d.report(t, "2026-03-05", ""), reports.Compliant)
	expect(t, d.report(t, "", "2026-03-02"), reports.Compliant)
}

func TestPeriodDefaults(t *testing.T) {
	d := inUse().until("2026-06-15 12:00")
	for given, want := range map[[2]string][2]string{
		{"", ""}:           {"2026-05-17", "2026-06-15"},
		{"2026-01-01", ""}: {"2026-01-01", "2026-06-15"},
		{"", "2026-04-30"}: {"2026-04-01", "2026-04-30"},
		{"", "2026-03-05"}: {"2026-03-01", "2026-03-05"},
		{"", "2026-12-31"}: {"2026-05-17", "2026-12-31"},
	} {
		if p := d.report(t, given[0], given[1]).Period; p.From.String() != want[0] || p.To.String() != want[1] {
			t.Errorf("%q gives %s to %s, want %q", given, p.From, p.To, want)
		}
	}
	if _, err := d.build("2026-04-02", "2026-04-01"); err == nil {
		t.Error("a period that ends before it starts was accepted")
	}
}

// However a period is cut in two, its parts must tell the same story as the whole.
func TestPartsOfAPeriodAddUp(t *testing.T) {
	d := fleet{nights: 120, troubled: true}.play()
	rapid.Check(t, func(rt *rapid.T) {
		dates := rapid.SliceOfNDistinct(rapid.IntRange(0, 119), 3, 3, rapid.ID).Draw(rt, "dates")
		slices.Sort(dates)
		nth := func(n int) string { return at("2026-01-01 00:00").AddDate(0, 0, n).Format(time.DateOnly) }
		whole := d.report(t, nth(dates[0]), nth(dates[2]))
		early, late := d.report(t, nth(dates[0]), nth(dates[1])), d.report(t, nth(dates[1]+1), nth(dates[2]))
		w, a, b := whole.Period, early.Period, late.Period
		switch {
		case whole.Compliant() != (early.Compliant() && late.Compliant()):
			rt.Errorf("%s is not %s and %s", whole.Verdict, early.Verdict, late.Verdict)
		case w.Balance.Opening != a.Balance.Opening, a.Balance.Closing != b.Balance.Opening, b.Balance.Closing != w.Balance.Closing:
			rt.Errorf("balances %+v and %+v do not make %+v", a.Balance, b.Balance, w.Balance)
		case w.Delay.Count != a.Delay.Count+b.Delay.Count, w.Delay.WorstSeconds != max(a.Delay.WorstSeconds, b.Delay.WorstSeconds):
			rt.Errorf("delays %+v and %+v do not make %+v", a.Delay, b.Delay, w.Delay)
		case !slices.EqualFunc(w.Calendar, slices.Concat(a.Calendar, b.Calendar), func(x, y reports.Date) bool {
			return x.Date == y.Date && x.Overdue == y.Overdue && x.Purges == y.Purges && x.GraceSeconds == y.GraceSeconds
		}):
			rt.Error("the calendars differ")
		}
	})
	if r := d.report(t, "2026-01-01", ""); r.Period.Balance.Closing != r.Now.Days.Total {
		t.Errorf("the period closes with %d days, and %d are stored", r.Period.Balance.Closing, r.Now.Days.Total)
	}
}

func TestTheTypicalWaitIsWeightedByDays(t *testing.T) {
	d := inUse()
	for _, delay := range []ledger.Delay{{Count: 1, TypicalSeconds: 900, WorstSeconds: 900}, {Count: 7, TypicalSeconds: 10, WorstSeconds: 20}, {Count: 1, TypicalSeconds: 500, WorstSeconds: 500}} {
		d.add(d.Now, ledger.Event{Kind: ledger.Destruction, Delay: &delay})
	}
	if got, want := d.report(t, "", "").Period.Delay, (reports.Delay{Count: 9, Wait: reports.Wait{TypicalSeconds: 10, WorstSeconds: 900}}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
