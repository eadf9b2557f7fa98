package audit_test

import (
	"slices"
	"testing"

	"crumbs/model/ledger"
	"crumbs/model/retention"
	"crumbs/reports"
)

func TestAnUnfinishedRetractionShowsWhileItsDaysMayBeStored(t *testing.T) {
	for name, c := range map[string]struct {
		groupDays int
		heldDays  int64
		shows     bool
	}{"expired": {groupDays: 20}, "in a group": {groupDays: 90, shows: true}, "held": {groupDays: 20, heldDays: 1, shows: true}} {
		d := created("2026-01-01 01:00")
		groups := []retention.GroupPolicy{{Number: 1, RetentionDays: &c.groupDays}}
		d.add(at("2026-01-01 02:00"), ledger.Event{Kind: ledger.PolicyChanged, Policy: new(d.Policy), Groups: groups}).stored("2026-01-02 02:00", 1)
		d.add(at("2026-01-03 02:00"), ledger.Event{Kind: ledger.RetractionOrdered, Retraction: &ledger.Retraction{From: *on("2026-01-01"), To: *on("2026-01-01")}})
		d.Table.Live, d.Table.Held = d.Table.Live-c.heldDays, c.heldDays
		findings := d.until("2026-03-01 02:00").report(t, "", "").Findings
		if shows := slices.ContainsFunc(findings, func(f reports.Finding) bool { return f.Code == reports.RetractionUnfinished }); shows != c.shows {
			t.Errorf("%s: the finding shows: %t", name, shows)
		}
	}
}
