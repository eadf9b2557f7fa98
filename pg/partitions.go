package pg

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"

	"crumbs/model/day"
)

const (
	partitionPrefix = "tracking_"
	partitionLayout = "20060102"
	// A statement that touched thousands of partitions would use up the server's lock slots.
	partitionsAtOnce = 64
)

func partitionName(date day.Date) pgx.Identifier {
	return pgx.Identifier{"crumbs", partitionPrefix + date.UTC().Format(partitionLayout)}
}

func partition(date day.Date) string { return partitionName(date).Sanitize() }

// partitionDate reads the date in a partition's name.
func partitionDate(name string) (day.Date, bool) {
	date, err := time.Parse(partitionPrefix+partitionLayout, name)
	return day.DateOf(date, time.UTC), err == nil
}

// Dates lists the dates that have a partition, in order.
func (db *DB) Dates(ctx context.Context) (dates []day.Date, err error) {
	err = db.with(ctx, func(conn *pgx.Conn) error {
		dates, err = partitionDates(ctx, conn)
		return err
	})
	return dates, err
}

func partitionDates(ctx context.Context, q querier) (dates []day.Date, err error) {
	var name string
	err = forEach(ctx, q, `
		SELECT relname FROM pg_inherits JOIN pg_class ON pg_class.oid = inhrelid
		WHERE inhparent = 'crumbs.tracking'::regclass`, nil, []any{&name}, func() error {
		if date, ok := partitionDate(name); ok {
			dates = append(dates, date)
		}
		return nil
	})
	slices.Sort(dates)
	return dates, err
}

func partitionExists(ctx context.Context, q querier, date day.Date) (exists bool, err error) {
	err = q.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_class WHERE relnamespace = 'crumbs'::regnamespace AND relname = $1)`,
		partitionName(date)[1]).Scan(&exists)
	return exists, err
}

// idRange bounds the ids of the dates from first to last.
func idRange(first, last day.Date) (from, below string) {
	return day.IDPrefix + first.String() + ":", day.IDPrefix + last.String() + ";"
}

// Filter chooses the rows that a scan visits. Its zero value takes all.
type Filter struct {
	Dates func(day.Date) bool
	// ExpiredBy, if set, takes only rows that have expired by then, at a cost
	// that follows their number.
	ExpiredBy time.Time
	// Latest, if set beside ExpiredBy, also takes the rows that expire after what it gives for their date.
	Latest func(day.Date) time.Time
	// OnBusy, if set, is told of a partition that another session has locked, and
	// the scan goes on without it.
	OnBusy func(day.Date)
}

// inRanges covers the filter's dates with runs of neighbouring partitions.
func (f Filter) inRanges(ctx context.Context, q querier, read func(tx pgx.Tx, dates []day.Date) error) error {
	dates, err := partitionDates(ctx, q)
	for longest := partitionsAtOnce; err == nil && len(dates) > 0; {
		n := 0
		for n < min(len(dates), longest) && f.takes(dates[n]) {
			n++
		}
		if n == 0 {
			dates = dates[1:]
			continue
		}
		err = briefly(ctx, q, f.lockWait(), func(tx pgx.Tx) error { return read(tx, dates[:n]) })
		if f.OnBusy != nil && hasCode(err, pgerrcode.LockNotAvailable) {
			// The error does not say which date is locked, so from here on each is tried alone.
			err, longest = nil, 1
			if n > 1 {
				continue
			}
			f.OnBusy(dates[0])
		}
		dates = dates[n:]
	}
	return err
}

func (f Filter) takes(date day.Date) bool { return f.Dates == nil || f.Dates(date) }

func (f Filter) lockWait() time.Duration {
	if f.OnBusy != nil {
		return briefLockWait
	}
	return longLockWait
}
