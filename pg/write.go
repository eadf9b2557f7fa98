package pg

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"crumbs/model/day"
	"crumbs/model/ledger"
	"crumbs/model/retention"
)

// Batch names days of one date that an import is about to write.
type Batch struct {
	IDs         []day.ID
	FirstExpiry time.Time
}

// Existing is what a Batch finds. During a write, none of it can change.
type Existing struct {
	Rules   *retention.Rules
	Roster  *Roster
	Present map[day.ID]RowMeta
	// Load gives whole rows, which costs about as much as writing them.
	Load func(ids []day.ID) ([]StoredRow, error)
}

// SealedRow is a row with its seal.
type SealedRow struct {
	day.Row
	Seal int64
}

// Changes are what to write for a Batch.
type Changes struct {
	Insert, Update []SealedRow
	Known          []Known
}

// Decide turns what is stored into what to write.
type Decide func(Existing) (Changes, error)

var errSwept = errors.New("the partition was rewritten or dropped")

// Write makes the changes that decide asks for, in one transaction with their
// ledger entry.
func (db *DB) Write(ctx context.Context, batch Batch, decide Decide) error {
	return db.with(ctx, func(conn *pgx.Conn) error {
		for {
			write, err := announceWrite(ctx, conn, batch)
			if err != nil {
				return err
			}
			err = pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error { return db.write(ctx, tx, write, batch, decide) })
			if !errors.Is(err, errSwept) {
				return err
			}
		}
	})
}

// Preview calls decide as Write would, and writes nothing.
func (db *DB) Preview(ctx context.Context, batch Batch, decide Decide) error {
	return db.with(ctx, func(conn *pgx.Conn) error {
		existing, err := db.existing(ctx, conn, batch)
		if err == nil {
			_, err = decide(existing)
		}
		return err
	})
}

// EnsurePartition creates a date's partition ahead of a Write, which would otherwise do so.
func (db *DB) EnsurePartition(ctx context.Context, date day.Date) error {
	return db.with(ctx, func(conn *pgx.Conn) error { return conn.SendBatch(ctx, ensurePartition(date)).Close() })
}

func ensurePartition(date day.Date) *pgx.Batch {
	steps := lazyImportSteps()
	steps.Queue(`SELECT crumbs.ensure_partition($1)`, date.UTC())
	return steps
}

// lazyImportSteps starts a transaction of an import whose commit does not wait for the
// disk. The WAL still gets there in order, so no later commit survives a crash without it.
func lazyImportSteps() *pgx.Batch {
	var steps pgx.Batch
	steps.Queue(`SELECT set_config('synchronous_commit', 'off', true), pg_advisory_xact_lock_shared($1)`, importLock)
	return &steps
}

// announceWrite commits the partition, and a row that stays if the write fails. That
// row tells a purge that the partition may hold bytes which no query can see.
func announceWrite(ctx context.Context, conn *pgx.Conn, batch Batch) (write int64, err error) {
	date := batch.IDs[0].Date
	steps := ensurePartition(date)
	steps.Queue(`INSERT INTO crumbs.unfinished_writes (day, first_expiry) VALUES ($1, $2) RETURNING id`, date.UTC(), batch.FirstExpiry).
		QueryRow(func(row pgx.Row) error { return row.Scan(&write) })
	err = conn.SendBatch(ctx, steps).Close()
	return write, err
}

func (db *DB) write(ctx context.Context, tx pgx.Tx, write int64, batch Batch, decide Decide) error {
	date := batch.IDs[0].Date
	steps := lockDays(batch.IDs)
	steps.Queue(`DELETE FROM crumbs.unfinished_writes WHERE id = $1`, write).Exec(func(tag pgconn.CommandTag) error {
		if tag.RowsAffected() == 0 {
			return errSwept
		}
		return nil
	})
	if err := tx.SendBatch(ctx, steps).Close(); err != nil {
		return err
	}
	existing, err := db.existing(ctx, tx, batch)
	if err != nil {
		return err
	}
	changes, err := decide(existing)
	if err != nil {
		return err
	}
	if err := insertRows(ctx, tx, date, changes.Insert); err != nil {
		return err
	}
	if err := updateRows(ctx, tx, date, changes.Update); err != nil {
		return err
	}
	if len(changes.Known) > 0 {
		if _, err := tx.Exec(ctx, insertKnown, knownColumns(changes.Known)...); err != nil {
			return err
		}
	}
	rows := ledger.Rows{Stored: int64(len(changes.Insert)), Merged: int64(len(changes.Update))}
	if rows == (ledger.Rows{}) {
		return nil
	}
	for _, row := range slices.Concat(changes.Insert, changes.Update) {
		rows.Seal ^= row.Seal ^ existing.Present[row.ID].Seal
	}
	_, err = appendEvent(ctx, tx, ledger.Event{Kind: ledger.Write, Rows: rows})
	return err
}

// lockDays takes advisory locks, because row locks cannot cover ids that two
// imports are both about to insert.
func lockDays(ids []day.ID) *pgx.Batch {
	stripes := make([]int32, len(ids))
	for i, id := range ids {
		stripes[i] = int32(id.Date)*LockStripes + int32(LockStripe(id.Employee))
	}
	slices.Sort(stripes)
	var steps pgx.Batch
	steps.Queue(`SELECT pg_advisory_xact_lock_shared($1)`, importLock)
	steps.Queue(`SELECT pg_advisory_xact_lock($1, stripe) FROM unnest($2::int[]) stripe`, lockSpace, slices.Compact(stripes))
	return &steps
}

func (db *DB) existing(ctx context.Context, q querier, batch Batch) (Existing, error) {
	rules, err := db.rules(ctx, q)
	if err != nil {
		return Existing{}, err
	}
	existing := Existing{Rules: rules, Roster: (&View{Rules: rules, q: q}).Roster(), Present: map[day.ID]RowMeta{}, Load: func(ids []day.ID) ([]StoredRow, error) {
		return fetchWhere(ctx, q, `id = ANY($1)`, idStrings(ids))
	}}
	err = forEachMeta(ctx, q, `crumbs.tracking WHERE id = ANY($1)`, []any{idStrings(batch.IDs)},
		func(row RowMeta) { existing.Present[row.ID] = row })
	return existing, err
}

var rowColumns = []string{"id", "doc", "expires_at", "point_count", "seal", "merge_state", "expiry_basis"}

func (s *SealedRow) values(doc []byte) []any {
	return []any{s.ID.String(), doc, time.Unix(s.ExpiresAt, 0), int16(len(s.Points)), s.Seal, s.Remainder, string(s.Basis)}
}

func insertRows(ctx context.Context, tx pgx.Tx, date day.Date, rows []SealedRow) error {
	if len(rows) == 0 {
		return nil
	}
	// The source must never fail: its error would go into the server's log.
	var doc []byte
	_, err := tx.CopyFrom(ctx, partitionName(date), rowColumns, pgx.CopyFromSlice(len(rows), func(i int) ([]any, error) {
		doc = rows[i].AppendJSON(doc[:0])
		return rows[i].values(doc), nil
	}))
	return err
}

func updateRows(ctx context.Context, tx pgx.Tx, date day.Date, rows []SealedRow) error {
	if len(rows) == 0 {
		return nil
	}
	var updates pgx.Batch
	sql := `UPDATE ` + partition(date) + ` SET doc = $2, expires_at = $3, point_count = $4, seal = $5, merge_state = $6, expiry_basis = $7 WHERE id = $1`
	for i := range rows {
		updates.Queue(sql, rows[i].values(rows[i].AppendJSON(nil))...)
	}
	return tx.SendBatch(ctx, &updates).Close()
}
