package pg

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"

	"crumbs/model/day"
)

// Spelling is an employee id as it is stored.
type Spelling struct {
	Employee string
	// Dates are some of those with a day under it, as YYYY-MM-DD.
	Dates []string
	// HiddenThrough is the last date that row-level security hides as erased, or empty.
	HiddenThrough string
}

// EachSpelling visits every stored id, once or more. It visits none where no
// erasure exists and nothing is hidden.
func (v *View) EachSpelling(ctx context.Context, visit func(*Spelling)) error {
	var hidesAny bool
	err := v.q.QueryRow(ctx, `SELECT EXISTS (SELECT FROM crumbs.erased_spellings)`).Scan(&hidesAny)
	if err != nil || !hidesAny && len(v.Rules.Erasures) == 0 {
		return err
	}
	return Filter{}.inRanges(ctx, v.q, func(tx pgx.Tx, dates []day.Date) error {
		var spelling Spelling
		from, below := idRange(dates[0], dates[len(dates)-1])
		return forEach(ctx, tx, `
			SELECT employee, dates, coalesce(last_day, '')
			FROM (SELECT substr(id, 18), array_agg(substr(id, 7, 10)) FROM crumbs.tracking WHERE id >= $1 AND id < $2 GROUP BY 1) stored (employee, dates)
			LEFT JOIN crumbs.erased_spellings ON token = crumbs.spelling_token(employee)`,
			[]any{from, below}, []any{&spelling.Employee, &spelling.Dates, &spelling.HiddenThrough}, func() error {
				visit(&spelling)
				return nil
			})
	})
}

// ReopenErasures has the next purge go through the erasures of these employees
// again. Until then it hides the days of those who are erased, and of no others.
func (t *Tx) ReopenErasures(ctx context.Context, employees []string) error {
	var (
		steps   pgx.Batch
		through = map[string]day.Date{}
	)
	for _, employee := range employees {
		person := t.Rules.Key.Person(employee)
		if erasure, erased := t.Rules.Erasures[person]; erased {
			through[employee] = erasure.Through
		}
		steps.Queue(`UPDATE crumbs.erasures SET due = true WHERE person = $1`, [16]byte(person))
		steps.Queue(`DELETE FROM crumbs.erased_spellings WHERE token = crumbs.spelling_token($1)`, employee)
	}
	return cmp.Or(t.tx.SendBatch(ctx, &steps).Close(), t.HideErased(ctx, through), newGeneration(ctx, t.tx))
}
