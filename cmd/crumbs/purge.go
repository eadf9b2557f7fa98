package main

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"crumbs/pg"
	"crumbs/pipeline"
	"crumbs/pipeline/inboxes"
)

type purgeResult struct {
	DryRun bool `json:"dryRun"`
	pipeline.Purged
}

func (a *app) purgeCommand() *cobra.Command {
	var dryRun, forgetTemp bool
	command := &cobra.Command{
		Use:   "purge",
		Short: "Destroy the days that have expired",
		Long: `Purge destroys every expired day that no hold keeps, so that its bytes are gone
from the table's files, and finishes erasures that had to wait. It does the same
in inboxes, the backfill queue and temporary files. It waits under 30 seconds in
all for locks; then it does the rest, says what blocks it and exits with 1.`,
		Example: `  crumbs purge --dry-run
  crumbs purge`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			ctx := command.Context()
			return a.withDB(ctx, pg.Open, func(db *pg.DB) error {
				if forgetTemp {
					forgotten, err := pipeline.ForgetTempFiles(ctx, db)
					if err != nil {
						return err
					}
					fmt.Fprintf(a.stderr, "Forgot %s that cannot be seen from here.\n", counted(forgotten, "temporary folder"))
				}
				purged, err := purgeOrPreview(ctx, db, dryRun)
				if err != nil && purged.Expired+purged.Erased+purged.Left+purged.Files.Destroyed+purged.Files.Left == 0 && len(purged.LockedDates) == 0 {
					return err
				}
				result := purgeResult{dryRun, purged}
				return cmp.Or(err, show(a, result, result.write))
			})
		},
	}
	command.Flags().BoolVar(&dryRun, "dry-run", false, "count, but destroy nothing")
	command.Flags().BoolVar(&forgetTemp, "forget-temp-files", false, "record that the hosts on which killed imports left temporary files are gone")
	command.MarkFlagsMutuallyExclusive("dry-run", "forget-temp-files")
	return command
}

func purgeOrPreview(ctx context.Context, db *pg.DB, dryRun bool) (pipeline.Purged, error) {
	if dryRun {
		return pipeline.PreviewPurge(ctx, db, nil)
	}
	return pipeline.Purge(ctx, db)
}

func (r purgeResult) write(w io.Writer) {
	verb := "Destroyed"
	if r.DryRun {
		verb = "The next purge will destroy"
	}
	fmt.Fprintf(w, "%s %s", verb, counted(r.Expired, "expired day"))
	if r.Erased > 0 {
		fmt.Fprintf(w, " and %s", counted(r.Erased, "erased day"))
	}
	if !r.DryRun && r.Expired > 0 {
		fmt.Fprintf(w, "; the longest had waited %s", duration(r.WorstDelaySeconds))
	}
	fmt.Fprintln(w, ".")
	switch {
	case len(r.LockedDates) > 0 && r.DryRun:
		fmt.Fprintf(w, "Not counted: %s that another session has locked.\n", counted(len(r.LockedDates), "date"))
	case len(r.LockedDates) > 0:
		fmt.Fprintf(w, "Left on disk: at least %s, on %s from %s on.\n",
			counted(r.Left, "day"), counted(len(r.LockedDates), "locked date"), r.LockedDates[0])
	case r.Left > 0:
		fmt.Fprintf(w, "Left on disk: %s.\n", counted(r.Left, "day"))
	}
	if r.TrimmedDays > 0 {
		fmt.Fprintf(w, "%s the points of %s that the rules of collection forbid.\n", verb, counted(r.TrimmedDays, "day"))
	}
	if r.RosterEntries > 0 {
		fmt.Fprintf(w, "%s what the roster had on %s.\n", verb, counted(r.RosterEntries, "leaver"))
	}
	writeFiles(w, verb, r.Files)
	if r.LogEntries > 0 {
		fmt.Fprintf(w, "%s the details of %s in the log.\n", verb, counted(r.LogEntries, "expired action"))
	}
	writeBackupsLeft(w, r.BackupsLeft)
	if r.HoldsInForce > 0 {
		fmt.Fprintf(w, "Held days are kept: %s in force.\n", counted(r.HoldsInForce, "hold"))
	}
}

// writeFiles adds the inboxes' share to the result of a purge or an erasure.
func writeFiles(w io.Writer, verb string, files inboxes.SweptFiles) {
	if files.Destroyed > 0 {
		fmt.Fprintf(w, "%s %s.\n", verb, counted(files.Destroyed, "inbox file"))
	}
	if files.Held > 0 {
		fmt.Fprintf(w, "Kept by a hold: %s.\n", counted(files.Held, "inbox file"))
	}
	if files.Left > 0 {
		fmt.Fprintf(w, "Left on disk: %s.\n", counted(files.Left, "inbox file"))
	}
	if files.InboxesUnseen > 0 {
		fmt.Fprintf(w, "Inboxes that cannot be seen from here: %d. Run `crumbs purge` where they can.\n", files.InboxesUnseen)
	}
}
