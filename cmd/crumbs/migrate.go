package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"crumbs/model/ledger"
	"crumbs/pg"
)

type migrateResult struct {
	Database      ledger.DatabaseID `json:"database"`
	SchemaVersion int               `json:"schemaVersion"`
}

func (a *app) migrateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "migrate",
		Short: "Create the database's tables, or bring them up to date",
		Long: `Migrate sets up the schema crumbs, with the job queue of backfills. Commands that
write do so by themselves, so this is for preparing a database ahead of time.`,
		Example: `  CRUMBS_DATABASE_URL=postgres://db.example.com/crumbs crumbs migrate`,
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return a.withDB(command.Context(), pg.OpenOrCreate, func(db *pg.DB) error {
				if err := db.MigrateQueue(command.Context()); err != nil {
					return err
				}
				result := migrateResult{db.ID, pg.SchemaVersion()}
				return show(a, result, func(w io.Writer) {
					fmt.Fprintf(w, "Database %s is at schema version %d.\n", result.Database, result.SchemaVersion)
				})
			})
		},
	}
}
