package pg

import (
	"cmp"
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"crumbs/model/ledger"
	"crumbs/model/retention"
)

// Inbox is a place where some host has used an inbox.
type Inbox struct {
	ID, Path string
	AddedAt  time.Time
	RanAt    time.Time // when its last run ended well, or the epoch
	// LastSweep is what its last whole sweep left. It is zero if none is on record.
	LastSweep retention.FileSummary
}

// Inboxes lists the inboxes on record. One that is known by several paths is listed for each.
func (db *DB) Inboxes(ctx context.Context) (inboxes []Inbox, err error) {
	err = db.with(ctx, func(conn *pgx.Conn) error {
		var (
			inbox Inbox
			last  *retention.FileSummary
		)
		return forEach(ctx, conn, `
			SELECT id, path, min(added_at) OVER same, max(ran_at) OVER same, last_sweep
			FROM crumbs.inboxes WINDOW same AS (PARTITION BY id) ORDER BY id, path`, nil,
			[]any{&inbox.ID, &inbox.Path, &inbox.AddedAt, &inbox.RanAt, &last}, func() error {
				inbox.LastSweep, last = *cmp.Or(last, &retention.FileSummary{}), nil
				inboxes = append(inboxes, inbox)
				return nil
			})
	})
	return inboxes, err
}

// AddInbox has purges, erasures and reports take in an inbox from now on.
func (db *DB) AddInbox(ctx context.Context, id, path string) error {
	return db.exec(ctx, `INSERT INTO crumbs.inboxes (id, path) VALUES ($1, $2) ON CONFLICT DO NOTHING`, id, path)
}

// NoteInboxRun says which inbox a run without failures was for. The ledger does not.
func (db *DB) NoteInboxRun(ctx context.Context, id string) error {
	return db.exec(ctx, `UPDATE crumbs.inboxes SET ran_at = clock_timestamp() WHERE id = $1`, id)
}

// SaveInboxSummary keeps what a sweep left in an inbox, for the hosts that cannot see it.
func (db *DB) SaveInboxSummary(ctx context.Context, id string, summary *retention.FileSummary) error {
	return db.exec(ctx, `UPDATE crumbs.inboxes SET last_sweep = $2 WHERE id = $1`, id, summary)
}

// ForgetInbox drops an inbox, under all its paths, and records the event.
func (db *DB) ForgetInbox(ctx context.Context, id string, event ledger.Event) error {
	return db.execRecorded(ctx, event, `DELETE FROM crumbs.inboxes WHERE id = $1`, id)
}

// LastSweepEntry gives the number of the newest ledger entry for a sweep of an inbox, or 0.
func (db *DB) LastSweepEntry(ctx context.Context, tag uint32) (seq int64, err error) {
	err = db.queryRow(ctx, `SELECT coalesce(max(seq), 0) FROM crumbs.ledger WHERE kind = $1 AND coalesce((body ->> 'inbox')::bigint, 0) = $2`,
		ledger.InboxSweep.String(), int64(tag)).Scan(&seq)
	return seq, err
}

// WithInboxLock runs work while nobody else moves or destroys files, and while
// the rules that it is given cannot change.
func (db *DB) WithInboxLock(ctx context.Context, work func(*retention.Rules) error) error {
	return db.inTx(ctx, func(tx pgx.Tx) error {
		if err := awaitLock(ctx, tx, longLockWait, `SELECT pg_advisory_xact_lock($1)`, inboxLock); err != nil {
			return err
		}
		if err := awaitLock(ctx, tx, longLockWait, `SELECT pg_advisory_xact_lock_shared($1)`, rulesLock); err != nil {
			return err
		}
		rules, err := db.rules(ctx, tx)
		if err != nil {
			return err
		}
		return work(rules)
	})
}

// AskForReimport has each inbox import again what it has filed since then.
func (t *Tx) AskForReimport(ctx context.Context, since time.Time) error {
	_, err := t.tx.Exec(ctx, `UPDATE crumbs.inboxes SET reimport_since = least(reimport_since, $1)`, since)
	return err
}

// Reimport is what a restore has left an inbox to do.
type Reimport struct {
	Since time.Time
	// Settings is the hash that NoteInboxSettings last got, or nil.
	Settings *int64
}

// Reimport is nil if the inbox has nothing to import again.
func (db *DB) Reimport(ctx context.Context, inbox string) (due *Reimport, err error) {
	err = db.with(ctx, func(conn *pgx.Conn) error {
		var found Reimport
		return forEach(ctx, conn, `SELECT reimport_since, import_settings FROM crumbs.inboxes WHERE id = $1 AND reimport_since IS NOT NULL ORDER BY 1 LIMIT 1`,
			[]any{inbox}, []any{&found.Since, &found.Settings}, func() error {
				due = &found
				return nil
			})
	})
	return due, err
}

// NoteInboxSettings keeps a hash of the settings that an inbox was imported with, and clears its Reimport.
func (db *DB) NoteInboxSettings(ctx context.Context, inbox string, settings int64) error {
	return db.exec(ctx, `UPDATE crumbs.inboxes SET import_settings = $2, reimport_since = NULL WHERE id = $1`, inbox, settings)
}
