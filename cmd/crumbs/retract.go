package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"crumbs/model/day"
	"crumbs/pg"
	"crumbs/pipeline"
	"crumbs/pipeline/inbox"
	"crumbs/pipeline/table"
)

type retractResult struct {
	DryRun bool `json:"dryRun"`
	*pipeline.Retracted
}

func (a *app) retractCommand() *cobra.Command {
	var (
		request  pipeline.RetractRequest
		from, to *day.Date
		yes      bool
	)
	command := &cobra.Command{
		Use:   "retract EMPLOYEE --from DATE --to DATE",
		Short: "Undo an import under the wrong person or zone",
		Long: `Retract destroys an employee's days of some dates, in every place that crumbs
manages, and leaves those that a hold keeps. With --gpx-only, each day goes back
to what the phone alone gave. Without --yes it only shows what it would do.

Inbox files that brought the points move to failed/, to be filed again. Unlike
an erasure it bars nothing: "crumbs import" takes any file, and an unattended
run leaves out only the same points for the same employee, date and zone.

If it is stopped half-way, run it again before you import the correction.`,
		Example: `  crumbs retract E-4412 --from 2026-12-14 --to 2026-12-18 --gpx-only
  crumbs retract E-4412 --from 2026-12-14 --to 2026-12-18 --gpx-only --yes`,
		Args:              oneEmployee,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, args []string) error {
			if from == nil || to == nil {
				return usagef("retract needs both --from and --to; for one day, give its date twice")
			} else if err := checkPeriod(from, to); err != nil {
				return err
			}
			request.Employee, request.From, request.To, request.DryRun = args[0], *from, *to, !yes
			return a.withDB(command.Context(), pg.Open, func(db *pg.DB) error {
				retracted, err := pipeline.Retract(command.Context(), db, request)
				if retracted == nil {
					return err
				}
				result := retractResult{request.DryRun, retracted}
				return cmp.Or(err, show(a, result, result.write))
			})
		},
	}
	dateFlag(command.Flags(), &from, "from", "first `DATE` to take back")
	dateFlag(command.Flags(), &to, "to", "last `DATE` to take back")
	command.Flags().BoolVar(&request.GPXOnly, "gpx-only", false, "take back only the points from GPX files, and keep the phone's")
	confirmFlags(command, &yes, "destroy the points; this cannot be undone")
	return command
}

func (r retractResult) write(w io.Writer) {
	r.writeDays(w)
	writeNearSpellings(w, "Not retracted", r.NearSpellings)
	if len(r.Files) > 0 {
		fmt.Fprintf(w, "%s %s to failed/, to be filed again or discarded:\n", r.tense("Would move", "Moved"), counted(len(r.Files), "inbox file"))
	}
	for _, file := range r.Files {
		fmt.Fprintf(w, "  %s\n", file.Path)
	}
	if slices.ContainsFunc(r.Files, func(file inbox.FileInfo) bool { return file.MayHoldAnyone }) {
		fmt.Fprintln(w, "A retracted GPX file may be anyone's. While it lies in failed/, no erasure made since it arrived counts as complete.")
	}
	if r.InboxesUnseen > 0 {
		fmt.Fprintf(w, "Inboxes that this host cannot see: %d. Their files stay in done/ unless you run this on their hosts too.\n", r.InboxesUnseen)
	}
	for _, earlier := range r.Unfinished {
		flags := fmt.Sprintf("--from %s --to %s", earlier.From, earlier.To)
		if earlier.GPXOnly {
			flags += " --gpx-only"
		}
		fmt.Fprintf(w, "An earlier retraction of this employee is UNFINISHED. To finish it, use %s --yes.\n", flags)
	}
	switch {
	case r.DryRun:
		fmt.Fprintln(w, "Nothing was changed. Add --yes to retract.")
	case !r.Finished:
		fmt.Fprintln(w, "The retraction is UNFINISHED. Run the same command again, before you import the correction.")
	default:
		fmt.Fprintln(w, "The retraction is finished.")
	}
}

func (r retractResult) tense(preview, done string) string {
	if r.DryRun {
		return preview
	}
	return done
}

func (r retractResult) writeDays(w io.Writer) {
	fates := map[table.Fate]string{
		table.Destroyed: r.tense("would be destroyed", "destroyed"),
		table.Reverted:  r.tense("would go back", "went back") + " to what the phone gave",
		table.Held:      "kept by a hold",
		table.Edited:    "changed by hand, so left as it is",
	}
	if len(r.Days) > 0 {
		fmt.Fprintf(w, "%-10s  %12s  %10s\n", "Day", "Phone points", "GPX points")
	} else if len(r.LockedDates) == 0 {
		fmt.Fprintln(w, "No stored day has points to retract. If you expected some, check the id, the dates and the database.")
	}
	for _, d := range r.Days {
		fmt.Fprintf(w, "%s  %12s  %10s  %s\n", d.Date, grouped(d.PhonePoints), grouped(d.GPXPoints), fates[d.Fate])
	}
	for _, date := range r.LockedDates {
		fmt.Fprintf(w, "Not done: %s, which another session has locked.\n", date)
	}
	if held := r.Count(table.Held); held > 0 {
		fmt.Fprintf(w, "A hold keeps %s. After its release, run this again.\n", counted(held, "day"))
	}
	if r.DryRun && slices.ContainsFunc(r.Days, func(d table.RetractedDay) bool { return d.PhonePoints > 0 && d.GPXPoints > 0 }) {
		fmt.Fprintln(w, "The phone's points would go too. To keep them, add --gpx-only.")
	}
	if slices.ContainsFunc(r.Days, func(d table.RetractedDay) bool { return d.ExpiryInDoubt }) {
		fmt.Fprintln(w, "A day that an earlier release stored keeps its expiry, which may be the GPX file's and not the phone's.")
	}
}
