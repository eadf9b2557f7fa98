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
	// There is no daysHeld, since a purge does not count what it keeps.
	DaysDestroyed int64 `json:"daysDestroyed"`
	DaysLeft      int64 `json:"daysLeft"`
	fileCounts
}

func newPurgeResult(purged *pipeline.Purged, dryRun bool) *purgeResult {
	return &purgeResult{dryRun, *purged, purged.Expired + purged.Erased, purged.Left, fileCountsOf(purged.Files)}
}

func (a *app) purgeCommand() *cobra.Command {
	var forgetTemp bool
	command := &cobra.Command{
		Use:   "purge",
		Short: "Destroy the days that have expired",
		Long: `Purge destroys every expired day that no hold keeps, in the database and in
every inbox, backup and temporary file that crumbs manages. It also finishes
erasures that had to wait.

If another program has locked some days, it waits for up to 30 seconds. Then it
destroys the rest, says what is in the way, and exits with 1.`,
		Example: `  crumbs purge --dry-run
  crumbs purge`,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := atMostOne(command, "dry-run", "forget-temp-files"); err != nil {
				return err
			}
			return a.withDB(command.Context(), pg.Open, func(db *pg.DB) error { return a.purge(command.Context(), db, forgetTemp) })
		},
	}
	command.Flags().BoolVar(&forgetTemp, "forget-temp-files", false, "stop waiting for the temporary files of hosts or folders that no longer exist")
	return command
}

func (a *app) purge(ctx context.Context, db *pg.DB, forgetTemp bool) (err error) {
	if forgetTemp {
		forgotten, err := pipeline.ForgetTempFiles(ctx, db)
		if err != nil {
			return err
		}
		fmt.Fprintf(a.stderr, "Forgot %s that cannot be seen from here.\n", counted(forgotten, "temporary folder"))
	}
	var purged pipeline.Purged
	if a.isPreview() {
		purged, err = pipeline.PreviewPurge(ctx, db, nil)
	} else {
		purged, err = pipeline.Purge(ctx, db)
	}
	r := newPurgeResult(&purged, a.isPreview())
	if err != nil && !r.hasWork() {
		return err
	}
	return cmp.Or(err, a.show(r))
}

// hasWork reports whether the purge met anything to destroy.
func (r *purgeResult) hasWork() bool {
	return r.DaysDestroyed+r.DaysLeft+r.TrimmedDays+r.FilesDestroyed+r.FilesLeft > 0 || len(r.LockedDates)+r.Backfills > 0
}

func (r *purgeResult) write(w io.Writer) {
	verb := tense(r.DryRun, "The next purge will destroy", "Destroyed")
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
	writeBackfills(w, verb, r.Backfills)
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
		fmt.Fprintf(w, "Not reached: %s that cannot be seen from here. Run `crumbs purge` on a host that sees each.\n", counted(files.InboxesUnseen, "inbox"))
	}
}

// writeBackfills warns that paused backfills lose their place.
func writeBackfills(w io.Writer, verb string, count int) {
	if count > 0 {
		fmt.Fprintf(w, "%s the progress of %s. The same `crumbs backfill` command then starts from the beginning.\n", verb, counted(count, "paused backfill"))
	}
}
