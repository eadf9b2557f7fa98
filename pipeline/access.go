package pipeline

import (
	"context"
	"errors"
	"fmt"
	"os/exec"

	"crumbs/model/ledger"
	"crumbs/model/oplog"
	"crumbs/pg"
)

// Granted is what a role can read after a grant, or after its revocation.
type Granted struct {
	Role  string   `json:"role"`
	Views []string `json:"views"`
	// OtherTables are those that it can read by grants that crumbs did not make.
	OtherTables []string `json:"otherTables"`
}

// Grant lets a role read the analysts' views or, with revoke, ends that. What the
// role reads is not recorded, so the ledger's entry concerns everyone.
func Grant(ctx context.Context, db *pg.DB, role string, revoke bool) (Granted, error) {
	granted := Granted{Role: role, Views: pg.ReaderViews}
	kind, change := ledger.AccessGranted, (*pg.Tx).GrantViews
	if revoke {
		granted.Views, kind, change = []string{}, ledger.AccessRevoked, (*pg.Tx).RevokeViews
	}
	err := db.Exclusively(ctx, func(tx *pg.Tx) error {
		switch before, err := tx.AccessOf(ctx, role); {
		case errors.Is(err, pg.ErrNoRole):
			return fmt.Errorf("%w as %+q; letter case matters, and crumbs creates no roles", err, role)
		case err != nil:
			return err
		case before.IsOwner:
			return fmt.Errorf("%+q has the rights of crumbs' own role, and sees hidden days too; give analysts a role of their own", role)
		}
		if err := change(tx, ctx, role); err != nil {
			return err
		}
		after, err := tx.AccessOf(ctx, role)
		switch {
		case err != nil:
			return err
		case !revoke && !after.Views:
			return errors.New("nothing was granted: crumbs' role may not let others into its schema or database, so their owner must do that first")
		case revoke && after.Views:
			return fmt.Errorf("nothing was revoked: %+q reads the views through a role that it is a member of, or by another role's grant", role)
		}
		granted.OtherTables = after.Tables
		_, err = tx.Record(ctx, ledger.Event{Kind: kind, About: oplog.Everyone})
		return err
	})
	return granted, err
}

// Psql gives the command that opens psql, once that is on record. Nothing tells
// what the session will read, so it concerns everyone.
func Psql(ctx context.Context, db *pg.DB, args []string) (*exec.Cmd, error) {
	psql, err := db.Psql(args)
	if err != nil {
		return nil, err
	}
	if _, err := db.Record(ctx, ledger.Event{Kind: ledger.Psql, About: oplog.Everyone}); err != nil {
		return nil, fmt.Errorf("psql was not opened, as that could not be recorded: %w", err)
	}
	return psql, nil
}
