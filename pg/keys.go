package pg

import (
	"context"

	"github.com/jackc/pgx/v5"

	"crumbs/model/ledger"
)

// Keys is what the database knows about signing keys.
type Keys struct {
	Ring ledger.Keyring
	// HasRun says that some nightly run has succeeded.
	HasRun bool
	// ReadOnly says that this session cannot write to the ledger, as on a standby.
	ReadOnly bool
}

// WithKeys calls work while no other command uses or changes the keys, and
// records the change that it returns, unless that is empty.
func (db *DB) WithKeys(ctx context.Context, work func(Keys) (ledger.KeyChange, error)) error {
	return db.inTx(ctx, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1)`, keysLock); err != nil {
			return err
		}
		keys, err := readKeys(ctx, tx)
		if err != nil {
			return err
		}
		change, err := work(keys)
		if err == nil && change != (ledger.KeyChange{}) {
			_, err = appendEvent(ctx, tx, ledger.Event{Kind: ledger.KeysChanged, Keys: change})
		}
		return err
	})
}

func readKeys(ctx context.Context, tx pgx.Tx) (keys Keys, err error) {
	// A damaged entry must not stop the report that exposes it.
	entries, err := (&View{q: tx}).entriesWhere(ctx, `kind = $1`, ledger.KeysChanged.String())
	if err != nil {
		return keys, err
	}
	keys.Ring = ledger.KeyringOf(entries)
	err = tx.QueryRow(ctx, `
		SELECT EXISTS (SELECT FROM crumbs.ledger WHERE kind = $1 AND body->>'failed' IS NULL),
		       current_setting('transaction_read_only')::boolean OR NOT has_table_privilege('crumbs.ledger', 'INSERT')`,
		ledger.Run.String()).Scan(&keys.HasRun, &keys.ReadOnly)
	return keys, err
}
