package inboxes

import (
	"cmp"
	"context"
	"errors"
	"hash/crc32"
	"slices"

	"crumbs/model/ledger"
	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline/inbox"
	"crumbs/pipeline/ingest"
)

// SweptFiles is what became of the files in inboxes or, in a preview, would.
type SweptFiles struct {
	Destroyed int64 `json:"destroyed"`
	Held      int64 `json:"keptByHold"`
	Left      int64 `json:"left"` // could not be removed
	// AwaitingRun hold erased days beside others, which a run has to import first.
	AwaitingRun int64 `json:"awaitingRun"`
	// InboxesUnseen are the database's inboxes that this host cannot see.
	InboxesUnseen int `json:"inboxesUnseen"`
}

// Files is what all of a database's inboxes hold.
type Files struct {
	retention.Holdings
	Waiting, Failed int64
	// NextSweep is what a sweep on this host would do.
	NextSweep SweptFiles
}

// Survey destroys nothing. An inbox that it cannot read to the end counts as
// unseen, so that a broken one holds up neither an erasure nor a report.
func Survey(ctx context.Context, db *pg.DB, rules *retention.Rules, readUploads bool) (files Files, err error) {
	var broken []pg.Inbox
	unseen, err := Each(ctx, db, func(box *inbox.Inbox, known *pg.Inbox) error {
		if readUploads {
			// What cannot be read counts as unknown, unless the database has gone. A lock must not hold up an erasure.
			if err := identify(ctx, db, rules, box); pg.IsServerTrouble(err) && !errors.Is(err, pg.ErrBusy) {
				return err
			}
		}
		if survey, err := box.Survey(rules); err != nil {
			broken = append(broken, *known)
		} else {
			files.add(rules, &survey)
		}
		return ctx.Err()
	})
	for _, place := range slices.Concat(unseen, broken) {
		files.CountUnseenInbox(rules, lastKnownFiles(rules, &place))
		files.Waiting, files.Failed = files.Waiting+place.LastSweep.Waiting, files.Failed+place.LastSweep.Failed
		files.NextSweep.InboxesUnseen++
	}
	return files, err
}

func (f *Files) add(rules *retention.Rules, survey *inbox.Survey) {
	f.CountFiles(rules, &survey.FileSummary)
	f.Waiting, f.Failed = f.Waiting+survey.Waiting, f.Failed+survey.Failed
	f.NextSweep.Destroyed += survey.ToDestroy(rules)
	f.NextSweep.addKept(rules, survey)
}

func (f *SweptFiles) addKept(rules *retention.Rules, survey *inbox.Survey) {
	f.Held, f.AwaitingRun = f.Held+survey.Held(rules), f.AwaitingRun+survey.AwaitingRun
}

// Import imports an intake, or with options.DryRun only reads it.
func Import(ctx context.Context, db *pg.DB, intake *inbox.Intake, options ingest.Options) (ingest.Summary, error) {
	options.FromFolder, options.Unattended, options.Finished = true, true, intake.Finished
	return ingest.Run(ctx, db, intake.Inputs(), options)
}

func identify(ctx context.Context, db *pg.DB, rules *retention.Rules, box *inbox.Inbox) error {
	return box.Identify(rules, func(intake *inbox.Intake) error {
		_, err := Import(ctx, db, intake, ingest.Options{DryRun: true})
		return err
	})
}

// Sweep destroys what is due in the inboxes that this host can see.
func Sweep(ctx context.Context, db *pg.DB) (files SweptFiles, err error) {
	unseen, err := Each(ctx, db, func(box *inbox.Inbox, _ *pg.Inbox) error {
		// Reading can take long, so it comes before the lock.
		rules, err := db.Rules(ctx)
		if err == nil {
			err = identify(ctx, db, rules, box)
		}
		return cmp.Or(files.sweep(ctx, db, box), err)
	})
	files.InboxesUnseen = len(unseen)
	return files, err
}

// inboxTag tells inboxes apart in the ledger.
func inboxTag(id string) uint32 { return crc32.ChecksumIEEE([]byte(id)) }

func (f *SweptFiles) sweep(ctx context.Context, db *pg.DB, box *inbox.Inbox) error {
	return db.WithInboxLock(ctx, func(rules *retention.Rules) error {
		last, err := db.LastSweepEntry(ctx, inboxTag(box.ID))
		if err != nil {
			return err
		}
		return box.Sweep(ctx, rules, last+1, func(swept inbox.Swept, sweepErr error) error {
			ctx := context.WithoutCancel(ctx)
			totals := ledger.Totals{Destroyed: int64(len(swept.Destroyed)), Held: swept.After.Held(rules), Left: swept.Left}
			f.Destroyed, f.Left = f.Destroyed+totals.Destroyed, f.Left+totals.Left
			f.addKept(rules, &swept.After)
			// The entry comes first, since the summary that is replaced may be all that shows lateness.
			if totals.Destroyed > 0 || swept.Others.Overdue > 0 || sweepErr != nil {
				if _, err := db.Record(ctx, ledger.Event{
					Kind: ledger.InboxSweep, Inbox: inboxTag(box.ID), Totals: &totals, Failed: sweepErr != nil,
					Delay: ledger.DelayOf(rules, swept.Destroyed), Overdue: ledger.OverdueOf(swept.Others),
				}); err != nil {
					return err
				}
			}
			if !swept.ReachedAll {
				return nil
			}
			return db.SaveInboxSummary(ctx, box.ID, &swept.After.FileSummary)
		})
	})
}
