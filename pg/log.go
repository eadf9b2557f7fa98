package pg

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/jackc/pgx/v5"

	"crumbs/model/ledger"
	"crumbs/model/oplog"
	"crumbs/model/retention"
)

type operatorKey struct{}

// WithOperator names who is behind the ledger entries that are made under the context.
func WithOperator(ctx context.Context, operator oplog.Operator) context.Context {
	return context.WithValue(ctx, operatorKey{}, operator)
}

// OperatorOf gives the one that WithOperator named.
func OperatorOf(ctx context.Context) oplog.Operator {
	operator, _ := ctx.Value(operatorKey{}).(oplog.Operator)
	return operator
}

// detailsFor gives what the log keeps of an event, or nil if it keeps nothing.
func detailsFor(ctx context.Context, tx pgx.Tx, event *ledger.Event) (*oplog.Details, error) {
	operator := OperatorOf(ctx)
	if !event.Kind.IsLogged(operator) {
		return nil, nil
	}

	if err := event.CheckAbout(); err != nil {
		return nil, err
	}
	// A purge locks the log and then the ledger's head, so everyone must.
	if _, err := tx.Exec(ctx, `LOCK TABLE crumbs.log IN ROW EXCLUSIVE MODE`); err != nil {
		return nil, err
	}
	var (
		secret []byte
		key    retention.Key
		salt   [16]byte
	)
	if err := tx.QueryRow(ctx, `SELECT secret FROM crumbs.settings`).Scan(&secret); err != nil {
		return nil, err
	}
	copy(key[:], secret)
	rand.Read(salt[:])
	details := oplog.NewDetails(&key, operator, event.About, salt)
	details.PlacedHold = event.HoldPlaced()
	return &details, nil
}

// insertDetails replaces a row that is in the way. One is left behind when the
// end of the ledger is cut off, and must not keep that from being recorded.
func insertDetails(ctx context.Context, tx pgx.Tx, seq int64, at time.Time, d *oplog.Details) error {
	_, err := tx.Exec(ctx, `
		INSERT INTO crumbs.log (id, at, salt, command, operator, account, reason, people, everyone, hold)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
		ON CONFLICT (id) DO UPDATE SET (at, salt, command, operator, account, reason, people, everyone, hold) = ($2, $3, $4, $5, $6, $7, $8, $9, $10)`,
		seq, at, d.Salt, d.Command, d.By, d.Account, d.Reason, uuidsOf(d.People), d.Everyone, d.PlacedHold)
	return err
}

// LogRows gives the details of every entry in the operator log, oldest first.
func (v *View) LogRows(ctx context.Context) ([]oplog.Row, error) {
	rows, err := v.q.Query(ctx, `
		SELECT id, at, salt, command, operator, account, reason, array(SELECT p FROM unnest(people) p WHERE p IS NOT NULL), everyone, hold
		FROM crumbs.log ORDER BY id`)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (r oplog.Row, err error) {
		var people [][16]byte
		err = row.Scan(&r.Seq, &r.At, &r.Salt, &r.Command, &r.By, &r.Account, &r.Reason, &people, &r.Everyone, &r.PlacedHold)
		for _, person := range people {
			r.People = append(r.People, person)
		}
		return r, err
	})
}
