package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"crumbs/importers/gateway"
	"crumbs/pg"
	"crumbs/pipeline/backfill"
	"crumbs/pipeline/ingest"
)

func (a *app) backfillCommand() *cobra.Command {
	var flags importFlags
	command := &cobra.Command{
		Use:   "backfill PATH...",
		Short: "Import very many files, with the help of other machines",
		Long: `Backfill is "crumbs import" for more files than one machine can read in good
time. It works on them itself, and every "crumbs worker" that sees the same
paths helps. With s3://BUCKET/PREFIX the workers need no shared disk, only a
login for the bucket. The summary and exit code are those of an import.

Ctrl-C pauses the workers too. The same command resumes, within 7 days.`,
		Example: `  crumbs backfill /mnt/tracks --employee-from-folder --dry-run
  crumbs backfill /mnt/tracks --employee-from-folder`,

		RunE: func(command *cobra.Command, paths []string) error {
			if slices.ContainsFunc(paths, gateway.IsURL) {
				return usagef("a gateway is read in order, so workers cannot help; use `crumbs import`, which resumes by itself")
			}
			if a.isPreview() {
				return a.runImport(command.Context(), paths, &flags)
			}
			return a.runBackfill(command.Context(), paths, &flags)
		},
	}
	flags.addAll(command)
	return command
}

func (a *app) runBackfill(ctx context.Context, paths []string, flags *importFlags) error {
	options, err := flags.optionsFor(ctx, paths)
	if err != nil {
		return err
	}
	meter, err := a.newBackfillMeter()
	if err != nil {
		return err
	}
	var summary ingest.Summary
	err = a.stayConnected(ctx, meter.log, pg.OpenOrCreate, func(db *pg.DB) (err error) {
		summary, err = backfill.Run(ctx, db, backfill.Request{Paths: paths, Options: options, Log: meter.log, Progress: meter.show})
		return err
	})
	meter.stop()
	if err != nil {
		return err
	}
	return a.showImport(&summary)
}
