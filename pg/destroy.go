package pg

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"crumbs/model/day"
)

// Rewrite gives a date's partition new files, with only the rows that keep
// chooses. It gives ErrBusy if the partition is not free within wait.
func (t *Tx) Rewrite(ctx context.Context, date day.Date, wait time.Duration, keep func(RowMeta) bool) error {
	if exists, err := t.LockDate(ctx, date, wait); err != nil || !exists {
		return err
	}
	return t.RewriteTable(ctx, PartitionOf(date), wait, keep)
}

// RewriteTable is Rewrite for any table that holds days.
func (t *Tx) RewriteTable(ctx context.Context, table DayTable, wait time.Duration, keep func(RowMeta) bool) error {
	if err := lockTable(ctx, t.tx, table.Name, wait); err != nil {
		return err
	}
	var survivors []pgtype.TID
	err := forEachMeta(ctx, t.tx, table.Name, nil, func(row RowMeta) {
		if keep(row) {
			survivors = append(survivors, row.ctid)
		}
	})
	if err != nil {
		return err
	}
	if len(survivors) == 0 {
		return truncate(ctx, t.tx, table.Name)
	}
	return rewrite(ctx, t.tx, table.Name, `ctid = ANY($1)`, survivors)
}

// UnfinishedDates are those on which an import that was rolled back may have
// left a day on disk that has expired by then.
func (db *DB) UnfinishedDates(ctx context.Context, expiredBy time.Time) (dates []day.Date, err error) {
	err = db.queryRow(ctx, `SELECT array(SELECT DISTINCT day - date '1970-01-01' FROM crumbs.unfinished_writes WHERE first_expiry <= $1)`, expiredBy).Scan(&dates)
	return dates, err
}

func lockTable(ctx context.Context, tx pgx.Tx, table string, wait time.Duration) error {
	return awaitLock(ctx, tx, wait, `LOCK TABLE `+table+` IN ACCESS EXCLUSIVE MODE`)
}

// Tidy drops the partitions that Rewrite has emptied, and forgets inputs and marks
// whose days have expired. A waiting DROP stalls the readers of every date, so it
// gives way at once; an empty partition holds nothing and can wait.
func (db *DB) Tidy(ctx context.Context) error { return db.TidyDates(ctx, Filter{}) }

// TidyDates is Tidy that looks only at the partitions of the filter's Dates.
func (db *DB) TidyDates(ctx context.Context, filter Filter) error {
	var empty []day.Date
	err := db.inTx(ctx, func(tx pgx.Tx) (err error) {
		if err := limitLockWait(ctx, tx, briefLockWait); err != nil {
			return err
		}
		// With two bounds the planner expects few rows, and takes the index.
		if _, err := tx.Exec(ctx, `DELETE FROM crumbs.known_inputs WHERE valid_until BETWEEN '-infinity' AND now()`); err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, `DELETE FROM crumbs.retracted_days WHERE valid_until <= now()`); err != nil {
			return err
		}
		empty, err = emptyPartitions(ctx, tx, filter)
		return err
	})
	for i := 0; err == nil && i < len(empty); i++ {
		err = db.withLocks(ctx, briefLockWait, func(t *Tx) error { return dropIfEmpty(ctx, t.tx, empty[i]) }, rulesLock, importLock)
	}
	if errors.Is(err, ErrBusy) {
		return nil
	}
	return err
}

func emptyPartitions(ctx context.Context, tx pgx.Tx, filter Filter) (empty []day.Date, err error) {
	dates, err := partitionDates(ctx, tx)
	if err != nil {
		return nil, err
	}
	dates = slices.DeleteFunc(dates, func(date day.Date) bool { return !filter.takes(date) })
	names := make([]string, len(dates))
	for i, date := range dates {
		names[i] = partition(date)
	}
	var place int
	err = forEach(ctx, tx, `SELECT place FROM unnest($1::text[]) WITH ORDINALITY AS given (name, place) WHERE pg_relation_size(to_regclass(name)) = 0`,
		[]any{names}, []any{&place}, func() error {
			empty = append(empty, dates[place-1])
			return nil
		})
	return empty, err
}

func dropIfEmpty(ctx context.Context, tx pgx.Tx, date day.Date) error {
	if err := limitLockWait(ctx, tx, briefLockWait); err != nil {
		return err
	}
	var empty bool
	err := tx.QueryRow(ctx, `SELECT coalesce(pg_relation_size(to_regclass($1)) = 0, false)`, partition(date)).Scan(&empty)
	if err != nil || !empty {
		return err
	}
	if _, err := tx.Exec(ctx, `DELETE FROM crumbs.unfinished_writes WHERE day = $1`, date.UTC()); err != nil {
		return err
	}
	_, err = tx.Exec(ctx, `DROP TABLE `+partition(date))
	return err
}
