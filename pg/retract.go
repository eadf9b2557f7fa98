package pg

import (
	"cmp"
	"context"
	"slices"
	"time"

	"crumbs/model/day"
	"crumbs/model/retention"
)

// LockDate waits for the imports and readers of a date, and keeps new ones out
// until the transaction ends. It gives ErrBusy if they take longer than wait.
func (t *Tx) LockDate(ctx context.Context, date day.Date, wait time.Duration) (exists bool, err error) {
	if err := awaitLock(ctx, t.tx, wait, `DELETE FROM crumbs.unfinished_writes WHERE day = $1`, date.UTC()); err != nil {
		return false, err
	}
	if exists, err = partitionExists(ctx, t.tx, date); err != nil || !exists {
		return false, err
	}
	return true, lockTable(ctx, t.tx, partition(date), wait)
}

// UpdateDays replaces rows of one date. Their old bytes stay until the partition is rewritten.
func (t *Tx) UpdateDays(ctx context.Context, date day.Date, rows []SealedRow) error {
	return updateRows(ctx, t.tx, date, rows)
}

// AddMarks remembers what was retracted from a day. It also has imports read
// their inputs again, since the day is no longer as they left it.
func (t *Tx) AddMarks(ctx context.Context, dayToken retention.Token, marks retention.Marks, until time.Time) error {
	slices.Sort(marks) // their order would be that of the points
	_, err := t.tx.Exec(ctx, `
		INSERT INTO crumbs.retracted_days AS stored (token, marks, valid_until) VALUES ($1, coalesce($2::int[], '{}'), $3)
		ON CONFLICT (token) DO UPDATE
		SET marks = array(SELECT DISTINCT unnest(stored.marks || excluded.marks) ORDER BY 1), valid_until = excluded.valid_until`,
		[16]byte(dayToken), []int32(marks), until)
	return cmp.Or(err, newGeneration(ctx, t.tx))
}

// Retracted gives the marks of all retracted days.
func (db *DB) Retracted(ctx context.Context) (retention.Retracted, error) {
	var (
		all   = retention.Retracted{}
		token [16]byte
		marks []int32
	)
	err := db.forEach(ctx, `SELECT token, marks FROM crumbs.retracted_days`, nil, []any{&token, &marks}, func() error {
		all[token] = slices.Clone(marks)
		return nil
	})
	return all, err
}
