package pg

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"crumbs/model/day"
	"crumbs/model/ledger"
	"crumbs/model/retention"
)

// DaysOf lists an employee's stored days, in any letter case.
func (db *DB) DaysOf(ctx context.Context, employee string) (days []RowMeta, err error) {
	err = db.with(ctx, func(conn *pgx.Conn) error {
		days, err = daysOf(ctx, conn, employee, nil)
		return err
	})
	return days, err
}

func daysOf(ctx context.Context, q querier, employee string, wanted func(day.Date) bool) (days []RowMeta, err error) {
	folded := day.Fold(employee)
	err = dateSet{wanted: wanted}.forEachRow(ctx, q, func(row RowMeta) {
		if day.Fold(row.ID.Employee) == folded {
			days = append(days, row)
		}
	})
	return days, err
}

// ErasureOf gives the erasure, at now, of someone who has these days stored.
func ErasureOf(now time.Time, days []RowMeta) retention.Erasure {
	erasure := retention.Erasure{At: now, Through: day.DateOf(now, time.UTC)}
	for _, row := range days {
		erasure.Through = max(erasure.Through, row.ID.Date)
	}
	return erasure
}

// OrderErasure dooms an employee's days and bars them from imports. A purge
// destroys them, so an erasure that is interrupted is finished by the next one.
func (db *DB) OrderErasure(ctx context.Context, employee string) error {
	return db.exclusively(ctx, func(tx pgx.Tx, rules *retention.Rules) error {
		today := day.DateOf(rules.Now, time.UTC)
		ahead, err := daysOf(ctx, tx, employee, func(date day.Date) bool { return date > today })
		if err != nil {
			return err
		}
		erasure := ErasureOf(rules.Now, ahead)
		_, err = tx.Exec(ctx, `
			INSERT INTO crumbs.erasures AS earlier (person, erased_at, last_day, due) VALUES ($1, $2, $3, true)
			ON CONFLICT (person) DO UPDATE SET erased_at = $2, last_day = greatest(earlier.last_day, $3), due = true`,
			[16]byte(rules.Key.Person(employee)), erasure.At, erasure.Through.UTC())
		if err != nil {
			return err
		}
		return recordChange(ctx, tx, rules, ledger.Event{Kind: ledger.ErasureOrdered})
	})
}

// SettleErasures notes that a purge which was planned under these rules has
// finished. If they have changed since, the erasures stay due.
func (db *DB) SettleErasures(ctx context.Context, planned *retention.Rules) error {
	return db.exclusively(ctx, func(tx pgx.Tx, rules *retention.Rules) error {
		if rules.Generation != planned.Generation {
			return nil
		}
		if _, err := tx.Exec(ctx, `UPDATE crumbs.erasures SET due = false WHERE due`); err != nil {
			return err
		}
		return newGeneration(ctx, tx)
	})
}

func markErasuresDue(ctx context.Context, tx pgx.Tx, rules *retention.Rules) error {
	var people [][16]byte
	for person, erasure := range rules.Erasures {
		if erasure.Due {
			people = append(people, person)
		}
	}
	_, err := tx.Exec(ctx, `UPDATE crumbs.erasures SET due = true WHERE person = ANY($1)`, people)
	return err
}

func readErasures(ctx context.Context, q querier) (map[retention.Person]retention.Erasure, error) {
	var (
		erasures = map[retention.Person]retention.Erasure{}
		person   [16]byte
		erasure  retention.Erasure
		through  time.Time
	)
	err := forEach(ctx, q, `SELECT person, erased_at, last_day, due FROM crumbs.erasures`, nil,
		[]any{&person, &erasure.At, &through, &erasure.Due}, func() error {
			erasure.Through = day.DateOf(through, time.UTC)
			erasures[person] = erasure
			return nil
		})
	return erasures, err
}
