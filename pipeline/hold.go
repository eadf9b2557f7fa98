package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"crumbs/model/day"
	"crumbs/model/ledger"
	"crumbs/model/oplog"
	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline/table"
)

func holdEvent(kind ledger.Kind, hold retention.NamedHold) ledger.Event {
	about := oplog.Employees(hold.Employee)
	if hold.Everyone {
		about = oplog.Everyone
	}
	return ledger.Event{Kind: kind, About: about, Hold: &ledger.Hold{Number: hold.Number, Everyone: hold.Everyone}}
}

// PlacedHold is a new hold, and what it covers.
type PlacedHold struct {
	retention.NamedHold
	StoredDays int64 `json:"daysHeld"`
	// OtherDays are the employee's days outside its dates.
	OtherDays     int64    `json:"daysOutside"`
	NearSpellings []string `json:"nearSpellings,omitempty"`
	// OtherIDs has the same hold for each other id that the roster has for the employee.
	OtherIDs []retention.NamedHold `json:"otherIds,omitempty"`
}

// ErrFutureHold says that a hold would keep nothing that exists yet.
var ErrFutureHold = errors.New("the hold would start in the future, and keep none of the days that are stored now; correct --from, or add --yes")

// PlaceHold places a hold. From its return on, no purge destroys a day that it
// covers. One that starts in the future must be confirmed.
func PlaceHold(ctx context.Context, db *pg.DB, hold retention.NamedHold, confirmed bool) (PlacedHold, error) {
	placed := PlacedHold{NamedHold: hold}
	if err := recordOverdue(ctx, db); err != nil {
		return placed, err
	}
	err := db.Exclusively(ctx, func(tx *pg.Tx) error {
		// The host's clock counts too, since a wrong one in the database must not stop a hold.
		if !confirmed && hold.From != nil && !hold.From.HasBegun(retention.Later(tx.Rules.Now, time.Now())) {
			return ErrFutureHold
		}
		placed.PlacedAt = tx.Rules.Now
		ids, err := tx.Roster().IDsOf(ctx, hold.Employee)
		if err == nil {
			err = placed.countDays(ctx, tx, ids)
		}
		if err != nil {
			return err
		}
		holds := []retention.NamedHold{placed.NamedHold}
		for _, id := range ids {
			if other := placed.NamedHold; day.Fold(id) != day.Fold(other.Employee) {
				other.Employee = id
				holds = append(holds, other)
			}
		}
		err = placeHolds(pg.WithOperator(ctx, pg.OperatorOf(ctx).WithoutIDs(ids...)), tx, holds, true)
		placed.NamedHold, placed.OtherIDs = holds[0], holds[1:]
		return err
	})
	return placed, err
}

// placeHolds fills in their numbers. Unless apply is set, it changes only tx.Rules.
func placeHolds(ctx context.Context, tx *pg.Tx, holds []retention.NamedHold, apply bool) error {
	if !apply {
		tx.Rules = tx.Rules.WithHolds(holds)
		return nil
	}
	// Each hold is recorded as a change of its own, so that the ledger has a digest of each.
	for i := range holds {
		if err := tx.AddHold(ctx, &holds[i]); err != nil {
			return err
		}
		if _, err := tx.RecordChange(ctx, holdEvent(ledger.HoldPlaced, holds[i])); err != nil {
			return err
		}
	}
	return releaseStandIns(ctx, tx, holds)
}

// countDays counts what the hold covers, so that the operator notices a mistyped id, range or
// database.
func (h *PlacedHold) countDays(ctx context.Context, rows pg.Lister, ids []string) error {
	if h.Everyone {
		return rows.EachRow(ctx, pg.Filter{Dates: h.Spans}, func(pg.RowMeta) { h.StoredDays++ })
	}
	match, err := table.Find(ctx, rows, pg.Filter{}, ids...)
	for _, row := range match.Days {
		if h.Spans(row.ID.Date) {
			h.StoredDays++
		} else {
			h.OtherDays++
		}
	}
	h.NearSpellings = match.NearSpellings
	return err
}

// ReleaseHolds releases every hold of a case, unless dryRun is set. It gives
// them, and what the next purge will destroy without them.
func ReleaseHolds(ctx context.Context, db *pg.DB, caseRef string, dryRun bool) (holds []retention.NamedHold, next Purged, err error) {
	var after *retention.Rules
	err = db.Exclusively(ctx, func(tx *pg.Tx) error {
		if holds, err = tx.Holds(ctx); err != nil {
			return err
		}
		if holds, err = retention.HoldsOfCase(holds, caseRef); err != nil {
			return err
		}
		after, err = release(ctx, tx, holds, !dryRun)
		return err
	})
	if err != nil {
		return nil, Purged{}, err
	}
	if next, err = PreviewPurge(ctx, db, after); err != nil && !dryRun {
		err = fmt.Errorf("the holds are released, but what the next purge will destroy could not be counted: %w", err)
	}
	return holds, next, err
}

// release gives the rules without the holds. Unless apply is set, it changes nothing.
func release(ctx context.Context, tx *pg.Tx, holds []retention.NamedHold, apply bool) (after *retention.Rules, err error) {
	var (
		numbers   []int64
		events    []ledger.Event
		employees []string
	)
	for _, hold := range holds {
		numbers, events = append(numbers, hold.Number), append(events, holdEvent(ledger.HoldReleased, hold))
		employees = append(employees, hold.Employee)
	}
	if after = tx.Rules.Releasing(numbers); !apply {
		return after, nil
	}
	for person, erasure := range after.Erasures {
		if erasure.Due && err == nil {
			err = tx.SaveErasure(ctx, person, erasure)
		}
	}
	if err = cmp.Or(err, tx.ReleaseHolds(ctx, numbers)); err == nil {
		_, err = tx.RecordChange(pg.WithOperator(ctx, pg.OperatorOf(ctx).WithoutIDs(employees...)), events...)
	}
	return after, err
}
