package pg

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"crumbs/model/day"
	"crumbs/model/ledger"
	"crumbs/model/retention"
)

// TrimRows replaces some days of a date and deletes others. The next purge rewrites
// the partition, which destroys the old versions.
func (t *Tx) TrimRows(ctx context.Context, date day.Date, replace []SealedRow, remove []day.ID) error {
	if len(replace)+len(remove) == 0 {
		return nil
	}
	if err := updateRows(ctx, t.tx, date, replace); err != nil {
		return err
	}
	var steps pgx.Batch
	if len(remove) > 0 {
		steps.Queue(`DELETE FROM `+partition(date)+` WHERE id = ANY($1)`, idStrings(remove))
	}
	steps.Queue(`INSERT INTO crumbs.unfinished_writes (day, first_expiry, trimmed_at) VALUES ($1, $2, $2)`, date.UTC(), t.Rules.Now)
	return t.tx.SendBatch(ctx, &steps).Close()
}

// TrimDue names a day that a hold kept from being trimmed.
type TrimDue struct {
	Date   day.Date
	Person retention.Person
}

// TrimsDue lists the days that holds kept from being trimmed, each with the time when it was noted.
func (db *DB) TrimsDue(ctx context.Context) (map[TrimDue]time.Time, error) {
	return readNow(ctx, db, (*View).TrimsDue)
}

// TrimsDue lists the days that holds kept from being trimmed, each with the time when it was noted.
func (v *View) TrimsDue(ctx context.Context) (map[TrimDue]time.Time, error) {
	var (
		due   = map[TrimDue]time.Time{}
		one   TrimDue
		noted time.Time
	)
	return due, forEach(ctx, v.q, `SELECT day - date '1970-01-01', person, noted_at FROM crumbs.trims_due`, nil,
		[]any{(*int32)(&one.Date), (*[16]byte)(&one.Person), &noted}, func() error {
			due[one] = noted
			return nil
		})
}

// TrimmedDates gives the dates whose partitions still have the bytes of removed points, and since when.
func (db *DB) TrimmedDates(ctx context.Context) (map[day.Date]time.Time, error) {
	var (
		dates = map[day.Date]time.Time{}
		date  day.Date
		since time.Time
	)
	return dates, db.forEach(ctx, `SELECT day - date '1970-01-01', min(trimmed_at) FROM crumbs.unfinished_writes WHERE trimmed_at IS NOT NULL GROUP BY 1`, nil,
		[]any{(*int32)(&date), &since}, func() error {
			dates[date] = since
			return nil
		})
}

// TrimsSince lists how many days the rules of collection changed after a time, and when, oldest first.
func (db *DB) TrimsSince(ctx context.Context, since time.Time) (all []retention.Removal, err error) {
	err = db.with(ctx, func(conn *pgx.Conn) error {
		const clauses = `WHERE at > $1 AND kind <> $2 AND body::text LIKE ANY(ARRAY['%"trimmed":%', '%"emptied":%']) ORDER BY seq`
		return forEachRecord(ctx, conn, clauses, []any{since, ledger.Write.String()}, func(record ledger.Record) error {
			entry, _ := record.Entry() // one that cannot be read is a fault of its own
			all = append(all, retention.Removal{Due: entry.At, Days: entry.Rows.Trimmed + entry.Rows.Emptied})
			return nil
		})
	})
	return all, err
}

// ChangeTrimsDue takes some days off the list, and then puts some on it.
func (t *Tx) ChangeTrimsDue(ctx context.Context, remove, add []TrimDue) error {
	const given = `SELECT date '1970-01-01' + n, person FROM unnest($1::int[], $2::uuid[]) AS given (n, person)`
	var steps pgx.Batch
	queue := func(sql string, days []TrimDue) {
		dates, people := make([]int32, len(days)), make([][16]byte, len(days))
		for i, due := range days {
			dates[i], people[i] = int32(due.Date), due.Person
		}
		steps.Queue(sql, dates, people)
	}
	queue(`DELETE FROM crumbs.trims_due WHERE (day, person) IN (`+given+`)`, remove)
	queue(`INSERT INTO crumbs.trims_due `+given+` ON CONFLICT DO NOTHING`, add)
	return t.tx.SendBatch(ctx, &steps).Close()
}

// AddTightening stores one, and drops those made before forgetBefore, whose files have all expired.
func (t *Tx) AddTightening(ctx context.Context, tightening retention.Tightening, forgetBefore time.Time) error {
	var people []byte
	for _, person := range tightening.People {
		people = append(people, person[:]...)
	}
	var steps pgx.Batch
	steps.Queue(`DELETE FROM crumbs.tightenings WHERE made_at < $1`, forgetBefore)
	steps.Queue(`INSERT INTO crumbs.tightenings VALUES ($1, $2, $3)`, tightening.At, tightening.Days, people)
	return t.tx.SendBatch(ctx, &steps).Close()
}

func readTightenings(ctx context.Context, q querier) (all []retention.Tightening, err error) {
	var (
		read   retention.Tightening
		people []byte
	)
	err = forEach(ctx, q, `SELECT made_at, retention_days, people FROM crumbs.tightenings ORDER BY made_at`, nil, []any{&read.At, &read.Days, &people}, func() error {
		const size = len(retention.Person{})
		tightening := retention.Tightening{At: read.At.UTC(), Days: read.Days}
		for person := range slices.Chunk(people[:len(people)/size*size], size) {
			tightening.People = append(tightening.People, retention.Person(person))
		}
		all = append(all, tightening)
		return nil
	})
	return all, err
}
