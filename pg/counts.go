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

// EachDate sums up the partitions that have rows. It reads no document.
func (v *View) EachDate(ctx context.Context, ids int, visit func(DateTotals)) error {
	var t DateTotals
	return Filter{}.inRanges(ctx, v.q, func(tx pgx.Tx, from, below string) error {
		return forEach(ctx, tx, `
			SELECT count(*), count(*) FILTER (WHERE expires_at > $3), sum(point_count),
			       count(*) FILTER (WHERE point_count = $4), bit_xor(seal), (array_agg(id))[1:$5]
			FROM crumbs.tracking WHERE id >= $1 AND id < $2 GROUP BY tableoid`,
			[]any{from, below, v.Rules.Now, day.MaxPoints, ids},
			[]any{&t.Days, &t.Live, &t.Points, &t.Capped, &t.Seal, &t.SomeIDs}, func() error {
				visit(t)
				return nil
			})
	})
}

// StrayRows counts the rows in partitions that crumbs did not make.
func (v *View) StrayRows(ctx context.Context) (total int64, err error) {
	names, err := strayPartitions(ctx, v.q)
	for i := 0; err == nil && i < len(names); i++ {
		err = v.q.QueryRow(ctx, `SELECT count(*) + $1 FROM `+names[i], total).Scan(&total)
	}
	return total, err
}
