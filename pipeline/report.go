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
		// The check has recorded new faults, and the ledger entry that the report names must come
		// after them.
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
	// Later reports must also see what is overdue now, so it is recorded. If the database is
	// read-only, the report is made all the same.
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

// reportSnapshot observes a check, so that the report's counts and its replay of the ledger
// are of the same moment.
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

func sumUpCollection(ctx context.Context, db *pg.DB) (c reports.Collection, err error) {
	err = db.Snapshot(ctx, func(view *pg.View) error {
		due, err := view.TrimsDue(ctx)
		if c.DaysAwaitingTrim = len(due); err != nil || len(view.Rules.GroupPolicies()) == 0 {
			return err
		}
		figures, err := countGroups(ctx, view)
		for _, policy := range view.Rules.GroupPolicies() {
			group := reports.Group{Number: policy.Number, Policy: policy.Over(view.Rules.Policy)}
			if counted := figures[policy.Number]; counted.People >= retention.MinPeople {
				group.Figures = &counted
			}
			c.Groups = append(c.Groups, group)
		}
		return err
	})
	return c, err
}

// countGroups gives the figures by the groups' numbers. Someone with several ids counts once.
func countGroups(ctx context.Context, view *pg.View) (map[int]reports.GroupFigures, error) {
	all, err := view.EmployeeTotals(ctx)
	if err != nil {
		return nil, err
	}
	figures, counted, roster := map[int]reports.GroupFigures{}, map[string]bool{}, view.Roster()
	for employee, totals := range all {
		entry, err := roster.Entry(ctx, employee)
		if err = pg.UnlessRosterDamaged(err); err != nil {
			return nil, err
		} else if entry == nil {
			continue
		}
		number := view.Rules.Group(entry.Group).Number
		group := figures[number]
		if !counted[entry.ID] {
			counted[entry.ID], group.People = true, group.People+1
		}
		group.Days, group.Points = group.Days+totals.Days, group.Points+totals.Points
		figures[number] = group
	}
	return figures, nil
}
