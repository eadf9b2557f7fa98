package pg

import (
	"context"

	"github.com/jackc/pgx/v5"

	"crumbs/model/day"
)

// EmployeeTotals sums up the stored days of one spelling of an id.
type EmployeeTotals struct{ Days, Points int64 }

// EmployeeTotals reads no document.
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
