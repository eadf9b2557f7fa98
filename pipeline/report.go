package pipeline

import (
	"context"
	"fmt"

	"crumbs/model/day"
	"crumbs/model/ledger"
	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline/audit"
	"crumbs/pipeline/table"
	"crumbs/pipeline/verify"
	"crumbs/reports"
)

// Report audits a period. Either end may be nil.
func Report(ctx context.Context, db *pg.DB, from, to *day.Date) (reports.Report, error) {
	check, err := verify.Check(ctx, db, verify.ChangedRows)
	if err != nil {
		return reports.Report{}, err
	} else if check.Blocked {
		return reports.Report{}, fmt.Errorf("%s; run `crumbs incident list`", check.Unchecked)
	}
	snapshot, err := table.TakeSnapshot(ctx, db)
	if err != nil {
		return reports.Report{}, err
	}
	inv := Inventory{Rules: snapshot.Rules, watched: true}
	if err := inv.take(ctx, db); err != nil {
		return reports.Report{}, err
	}
	// What one report finds overdue, every later one must find. A read-only copy can still be audited.
	if err := inv.recordOverdue(ctx, db); err != nil && !pg.IsServerTrouble(err) {
		return reports.Report{}, err
	}
	collection, err := sumUpCollection(ctx, db)
	if err != nil {
		return reports.Report{}, err
	}
	files := inv.files
	return audit.Build(audit.Evidence{
		Now: snapshot.Rules.Now, Database: db.ID, Policy: snapshot.Rules.Policy, RulesDigest: snapshot.Rules.Digest(),
		Ledger: snapshot.Ledger.Entries, Breaks: snapshot.Ledger.Breaks, Head: snapshot.Ledger.Head,
		Organization: snapshot.Rules.Organization, Phones: sumUpPhones(inv.phones), Collection: collection,
		Faults: check.Found, ObjectsUnchecked: check.Unchecked != "",
		Table: snapshot.Table, Server: snapshot.Server, Copies: inv.Copies, Backups: inv.backupInfos(), Receipts: ledger.Receipts(snapshot.Ledger.Entries, snapshot.Rules),
		Sources: snapshot.Rules.JudgeSources(inv.sources...),
		Inbox:   retention.FileCounts{Standing: files.Standing, Failed: files.Failed}, InboxesUnseen: files.NextSweep.InboxesUnseen,
	}, from, to)
}
