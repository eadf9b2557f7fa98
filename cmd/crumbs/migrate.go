package main

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"crumbs/model/ledger"
	"crumbs/pg"
	"crumbs/pg/private"
)

type migrateResult struct {
	Database      ledger.DatabaseID `json:"database"`
	SchemaVersion int               `json:"schemaVersion"`
	// These are the major versions before and after --upgrade-postgres.
	PostgresFrom int `json:"postgresFrom,omitempty"`
	PostgresTo   int `json:"postgresTo,omitempty"`
}

func (a *app) migrateCommand() *cobra.Command {
	var upgrade bool
	command := &cobra.Command{
		Use:   "migrate",
		Short: "Create the database's tables, or bring them up to date",
		Long: `Migrate creates crumbs' tables, or brings them up to date. An import does that
by itself, so you need it only to prepare a database, such as for a hold, policy
or roster that must be there before the first import.

With --upgrade-postgres it first moves the private database to the newest
PostgreSQL that is installed. That needs the old version's programs, room for a
second copy, and no other crumbs command running. It leaves no old files.`,
		Example: `  CRUMBS_DATABASE_URL=postgres://db.example.com/crumbs crumbs migrate
  crumbs migrate --upgrade-postgres`,
		RunE: func(command *cobra.Command, _ []string) (err error) {
			ctx, r := command.Context(), migrateResult{SchemaVersion: pg.SchemaVersion()}
			if upgrade {
				if r.PostgresFrom, r.PostgresTo, err = a.upgradePostgres(ctx); err != nil {
					return err
				}
			}
			return a.withDB(ctx, pg.OpenOrCreate, func(db *pg.DB) error {
				if err := db.MigrateQueue(ctx); err != nil {
					return err
				}
				r.Database = db.ID
				return a.show(r)
			})
		},
	}
	command.Flags().BoolVar(&upgrade, "upgrade-postgres", false, "move the private database to the newest installed PostgreSQL")
	return command
}

func (a *app) upgradePostgres(ctx context.Context) (from, to int, err error) {
	at, err := a.location()
	if err != nil {
		return 0, 0, err
	} else if at.URL != "" {
		return 0, 0, usagef("--upgrade-postgres is for the private database; upgrade a server of your own with its tools")
	}
	return private.Upgrade(ctx, at.DataDir)
}

func (r migrateResult) write(w io.Writer) {
	if r.PostgresTo > r.PostgresFrom {
		fmt.Fprintf(w, "Moved the database from PostgreSQL %d to %d, and removed the old files.\n", r.PostgresFrom, r.PostgresTo)
	} else if r.PostgresTo != 0 {
		fmt.Fprintf(w, "The database is already on PostgreSQL %d, the newest that is installed.\n", r.PostgresTo)
	}
	fmt.Fprintf(w, "Database %s is at schema version %d.\n", r.Database, r.SchemaVersion)
}
