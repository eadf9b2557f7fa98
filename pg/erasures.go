package pg

import (
	"context"
	"time"

	"crumbs/model/day"
	"crumbs/model/retention"
)

// SaveErasure stores an erasure, in place of the person's earlier one.
func (t *Tx) SaveErasure(ctx context.Context, person retention.Person, erasure retention.Erasure) error {
	_, err := t.tx.Exec(ctx, `
		INSERT INTO crumbs.erasures (person, erased_at, last_day, due) VALUES ($1, $2, $3, $4)
		ON CONFLICT (person) DO UPDATE SET erased_at = $2, last_day = $3, due = $4`,
		[16]byte(person), erasure.At, erasure.Through.UTC(), erasure.Due)
	return err
}

// SettleErasures notes that no erasure awaits a purge.
func (t *Tx) SettleErasures(ctx context.Context) error {
	if _, err := t.tx.Exec(ctx, `UPDATE crumbs.erasures SET due = false WHERE due`); err != nil {
		return err
	}
	return newGeneration(ctx, t.tx)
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
