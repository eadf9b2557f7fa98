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
	snapshot := &reportSnapshot{from: from, to: to}
	check, err := verify.Check(ctx, db, verify.ChangedRows, snapshot)
	if err == nil && check.Recorded {
		// The report must name a head that has the faults behind it.
		check, err = verify.Check(ctx, db, verify.ChangedRows, snapshot)
	}
	if err != nil {
		return reports.Report{}, err
	} else if check.Blocked {
		return reports.Report{}, fmt.Errorf("%s; run `crumbs incident list`", check.Unchecked)
	}
	inv := Inventory{Rules: snapshot.Rules, watched: true, otherIDs: true}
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
		Ledger: check.Ledger.Notable, Breaks: check.Ledger.Breaks, Head: check.Ledger.Head,
		Organization: snapshot.Rules.Organization, Phones: sumUpPhones(inv.phones), Collection: collection,
		Faults: check.Found, ObjectsUnchecked: check.Unchecked != "",
		Table: snapshot.Table, Server: snapshot.Server, Copies: inv.Copies, Backups: inv.backupInfos(), Receipts: ledger.Receipts(check.Ledger.Notable, snapshot.Rules),
		Erasures: snapshot.Rules.Erasures, Sources: snapshot.Rules.JudgeSources(inv.sources...),
		Inbox: retention.FileCounts{Standing: files.Standing, Failed: files.Failed}, InboxesUnseen: files.NextSweep.InboxesUnseen,
	}, snapshot.replay)
}

// reportSnapshot is what a report takes of the moment at which its check reads the ledger.
type reportSnapshot struct {
	table.Snapshot
	from, to *day.Date
	replay   *audit.Replay
}

func (s *reportSnapshot) Begin(ctx context.Context, view *pg.View) (err error) {
	s.replay = audit.NewReplay(view.Rules.Now, s.from, s.to)
	s.Snapshot, err = table.TakeSnapshot(ctx, view)
	return err
}

func (s *reportSnapshot) Follow(entry *ledger.Entry) { s.replay.Follow(entry) }
