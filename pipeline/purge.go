package pipeline

import (
	"cmp"
	"context"
	"time"

	"crumbs/model/ledger"
	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline/backfill"
	"crumbs/pipeline/backup"
	"crumbs/pipeline/inboxes"
	"crumbs/pipeline/table"
	"crumbs/pipeline/verify"
)

// lockBudget is how long a purge or an erasure waits for locks, in all.
const lockBudget = 28 * time.Second

// Purged is what a purge destroyed or, in a dry run, would destroy.
type Purged struct {
	table.Purged
	HoldsInForce int                `json:"holdsInForce"`
	Files        inboxes.SweptFiles `json:"files"`
	LogEntries   int64              `json:"logEntries"`
	// TrimmedDays lose the points that the rules of collection forbid, and that a hold had kept.
	TrimmedDays int64 `json:"daysTrimmed,omitempty"`
	// RosterEntries are those of leavers.
	RosterEntries int `json:"rosterEntries,omitempty"`
	// Backfills were paused, and can no longer be resumed.
	Backfills int `json:"backfillsRemoved,omitempty"`
	// BackupsLeft are those that are not in order after the purge.
	BackupsLeft []backup.Info `json:"backupsLeft,omitempty"`
}

// PreviewPurge counts what a purge would destroy under these rules or, if they are nil, the stored ones.
func PreviewPurge(ctx context.Context, db *pg.DB, rules *retention.Rules) (Purged, error) {
	if rules == nil {
		if err := verify.RequireHolds(ctx, db); err != nil {
			return Purged{}, err
		}
	}
	inv := Inventory{Rules: rules, skipLocked: true, readUploads: true}
	if err := inv.take(ctx, db); err != nil {
		return Purged{}, err
	}
	backfills, err := backfill.Preview(ctx, db, inv.Rules)
	if err != nil {
		return Purged{}, err
	}
	leavers, err := countLeaversDue(ctx, db, inv.Rules)
	if err != nil {
		return Purged{}, err
	}
	return Purged{
		Backfills:     len(backfills),
		RosterEntries: leavers,
		TrimmedDays:   inv.trims.ReleasedDays,
		Purged:        table.Purged{Expired: inv.days.ExpiredDays, Erased: inv.days.ErasedDays, LockedDates: inv.days.LockedDates},
		HoldsInForce:  inv.Rules.HoldsInForce(),
		Files:         inv.files.NextSweep,
		LogEntries:    inv.Copies[retention.Log].Awaiting + inv.Copies[retention.Log].Overdue,
	}, nil
}

// Purge destroys, in every managed copy, what has expired or was erased and no hold keeps.
func Purge(ctx context.Context, db *pg.DB) (Purged, error) {
	ctx = pg.WithLockBudget(ctx, lockBudget)
	rules, err := db.Rules(ctx)
	if err != nil {
		return Purged{}, err
	}
	purged, err := destroyCopies(ctx, db)
	purged.HoldsInForce = rules.HoldsInForce()
	totals := ledger.Totals{Destroyed: purged.Expired + purged.Erased, Left: purged.Left}
	return purged, recordEnd(ctx, db, ledger.Event{Kind: ledger.Purge, Totals: &totals}, err)
}

// destroyCopies does what it can in every place, and gives the first error.
func destroyCopies(ctx context.Context, db *pg.DB) (purged Purged, err error) {
	if err := verify.RequireHolds(ctx, db); err != nil {
		return purged, err
	}
	if open, err := db.OpenIncident(ctx); err != nil {
		return purged, err
	} else if open.Has(ledger.RolledBack) {
		// Holds may have been lost, so nothing goes but the days that were erased by name.
		purged.Purged, err = table.PurgeErased(ctx, db, recordEdits(ctx, db))
		return purged, err
	}
	for _, c := range managedCopies {
		if !c.recordsLateness {
			err = cmp.Or(err, c.recordOverdue(ctx, db))
		}
		err = cmp.Or(err, c.destroy(ctx, db, &purged))
	}
	return purged, err
}

// recordOverdue surveys this place alone.
func (c *copyPlace) recordOverdue(ctx context.Context, db *pg.DB) error {
	rules, err := db.Rules(ctx)
	if err != nil {
		return err
	}
	holdings, err := c.survey(ctx, db, &Inventory{Rules: rules})
	return cmp.Or(err, db.RecordOverdue(ctx, c.place, holdings.Standing))
}

// recordEdits gives what a purge calls when it meets a row that was edited by hand. The check
// records the fault before the purge destroys the evidence.
func recordEdits(ctx context.Context, db *pg.DB) func() error {
	return func() error {
		_, err := verify.Check(ctx, db, verify.ChangedRows)
		return err
	}
}
