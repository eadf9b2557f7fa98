package pipeline

import (
	"context"
	"fmt"
	"os/exec"

	"crumbs/model/ledger"
	"crumbs/model/oplog"
	"crumbs/pg"
)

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
