package pg

import (
	"context"

	"github.com/jackc/pgx/v5"

	"crumbs/model/day"
)

// DateTotals sums up one partition.
type DateTotals struct {
	Days, Live, Points, Capped int64
	Seal                       int64    // the XOR of its rows' seals
	SomeIDs                    []string // as many as were asked for
}

// EachTable sums up the partitions and stray tables that have rows. It reads no document.
func (v *View) EachTable(ctx context.Context, ids int, visit func(DateTotals)) error {
	strays, err := v.strayTables(ctx)
	if err != nil {
		return err
	}
	sum := func(tx pgx.Tx, clauses string, args ...any) error {
		var t DateTotals
		return forEach(ctx, tx, `
			SELECT count(*), count(*) FILTER (WHERE expires_at > $1), sum(point_count),
			       count(*) FILTER (WHERE point_count = $2), bit_xor(seal), (array_agg(id))[1:$3]
			FROM `+clauses+` GROUP BY tableoid`,
			append([]any{v.Rules.Now, day.MaxPoints, ids}, args...),
			[]any{&t.Days, &t.Live, &t.Points, &t.Capped, &t.Seal, &t.SomeIDs}, func() error {
				visit(t)
				return nil
			})
	}
	strayOIDs := []uint32{}
	for _, table := range strays {
		if err := briefly(ctx, v.q, longLockWait, func(tx pgx.Tx) error { return sum(tx, `ONLY `+table.Name) }); err != nil {
			return err
		}
		strayOIDs = append(strayOIDs, table.oid)
	}
	return Filter{}.inRanges(ctx, v.q, func(tx pgx.Tx, dates []day.Date) error {
		from, below := idRange(dates[0], dates[len(dates)-1])
		return sum(tx, `crumbs.tracking WHERE id >= $4 AND id < $5 AND tableoid <> ALL($6)`, from, below, strayOIDs)
	})
}

// EmployeeTotals sums up the stored days of one spelling of an id.
type EmployeeTotals struct{ Days, Points int64 }

// EmployeeTotals gives the totals of every stored spelling. It reads no document.
func (v *View) EmployeeTotals(ctx context.Context) (map[string]EmployeeTotals, error) {
	var (
		all      = map[string]EmployeeTotals{}
		employee string
		some     EmployeeTotals
	)
	return all, Filter{}.inRanges(ctx, v.q, func(tx pgx.Tx, dates []day.Date) error {
		from, below := idRange(dates[0], dates[len(dates)-1])
		return forEach(ctx, tx, `SELECT substr(id, 18), count(*), sum(point_count) FROM crumbs.tracking WHERE id >= $1 AND id < $2 GROUP BY 1`,
			[]any{from, below}, []any{&employee, &some.Days, &some.Points}, func() error {
				all[employee] = EmployeeTotals{all[employee].Days + some.Days, all[employee].Points + some.Points}
				return nil
			})
	})
}
