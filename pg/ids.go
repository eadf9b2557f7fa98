package pg

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"crumbs/model/day"
)

// employeeOffset is where the employee starts in an id.
const employeeOffset = len(day.IDPrefix + time.DateOnly + ":")

// eachID visits the ids in a run of dates, newest date first. They are valid until
// visit returns. If liveAt is not zero, it leaves out the days that have expired by then.
//
// The server joins each date's ids into one text, which takes it half the time of
// grouping them or of sending rows. No id has two colons in a row.
func eachID(ctx context.Context, tx pgx.Tx, dates []day.Date, liveAt time.Time, visit func(id, employee []byte)) error {
	readDate := func(rows pgx.Rows) error {
		var joined pgtype.DriverBytes
		_, err := pgx.ForEachRow(rows, []any{&joined}, func() error {
			for id := range bytes.SplitSeq(joined, []byte("::")) {
				if len(id) > employeeOffset {
					visit(id, id[employeeOffset:])
				}
			}
			return nil
		})
		return err
	}
	var steps pgx.Batch
	// With no statistics the planner expects few rows, and would go through an index.
	steps.Queue(`SELECT set_config('enable_bitmapscan', 'off', true), set_config('enable_indexscan', 'off', true)`)
	_, below := idRange(dates[0], dates[len(dates)-1])
	for _, date := range slices.Backward(dates) {
		// The ranges leave no gap, since a stray partition may lie between two dates.
		from, _ := idRange(date, date)
		steps.Queue(`SELECT string_agg(id, '::') FROM crumbs.tracking WHERE id >= $1 AND id < $2 AND ($3::timestamptz IS NULL OR expires_at > $3)`,
			from, below, pgtype.Timestamptz{Time: liveAt, Valid: !liveAt.IsZero()}).Query(readDate)
		below = from
	}
	steps.Queue(`SET LOCAL enable_indexscan = on`)
	return tx.SendBatch(ctx, &steps).Close()
}

// LastDates gives, for each spelling of an employee id, its last date from since on
// that has not expired by now.
func (db *DB) LastDates(ctx context.Context, since day.Date, now time.Time) (map[string]day.Date, error) {
	lastIDs := map[string]string{}
	filter := Filter{Dates: func(date day.Date) bool { return date >= since }}
	err := db.with(ctx, func(conn *pgx.Conn) error {
		return filter.inRanges(ctx, conn, func(tx pgx.Tx, dates []day.Date) error {
			return eachID(ctx, tx, dates, now, func(id, employee []byte) {
				if string(id) > lastIDs[string(employee)] {
					lastIDs[string(employee)] = string(id)
				}
			})
		})
	})
	last := make(map[string]day.Date, len(lastIDs))
	for _, text := range lastIDs {
		if id, ok := day.ParseID(text); ok {
			last[id.Employee] = id.Date
		}
	}
	return last, err
}

// EachRowOf lists the rows of the employee ids that wanted chooses, by date. It asks
// once about each spelling, and goes by the filter's Dates and OnBusy alone.
func (v *View) EachRowOf(ctx context.Context, filter Filter, wanted func(employee string) bool, visit func(RowMeta)) error {
	chosen := map[string]bool{}
	return filter.inRanges(ctx, v.q, func(tx pgx.Tx, dates []day.Date) error {
		var ids []string
		err := eachID(ctx, tx, dates, time.Time{}, func(id, employee []byte) {
			take, asked := chosen[string(employee)]
			if !asked {
				take = wanted(string(employee))
				chosen[string(employee)] = take
			}
			if take {
				ids = append(ids, string(id))
			}
		})
		if err != nil || len(ids) == 0 {
			return err
		}
		slices.Sort(ids)
		// OFFSET 0 has the server look each id up in its own partition, and not in all.
		return forEachMeta(ctx, tx, `unnest($3::text[]) AS given (wanted), LATERAL (
			SELECT tableoid, ctid, * FROM crumbs.tracking WHERE id >= $1 AND id <= $2 AND id = wanted OFFSET 0) found`,
			[]any{ids[0], ids[len(ids)-1], ids}, visit)
	})
}

// EachRowOf is View.EachRowOf outside a transaction.
func (db *DB) EachRowOf(ctx context.Context, filter Filter, wanted func(employee string) bool, visit func(RowMeta)) error {
	return db.withView(ctx, func(v *View) error { return v.EachRowOf(ctx, filter, wanted, visit) })
}
