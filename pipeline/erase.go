package pipeline

import (
	"cmp"
	"context"
	"time"

	"crumbs/model/day"
	"crumbs/model/ledger"
	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline/table"
)

// Erased is what an erasure destroyed or, in a preview, would destroy.
type Erased struct {
	Days int64 `json:"days"`
	// Held are the dates that a hold keeps. The first purge after its release
	// destroys them.
	Held []day.Date `json:"heldDates"`
	// Left are the days that a lock kept. The next purge destroys them.
	Left    int64  `json:"left"`
	Receipt string `json:"receipt,omitempty"`

	Files SweptFiles `json:"files"`
}

// PreviewErasure counts an employee's stored days and inbox files.
func PreviewErasure(ctx context.Context, db *pg.DB, employee string) (Erased, error) {
	erased := Erased{Held: []day.Date{}}
	rules, err := db.Rules(ctx)
	if err != nil {
		return erased, err
	}
	days, err := table.DaysOf(ctx, db, employee, pg.Filter{})
	if err != nil {
		return erased, err
	}
	for _, row := range days {
		if rules.Judge(row.ID, row.ExpiresAt).Held {
			erased.Held = append(erased.Held, row.ID.Date)
		} else {
			erased.Days++
		}
	}
	alone := *rules
	alone.Erasures = map[retention.Person]retention.Erasure{rules.Key.Person(employee): erasureOf(rules.Now, days)}
	files, err := readAndSurveyInboxes(ctx, db, &alone)
	remains, next := files.Erased[rules.Key.Person(employee)], files.NextSweep
	erased.Files = SweptFiles{Destroyed: max(0, remains.Left-next.AwaitingRun), Held: remains.Held, AwaitingRun: next.AwaitingRun, InboxesUnseen: next.InboxesUnseen}
	return erased, err
}

// Erase destroys an employee's days and files, and bars them from later imports. Only an
// erasure that finished gets a receipt.
func Erase(ctx context.Context, db *pg.DB, employee string) (Erased, error) {
	if err := orderErasure(ctx, db, employee); err != nil {
		return Erased{}, err
	}
	// No import can add to these now, so it does not matter which purge destroys them.
	erased, err := PreviewErasure(ctx, db, employee)
	if err != nil {
		return erased, err
	}
	files, sweepErr := sweepInboxes(ctx, db)
	purged, err := destroyDays(ctx, db)
	if err != nil {
		erased.Left, erased.Days = max(0, erased.Days-purged.Erased), min(erased.Days, purged.Erased)
	}
	if sweepErr != nil {
		erased.Files.Left, erased.Files.Destroyed = max(0, erased.Files.Destroyed-files.Destroyed), min(erased.Files.Destroyed, files.Destroyed)
	}
	totals := ledger.Totals{Destroyed: erased.Days, Held: int64(len(erased.Held)), Left: erased.Left}
	head, err := recordEnd(ctx, db, ledger.Event{Kind: ledger.Erasure, Totals: &totals}, cmp.Or(err, sweepErr))
	if err == nil {
		erased.Receipt = head.Receipt()
	}
	return erased, err
}

// erasureOf gives the erasure, at now, of someone who has these days stored.
func erasureOf(now time.Time, days []pg.RowMeta) retention.Erasure {
	erasure := retention.Erasure{At: now, Through: day.DateOf(now, time.UTC), Due: true}
	for _, row := range days {
		erasure.Through = max(erasure.Through, row.ID.Date)
	}
	return erasure
}

// orderErasure marks an employee's days for destruction and bars them from
// imports. So an erasure that is interrupted is finished by the next purge.
func orderErasure(ctx context.Context, db *pg.DB, employee string) error {
	return db.Exclusively(ctx, func(tx *pg.Tx) error {
		today, person := day.DateOf(tx.Rules.Now, time.UTC), tx.Rules.Key.Person(employee)
		ahead, err := table.DaysOf(ctx, tx, employee, pg.Filter{Dates: func(date day.Date) bool { return date > today }})
		erasure := erasureOf(tx.Rules.Now, ahead)
		erasure.Through = max(erasure.Through, tx.Rules.Erasures[person].Through)
		return cmp.Or(err, tx.SaveErasure(ctx, person, erasure), tx.RecordChange(ctx, ledger.Event{Kind: ledger.ErasureOrdered}))
	})
}
