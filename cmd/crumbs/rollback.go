package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"crumbs/pg"
	"crumbs/pipeline"
)

// afterRollback lists the commands that work on a database which was rolled back:
// those that show no trail and destroy nothing unasked, and those that put it right.
var afterRollback = []string{
	"status", "report", "verify", "psql", "list", "log", "migrate", "restore", "erase",
	"hold add", "hold list", "hold release", "policy show", "policy set", "roster load",
	"incident list", "incident close", "inbox list", "inbox forget", "backup list", "backup forget", "key show",
}

// guardAgainstRollback runs work unless the database was rolled back. A command
// that writes then leaves word of the ledger's state outside the database.
func (a *app) guardAgainstRollback(ctx context.Context, db *pg.DB, work func(*pg.DB) error) error {
	err := pipeline.CheckRollback(ctx, db, a.folders)
	if slices.Contains(afterRollback, a.command) {
		// These must also work on a database that is too damaged to be checked.
		if errors.Is(err, pipeline.ErrRolledBack) {
			fmt.Fprintf(a.stderr, "Warning: %s.\n", err)
		}
	} else if err != nil {
		return err
	}
	// A drill has production's id, so nothing else would show a hold placed in the wrong database.
	if drill, _ := db.IsDrill(ctx); drill {
		fmt.Fprintln(a.stderr, "Warning: this database is a drill. Nothing done here reaches the one that it was restored from.")
	}
	if a.checksClock || a.command == "hold add" || a.command == "incident close" {
		defer pipeline.LeaveSightings(context.WithoutCancel(ctx), db)
	}
	return work(db)
}
