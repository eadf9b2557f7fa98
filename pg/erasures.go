package pg

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"crumbs/model/day"
	"crumbs/model/retention"
)

// SaveErasure stores a new erasure, or that one is due again.
func (t *Tx) SaveErasure(ctx context.Context, person retention.Person, erasure retention.Erasure) error {
	_, err := t.tx.Exec(ctx, `
		INSERT INTO crumbs.erasures (person, erased_at, number, last_day, due, leaver) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (person, erased_at) DO UPDATE SET due = $5`,
		[16]byte(person), erasure.At, erasure.Number, erasure.Through.UTC(), erasure.Due, erasure.Leaver)
	return err
}

// SetLeavers stores which of these erased people are leavers.
func (t *Tx) SetLeavers(ctx context.Context, leavers map[retention.Person]bool) error {
	var updates pgx.Batch
	for person, leaver := range leavers {
		updates.Queue(`UPDATE crumbs.erasures SET leaver = $2 WHERE person = $1`, [16]byte(person), leaver)
	}
	return t.tx.SendBatch(ctx, &updates).Close()
}

// HideErased has row-level security hide the days of these employees, up to each one's date.
func (t *Tx) HideErased(ctx context.Context, through map[string]day.Date) error {
	var employees, dates []string
	for employee, date := range through {
		employees, dates = append(employees, employee), append(dates, date.String())
	}
	_, err := t.tx.Exec(ctx, `
		INSERT INTO crumbs.erased_spellings AS stored (token, last_day)
		SELECT crumbs.spelling_token(employee), max(last_day) FROM unnest($1::text[], $2::text[]) AS given (employee, last_day) GROUP BY 1
		ON CONFLICT (token) DO UPDATE SET last_day = greatest(stored.last_day, excluded.last_day)`, employees, dates)
	return err
}

// SettleErasures notes that no erasure awaits a purge, and how many days of each
// person holds have kept. Only those days are hidden from then on.
func (t *Tx) SettleErasures(ctx context.Context, remains map[retention.Person]retention.Remains, through map[string]day.Date) error {
	var steps pgx.Batch
	steps.Queue(`UPDATE crumbs.erasures SET destroyed_lsn = pg_current_wal_insert_lsn() WHERE due`)
	steps.Queue(`UPDATE crumbs.erasures SET due = false, held_days = 0 WHERE due OR held_days IS DISTINCT FROM 0`)
	for person, kept := range remains {
		steps.Queue(`UPDATE crumbs.erasures SET held_days = $2 WHERE person = $1`, [16]byte(person), kept.Held)
	}
	steps.Queue(`DELETE FROM crumbs.erased_spellings`)
	return cmp.Or(t.tx.SendBatch(ctx, &steps).Close(), t.HideErased(ctx, through), newGeneration(ctx, t.tx))
}

func readErasures(ctx context.Context, q querier) (map[retention.Person]retention.Erasure, error) {
	var (
		erasures = map[retention.Person]retention.Erasure{}
		person   [16]byte
		read     retention.Erasure
		held     pgtype.Int8
	)
	err := forEach(ctx, q, `SELECT person, number, erased_at, last_day - date '1970-01-01', due, held_days, leaver FROM crumbs.erasures ORDER BY number`, nil,
		[]any{&person, &read.Number, &read.At, (*int32)(&read.Through), &read.Due, &held, &read.Leaver}, func() error {
			erasure := read
			if held.Valid {
				erasure.HeldDays = new(held.Int64)
			}
			if before, again := erasures[person]; again {
				erasure.Earlier = before.All()
			}
			erasures[person] = erasure
			return nil
		})
	return erasures, err
}
