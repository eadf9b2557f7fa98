package pg

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"

	"crumbs/model/ledger"
	"crumbs/model/oplog"
	"crumbs/model/retention"
)

var errLedgerDamaged = errors.New("the end of the ledger was changed by hand, so nothing can be recorded; run `crumbs incident list`")

// Record appends an event that goes with no change to the table.
func (db *DB) Record(ctx context.Context, event ledger.Event) (head ledger.Head, err error) {
	if err := db.checkTime(ctx, func(now time.Time) error { return db.clock.saw(ctx, now) }); err != nil {
		return head, err
	}
	err = db.inTx(ctx, func(tx pgx.Tx) error {
		head, err = appendEvent(ctx, tx, event)
		return err
	})
	return head, err
}

// execRecorded runs a statement and appends its event in one transaction.
func (db *DB) execRecorded(ctx context.Context, event ledger.Event, sql string, args ...any) error {
	return db.inTx(ctx, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, sql, args...)
		if err == nil {
			_, err = appendEvent(ctx, tx, event)
		}
		return err
	})
}

// appendEvent comes last in its transaction, as all other writers wait from
// here until the commit. It also writes the entry's details to the operator log.
func appendEvent(ctx context.Context, tx pgx.Tx, event ledger.Event) (ledger.Head, error) {
	var (
		head ledger.Head
		hash []byte
		now  time.Time
	)
	details, err := detailsFor(ctx, tx, &event)
	if err != nil {
		return head, err
	} else if details != nil {
		event.Logged = new(ledger.Hash(details.Sum()))
	}
	err = tx.QueryRow(ctx, `UPDATE crumbs.ledger_head SET seq = seq + 1 RETURNING seq - 1, hash, clock_timestamp()`).
		Scan(&head.Seq, &hash, &now)
	if errors.Is(err, pgx.ErrNoRows) {
		return head, errLedgerDamaged
	} else if err != nil {
		return head, err
	}
	copy(head.Hash[:], hash)
	record, err := head.Next(now, event)
	if err != nil {
		return head, err
	}
	_, err = tx.Exec(ctx, `
		WITH head AS (UPDATE crumbs.ledger_head SET hash = $5)
		INSERT INTO crumbs.ledger (seq, at, kind, body, hash) VALUES ($1, $2, $3, $4, $5)`,
		record.Seq, record.At, record.Kind, record.Body, record.Hash[:])
	if hasCode(err, pgerrcode.UniqueViolation) {
		err = errLedgerDamaged
	}
	if err == nil && details != nil {
		err = insertDetails(ctx, tx, record.Seq, record.At, details)
	}
	return record.Head, err
}

// Ledger is the whole ledger, checked as it was read.
type Ledger struct {
	ledger.Outline
	Head ledger.Head // as kept beside the entries
	ledger.Chain
}

// Ledger reads the whole ledger and checks its chain. Each visitor sees every
// entry, which is valid only during the call.
func (v *View) Ledger(ctx context.Context, visitors ...func(*ledger.Entry)) (Ledger, error) {
	return v.LedgerAfter(ctx, ledger.Sums{}, visitors...)
}

// LedgerAfter is Ledger for the entries that follow those in the sums.
func (v *View) LedgerAfter(ctx context.Context, sums ledger.Sums, visitors ...func(*ledger.Entry)) (Ledger, error) {
	var (
		whole = Ledger{Outline: ledger.Outline{Sums: sums}, Chain: ledger.Chain{Last: sums.Head}}
		hash  []byte
		entry ledger.Entry
	)
	if err := v.q.QueryRow(ctx, `SELECT seq, hash FROM crumbs.ledger_head`).Scan(&whole.Head.Seq, &hash); err != nil && !errors.Is(err, pgx.ErrNoRows) {
		return whole, err
	}
	copy(whole.Head.Hash[:], hash)
	corrections, err := v.readableEntries(ctx, ledger.TimesCorrected)
	if err != nil {
		return whole, err
	}
	err = forEachRecord(ctx, v.q, `WHERE seq > $1 OR $1 = 0 ORDER BY seq`, []any{sums.Head.Seq}, func(record ledger.Record) error {
		var readable bool
		if entry, readable = whole.Follow(record); readable {
			ledger.Corrections(corrections).Apply(&entry)
			whole.Add(&entry)
			for _, visit := range visitors {
				visit(&entry)
			}
		}
		return nil
	})
	whole.End(whole.Head)
	if err == nil && len(whole.Breaks) == 0 {
		// The ledger is intact, but no sum over it would be right.
		err = whole.Unknown
	}
	return whole, err
}

// readableEntries gives those of the kinds that Ledger would not pass over.
func (v *View) readableEntries(ctx context.Context, kinds ...ledger.Kind) (entries []ledger.Entry, err error) {
	err = forEachRecord(ctx, v.q, `WHERE kind = ANY($1) ORDER BY seq`, []any{ledger.Codes(kinds)}, func(record ledger.Record) error {
		if entry, err := record.Entry(); err == nil {
			entries = append(entries, entry)
		}
		return nil
	})
	return entries, err
}

// LogJoin reads the operator log, to be matched with the entries that Ledger then reads.
func (v *View) LogJoin(ctx context.Context) (*ledger.LogJoin, error) {
	var rows []oplog.Row
	// A log that cannot be read must not end the view's transaction.
	err := briefly(ctx, v.q, longLockWait, func(tx pgx.Tx) (err error) {
		rows, err = (&View{q: tx}).LogRows(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	endings, err := v.readableEntries(ctx, ledger.LogPurged, ledger.LogExcused)
	return ledger.NewLogJoin(endings, rows), err
}

func forEachRecord(ctx context.Context, q querier, clauses string, args []any, visit func(ledger.Record) error) error {
	var (
		record ledger.Record
		hash   []byte
	)
	return forEach(ctx, q, `SELECT seq, at, kind, body, hash FROM crumbs.ledger `+clauses, args,
		[]any{&record.Seq, &record.At, &record.Kind, &record.Body, &hash}, func() error {
			record.Hash = ledger.Hash{}
			copy(record.Hash[:], hash)
			return visit(record)
		})
}

// RecordOverdue writes a ledger entry if anything in the place is overdue, or may be.
func (db *DB) RecordOverdue(ctx context.Context, place retention.Place, standing retention.Standing) (err error) {
	if overdue := ledger.OverdueOf(standing); overdue != nil || !standing.MaybeOverdueSince.IsZero() {
		_, err = db.Record(ctx, ledger.Event{Kind: ledger.OverdueFound, Place: place, Overdue: overdue, MaybeOverdueSince: standing.MaybeOverdueSince.UTC()})
	}
	return err
}
