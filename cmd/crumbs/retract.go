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
	)
	command := &cobra.Command{
		Use:   "retract EMPLOYEE --from DATE --to DATE",
		Short: "Take back days imported under the wrong person or time zone",
		Long: `Retract destroys an employee's days between two dates, in every place that
crumbs manages, unless a hold keeps them. This cannot be undone. Unlike after an
erasure, you can then import the corrected days. Do so once it has said that the
retraction is finished.

Inbox files that brought the wrong points move to failed/. A nightly run will
not store the same points again under the same employee, date and time zone.`,
		Example: `  crumbs retract E-4412 --from 2026-12-14 --to 2026-12-18 --gpx-only
  crumbs retract E-4412 --from 2026-12-14 --to 2026-12-18 --gpx-only --yes`,
		Args:              employees(1, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, args []string) error {
			if err := cmp.Or(required(command, "from", "to"), checkPeriod(from, to)); err != nil {
				return err
			}
			request.Employee, request.From, request.To, request.DryRun = args[0], *from, *to, a.isPreview()
			return a.withDB(command.Context(), pg.Open, func(db *pg.DB) error {
				retracted, err := pipeline.Retract(command.Context(), db, request)
				if retracted == nil {
					return err
				}
				return cmp.Or(err, a.show(retractResult{request.DryRun, retracted}))
			})
		},
	}
	dateFlag(command.Flags(), &from, "from", "first `DATE` to take back")
	dateFlag(command.Flags(), &to, "to", "last `DATE` to take back; for one day, the same as --from")
	command.Flags().BoolVar(&request.GPXOnly, "gpx-only", false, "take back only the points from GPX files, and keep the phone's")
	return command
}

func (r retractResult) write(w io.Writer) {
	r.writeDays(w)
	writeNearSpellings(w, "Not retracted", r.NearSpellings)
	if len(r.Files) > 0 {
		fmt.Fprintf(w, "%s %s to failed/, to be filed again or discarded:\n", tense(r.DryRun, "Would move", "Moved"), counted(len(r.Files), "inbox file"))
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
	case r.Finished && r.InboxesUnseen > 0:
		fmt.Fprintln(w, "The retraction is finished, except in those inboxes.")
	case r.Finished:
		fmt.Fprintln(w, "The retraction is finished.")
	case !r.DryRun:
		fmt.Fprintln(w, "The retraction is UNFINISHED. Run the same command again, before you import the correction.")
	}
}

func (r retractResult) writeDays(w io.Writer) {
	fates := map[table.Fate]string{
		table.Destroyed: tense(r.DryRun, "would be destroyed", "destroyed"),
		table.Reverted:  tense(r.DryRun, "would go back", "went back") + " to what the phone gave",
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
