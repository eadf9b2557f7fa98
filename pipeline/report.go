package pipeline

import (
	"context"

	"crumbs/model/day"
	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline/audit"
	"crumbs/pipeline/table"
	"crumbs/reports"
)

// Report audits a period. Either end may be nil.
func Report(ctx context.Context, db *pg.DB, from, to *day.Date) (reports.Report, error) {
	snapshot, err := table.TakeSnapshot(ctx, db)
	if err != nil {
		return reports.Report{}, err
	}
	files, err := surveyInboxes(ctx, db, snapshot.Rules)
	if err != nil {
		return reports.Report{}, err
	}
	return audit.Build(audit.Evidence{
		Now: snapshot.Rules.Now, Database: db.ID, Policy: snapshot.Rules.Policy, RulesDigest: snapshot.Rules.Digest(),
		Ledger: snapshot.Ledger.Entries, Breaks: snapshot.Ledger.Breaks, Head: snapshot.Ledger.Head,
		Table: snapshot.Table, Server: snapshot.Server,
		Inbox: retention.FileCounts{Standing: files.Standing, Failed: files.Failed}, InboxesUnseen: files.NextSweep.InboxesUnseen,
	}, from, to)
}
