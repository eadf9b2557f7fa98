package main

import (
	"context"
	"errors"
	"fmt"

	"crumbs/pg"
	"crumbs/pipeline"
)

// guardAgainstRollback runs work unless the database was rolled back. After a command
// that writes, it notes the ledger's length outside the database, so that a later rollback shows.
func (a *app) guardAgainstRollback(ctx context.Context, db *pg.DB, work func(*pg.DB) error) error {
	err := pipeline.CheckRollback(ctx, db, a.folders)
	if a.traits.has(afterRollback) {
		// These must also work on a database that is too damaged to be checked.
		if errors.Is(err, pipeline.ErrRolledBack) {
			fmt.Fprintf(a.stderr, "Warning: %s.\n", err)
		}
	} else if err != nil {
		return err
	}
	// A drill has the id of the real database, so only this warning shows that a hold was placed in the wrong one.
	if drill, _ := db.IsDrill(ctx); drill {
		fmt.Fprintln(a.stderr, "Warning: this database is a drill. Nothing done here reaches the one that it was restored from.")
	}
	if a.isWriting() {
		defer pipeline.LeaveSightings(context.WithoutCancel(ctx), db)
	}
	return work(db)
}
