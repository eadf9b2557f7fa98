package pg

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"crumbs/model/day"
	"crumbs/model/ledger"
	"crumbs/model/retention"
)

// ErrNoSuchHold says that no hold in force has the case reference.
var ErrNoSuchHold = errors.New("no hold in force has that case reference; `crumbs hold list` shows them")

// Hold is a hold in force, with the names that the ledger never gets.
type Hold struct {
	Number   int64     `json:"number"`
	Employee string    `json:"employee,omitempty"` // empty for everyone
	Everyone bool      `json:"everyone"`
	Case     string    `json:"case"`
	From     *day.Date `json:"from"`
	To       *day.Date `json:"to"`
	PlacedAt time.Time `json:"placedAt"`
}

func (h *Hold) event(kind ledger.Kind) ledger.Event {
	return ledger.Event{Kind: kind, Hold: &ledger.Hold{Number: h.Number, Everyone: h.Everyone}}
}

// PlaceHold fills in the hold's Number and PlacedAt. From its return on, no
// purge destroys a day that it covers.
func (db *DB) PlaceHold(ctx context.Context, hold *Hold) error {
	return db.exclusively(ctx, func(tx pgx.Tx, rules *retention.Rules) error {
		// A hold must not hide that a purge was already late.
		before, err := backlog(ctx, tx, rules)
		if err != nil {
			return err
		}
		var person *[16]byte
		if !hold.Everyone {
			person = new([16]byte(rules.Key.Person(hold.Employee)))
		}
		hold.PlacedAt = rules.Now
		err = tx.QueryRow(ctx, `
			INSERT INTO crumbs.holds (id, person, employee, case_ref, first_day, last_day, placed_at)
			SELECT coalesce(max(id), 0) + 1, $1, nullif($2, ''), $3, $4, $5, $6 FROM crumbs.holds RETURNING id`,
			person, hold.Employee, hold.Case, dateToSQL(hold.From), dateToSQL(hold.To), hold.PlacedAt).Scan(&hold.Number)
		if err != nil {
			return err
		}
		event := hold.event(ledger.HoldPlaced)
		event.Overdue = ledger.OverdueOf(before)
		return recordChange(ctx, tx, rules, event)
	})
}

// Holds lists the holds in force.
func (db *DB) Holds(ctx context.Context) (holds []Hold, err error) {
	err = db.with(ctx, func(conn *pgx.Conn) error {
		holds, err = holdsInForce(ctx, conn, `true`)
		return err
	})
	return holds, err
}

// ReleaseHolds releases every hold of a case, unless dryRun is set. It gives
// them, and the rules without them.
func (db *DB) ReleaseHolds(ctx context.Context, caseRef string, dryRun bool) (holds []Hold, after *retention.Rules, err error) {
	err = db.exclusively(ctx, func(tx pgx.Tx, rules *retention.Rules) error {
		if holds, err = holdsInForce(ctx, tx, `case_ref = $1`, caseRef); err != nil {
			return err
		} else if len(holds) == 0 {
			return ErrNoSuchHold
		}
		var (
			numbers []int64
			events  []ledger.Event
		)
		for _, hold := range holds {
			numbers, events = append(numbers, hold.Number), append(events, hold.event(ledger.HoldReleased))
		}
		if after = rules.Releasing(numbers); dryRun {
			return nil
		}
		if _, err := tx.Exec(ctx, `UPDATE crumbs.holds SET released_at = $1 WHERE id = ANY($2)`, rules.Now, numbers); err != nil {
			return err
		}
		if err := markErasuresDue(ctx, tx, after); err != nil {
			return err
		}
		return recordChange(ctx, tx, rules, events...)
	})
	return holds, after, err
}

// ForgetReleasedHolds destroys the employee ids and case references of released holds.
func (db *DB) ForgetReleasedHolds(ctx context.Context, wait time.Duration) error {
	return db.exclusively(ctx, func(tx pgx.Tx, _ *retention.Rules) error {
		tag, err := tx.Exec(ctx, `UPDATE crumbs.holds SET employee = NULL, case_ref = NULL WHERE released_at IS NOT NULL AND case_ref IS NOT NULL`)
		if err != nil || tag.RowsAffected() == 0 {
			return err
		}
		if err := lockTable(ctx, tx, `crumbs.holds`, wait); err != nil {
			return err
		}
		var all []pgtype.TID
		if err := tx.QueryRow(ctx, `SELECT array_agg(ctid) FROM crumbs.holds`).Scan(&all); err != nil {
			return err
		}
		return rewrite(ctx, tx, `crumbs.holds`, all)
	})
}

func holdsInForce(ctx context.Context, q querier, condition string, args ...any) ([]Hold, error) {
	rows, err := q.Query(ctx, `
		SELECT id, coalesce(employee, ''), person IS NULL, case_ref, first_day, last_day, placed_at
		FROM crumbs.holds WHERE released_at IS NULL AND `+condition+` ORDER BY id`, args...)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (h Hold, err error) {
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
