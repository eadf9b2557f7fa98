package pg

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"crumbs/model/day"
	"crumbs/model/retention"
)

// AddHold stores a hold, and fills in its Number.
func (t *Tx) AddHold(ctx context.Context, hold *retention.NamedHold) error {
	var person *[16]byte
	if !hold.Everyone {
		person = new([16]byte(t.Rules.Key.Person(hold.Employee)))
	}
	return t.tx.QueryRow(ctx, `
		INSERT INTO crumbs.holds (id, person, employee, case_ref, first_day, last_day, placed_at)
		SELECT coalesce(max(id), 0) + 1, $1, nullif($2, ''), $3, $4, $5, $6 FROM crumbs.holds RETURNING id`,
		person, hold.Employee, hold.Case, dateToSQL(hold.From), dateToSQL(hold.To), hold.PlacedAt).Scan(&hold.Number)
}

// Holds lists the holds in force.
func (db *DB) Holds(ctx context.Context) ([]retention.NamedHold, error) {
	return readNow(ctx, db, (*View).Holds)
}

// ReleaseHolds ends the holds with these numbers.
func (t *Tx) ReleaseHolds(ctx context.Context, numbers []int64) error {
	_, err := t.tx.Exec(ctx, `UPDATE crumbs.holds SET released_at = $1 WHERE id = ANY($2)`, t.Rules.Now, numbers)
	return err
}

// ForgetReleasedHolds destroys the employee ids and case references of released holds.
func (db *DB) ForgetReleasedHolds(ctx context.Context, wait time.Duration) error {
	return db.Exclusively(ctx, func(t *Tx) error {
		tx := t.tx
		tag, err := tx.Exec(ctx, `UPDATE crumbs.holds SET employee = NULL, case_ref = NULL WHERE released_at IS NOT NULL AND case_ref IS NOT NULL`)
		if err != nil || tag.RowsAffected() == 0 {
			return err
		}
		if err := lockTable(ctx, tx, `crumbs.holds`, wait); err != nil {
			return err
		}
		return rewrite(ctx, tx, `crumbs.holds`, `true`)
	})
}

// Holds lists the holds in force.
func (v *View) Holds(ctx context.Context) ([]retention.NamedHold, error) {
	rows, err := v.q.Query(ctx, `
		SELECT id, coalesce(employee, ''), person IS NULL, case_ref, first_day, last_day, placed_at
		FROM crumbs.holds WHERE released_at IS NULL ORDER BY id`)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (h retention.NamedHold, err error) {
		var from, to *time.Time
		err = row.Scan(&h.Number, &h.Employee, &h.Everyone, &h.Case, &from, &to, &h.PlacedAt)
		h.From, h.To, h.PlacedAt = dateFromSQL(from), dateFromSQL(to), h.PlacedAt.UTC()
		return h, err
	})
}

func readHolds(ctx context.Context, q querier) ([]retention.Hold, error) {
	rows, err := q.Query(ctx, `SELECT id, person, first_day, last_day, released_at FROM crumbs.holds ORDER BY id`)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (retention.Hold, error) {
		var (
			hold     = retention.Hold{From: retention.OpenFrom, To: retention.OpenTo}
			person   pgtype.UUID
			from, to *time.Time
			released pgtype.Timestamptz
		)
		err := row.Scan(&hold.Number, &person, &from, &to, &released)
		hold.Everyone, hold.Person, hold.ReleasedAt = !person.Valid, person.Bytes, released.Time
		if from != nil {
			hold.From = *dateFromSQL(from)
		}
		if to != nil {
			hold.To = *dateFromSQL(to)
		}
		return hold, err
	})
}

func dateToSQL(date *day.Date) *time.Time {
	if date == nil {
		return nil
	}
	return new(date.UTC())
}

func dateFromSQL(date *time.Time) *day.Date {
	if date == nil {
		return nil
	}
	return new(day.DateOf(*date, time.UTC))
}
