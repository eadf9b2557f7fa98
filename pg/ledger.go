package pg

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"

	"crumbs/model/ledger"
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
	Entries []ledger.Entry
	Head    ledger.Head // as kept beside the entries
	ledger.Chain
}

func readLedger(ctx context.Context, q querier) (Ledger, error) {
	return readLedgerAfter(ctx, q, ledger.Head{})
}

func readLedgerAfter(ctx context.Context, q querier, last ledger.Head) (Ledger, error) {
	var (
		whole = Ledger{Chain: ledger.Chain{Last: last}}
		hash  []byte
	)
	if err := q.QueryRow(ctx, `SELECT seq, hash FROM crumbs.ledger_head`).Scan(&whole.Head.Seq, &hash); err != nil && !errors.Is(err, pgx.ErrNoRows) {
		return whole, err
	}
	copy(whole.Head.Hash[:], hash)
	err := forEachRecord(ctx, q, `WHERE seq > $1 OR $1 = 0 ORDER BY seq`, []any{last.Seq}, func(record ledger.Record) error {
		if entry, ok := whole.Follow(record); ok {
			whole.Entries = append(whole.Entries, entry)
		}
		return nil
	})
	whole.End(whole.Head)
	ledger.CorrectTimes(whole.Entries)
	if err == nil && len(whole.Breaks) == 0 {
		// The ledger is intact, but no sum over it would be right.
		err = whole.Unknown
	}
	return whole, err
}

// ErrNoEntry says that the ledger has no such entry.
var ErrNoEntry = errors.New("no such ledger entry")

// LastEntry gives the newest entry of a kind that is not dated in the future.
func (db *DB) LastEntry(ctx context.Context, kind ledger.Kind) (entry ledger.Entry, err error) {
	err = db.with(ctx, func(conn *pgx.Conn) error {
		return forEachRecord(ctx, conn, `WHERE kind = $1 AND at`+notAhead+` ORDER BY seq DESC LIMIT 1`, []any{kind.String()}, func(record ledger.Record) error {
			entry, _ = record.Entry() // every version writes its time and Failed alike
			return nil
		})
	})
	if err == nil && entry.Seq == 0 {
		err = ErrNoEntry
	}
	return entry, err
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
