package main

import (
	"github.com/spf13/cobra"

	"crumbs/pg"
	"crumbs/pipeline/backfill"
)

func (a *app) workerCommand() *cobra.Command {
	var logFormat string
	command := &cobra.Command{
		Use:   "worker",
		Short: "Help with backfills until stopped",
		Long: `Worker takes a share of every running backfill, and uses that backfill's flags
and roster. It must see the files under the same paths as the backfill does. It
uses up to 8 cores. On Ctrl-C or SIGTERM it hands its unfinished share back.`,
		Example: `  CRUMBS_DATABASE_URL=postgres://db.example.com/crumbs crumbs worker`,
		RunE: func(command *cobra.Command, _ []string) error {
			ctx := command.Context()
			log, err := a.newLog(logFormat)
			if err != nil {
				return err
			}
			err = a.stayConnected(ctx, log, pg.Open, func(db *pg.DB) error { return backfill.Work(ctx, db, log) })
			if ctx.Err() == nil {
				return err
			}
			log.Info("stopped")
			return nil
		},
	}
	logFormatFlag(command, &logFormat)
	return command
}
