package pg

import (
	"context"
	"errors"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"

	"crumbs/model/retention"
)

// Checked is what earlier checks left for the next one.
type Checked struct {
	// KeyChanged says that the secret is not the one that the rows were sealed with.
	KeyChanged bool
	// RowGroups has a token for each group that was found intact.
	RowGroups map[retention.Token]bool
}

// Checked reads what earlier checks left.
func (v *View) Checked(ctx context.Context) (Checked, error) {
	var (
		checked = Checked{RowGroups: map[retention.Token]bool{}}
		tokens  [][16]byte
	)
	err := v.q.QueryRow(ctx, `SELECT secret_hash <> sha256(secret), array_remove(row_groups, NULL) FROM crumbs.checks, crumbs.settings`).
		Scan(&checked.KeyChanged, &tokens)
	if errors.Is(err, pgx.ErrNoRows) {
		err = nil
	}
	for _, token := range tokens {
		checked.RowGroups[token] = true
	}
	return checked, err
}

// SaveChecked replaces the tokens of the row groups that are known to be intact.
// On a read-only database it does nothing.
func (db *DB) SaveChecked(ctx context.Context, groups map[retention.Token]bool) error {
	tokens := make([][16]byte, 0, len(groups))
	for token := range groups {
		tokens = append(tokens, token)
	}
	return db.with(ctx, func(conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, `
			INSERT INTO crumbs.checks (secret_hash, row_groups) SELECT sha256(secret), $1 FROM crumbs.settings
			ON CONFLICT (only_row) DO UPDATE SET row_groups = $1`, tokens)
		return unlessCode(err, pgerrcode.ReadOnlySQLTransaction)
	})
}

// AcceptKey notes that the rows are sealed with the secret as it is now.
func (db *DB) AcceptKey(ctx context.Context) error {
	return db.repair(ctx, `UPDATE crumbs.checks SET secret_hash = sha256(secret) FROM crumbs.settings`)
}

// repair runs statements that undo a change made by hand.
func (db *DB) repair(ctx context.Context, sql string) error {
	return db.inTx(ctx, func(tx pgx.Tx) error {
		err := limitLockWait(ctx, tx, repairLockWait)
		if err == nil {
			_, err = tx.Exec(ctx, sql)
		}
		return err
	})
}

func unlessCode(err error, code string) error {
	if hasCode(err, code) {
		return nil
	}
	return err
}

// unlessDropped takes a missing table for an empty one. It is for reads during which a purge may drop a partition.
func unlessDropped(err error) error { return unlessCode(err, pgerrcode.UndefinedTable) }
