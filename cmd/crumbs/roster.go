package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"crumbs/importers/roster"
	"crumbs/model/day"
	"crumbs/model/redact"
	"crumbs/model/staff"
	"crumbs/pg"
	"crumbs/pipeline"
)

type rosterLoadResult struct {
	DryRun         bool     `json:"dryRun"`
	IgnoredColumns []string `json:"ignoredColumns"`
	pipeline.RosterChange
	DaysHeld int64 `json:"daysHeld"` // keptByHold, as other commands call it
}

type rosterResult struct {
	Entries []staff.Entry `json:"entries"`
	ofOne   bool
}

func (a *app) rosterCommand() *cobra.Command {
	return parentCommand("roster", "Load or show the staff list: groups, dates, homes and devices", a.rosterLoadCommand(), a.rosterShowCommand())
}

func (a *app) rosterLoadCommand() *cobra.Command {

	return &cobra.Command{
		Use:   "load FILE",
		Short: "Store a roster in the database",
		Long: `Load stores a CSV or .xlsx file as the roster, in place of the last one. Every
import on every host then obeys it. If any row is bad, nothing is loaded.

It reads the columns Employee id, Email, Device, Time zone, Group, Start date,
End date, Home latitude, Home longitude and Former ids. Only the first is
needed.

Stored points that the new roster rules out are removed, unless a hold keeps
them. This cannot be undone. Someone who is missing from the file keeps their
entry for as long as they have stored days or a hold.`,
		Example: `  crumbs roster load staff.xlsx
  crumbs roster load staff.xlsx --yes`,
		Args: arguments("a file", 1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			file, err := roster.LoadFile(args[0])
			if err != nil {
				return fmt.Errorf("nothing was loaded: %w", err)
			}
			return a.showJob(command.Context(), func(ctx context.Context, db *pg.DB) (result, error) {
				change, err := pipeline.LoadRoster(ctx, db, file, !a.isPreview())
				return &rosterLoadResult{a.isPreview(), file.Ignored, change, change.Held}, err
			})
		},
	}
}

func (r *rosterLoadResult) nothingToDo() bool { return r.IsEmpty() }

func (r *rosterLoadResult) write(w io.Writer) {

	countLine(w, "People in the file", r.Listed+r.Erased)
	countLine(w, "Entries added", r.Added)
	countLine(w, "Entries changed", r.Changed)
	countLine(w, "Not in the file, kept for days or a hold", r.Kept)
	countLine(w, "Not in the file, dropped", r.Dropped)
	if r.Erased > 0 {
		countLine(w, "Leavers who were erased, not loaded", r.Erased)
	}
	fmt.Fprintln(w)
	coverage := func(label string, before, after int) {
		fmt.Fprintf(w, "%-38s %19s\n", "Entries with "+label, changeOf(grouped(before), grouped(after)))
	}
	coverage("a time zone", r.Before.Zones, r.After.Zones)
	coverage("a group", r.Before.Groups, r.After.Groups)
	coverage("a start or end date", r.Before.Dates, r.After.Dates)
	coverage("a home", r.Before.Homes, r.After.Homes)
	coverage("former ids", r.Before.FormerIDs, r.After.FormerIDs)
	r.writeGroups(w)
	if len(r.IgnoredColumns) > 0 {
		fmt.Fprintf(w, "\nColumns ignored: %s.\n", redact.Printable(strings.Join(r.IgnoredColumns, ", ")))
	}
	for _, hold := range r.NewHolds {
		fmt.Fprintf(w, "The hold of case %s extends to %s, another id of its employee.\n", hold.Case, redact.Printable(hold.Employee))
	}
	for _, id := range r.PartlyErased {
		fmt.Fprintf(w, "An erasure covers only some ids of %s. To cover all, erase the employee again.\n", redact.Printable(id))
	}
	writeEffect(w, &r.Effect, r.PulledIn > 0, !r.IsEmpty())
	if r.IsEmpty() {
		fmt.Fprintln(w, "That is already the roster.")
	} else if !r.DryRun {
		fmt.Fprintln(w, "The roster was loaded.")
	}
}

func (r *rosterLoadResult) writeGroups(w io.Writer) {
	const defaultsShown = 10
	if len(r.Groups) > 0 {
		fmt.Fprintln(w)
	}
	defaults := 0
	for _, group := range r.Groups {
		policy := "its own policy"
		if !group.HasPolicy {
			if policy, defaults = "the default policy", defaults+1; defaults > defaultsShown {
				continue
			}
		}
		fmt.Fprintf(w, "Group %s: %s, %s.\n", redact.Printable(group.Name), counted(group.People, "member"), policy)
	}
	if defaults > defaultsShown {
		fmt.Fprintf(w, "Further groups with the default policy: %s.\n", grouped(defaults-defaultsShown))
	}
}

func (a *app) rosterShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "show [EMPLOYEE]",
		Short: "Print the stored roster, or one person's entry",
		Long: `Show prints the stored roster, with homes and emails, so "crumbs log" notes each
use. An EMPLOYEE may be given by a former id.`,
		ValidArgsFunction: cobra.NoFileCompletions,
		Args:              employees(0, 1),
		RunE: func(command *cobra.Command, args []string) error {
			return a.showJob(command.Context(), func(ctx context.Context, db *pg.DB) (result, error) {
				entries, err := pipeline.ShowRoster(ctx, db, strings.Join(args, ""))
				return rosterResult{entries, len(args) > 0}, err
			})
		},
	}
}

func (r rosterResult) write(w io.Writer) {
	if len(r.Entries) == 0 && r.ofOne {
		fmt.Fprintln(w, "The roster has no entry with this id.")
	} else if len(r.Entries) == 0 {
		fmt.Fprintln(w, "No roster is stored. `crumbs roster load FILE` stores one.")
	}
	date := func(d day.Date) string {
		if d == 0 {
			return ""
		}
		return d.String()
	}
	var rows [][]string
	for _, e := range r.Entries {
		var home string
		if e.Home != nil {
			home = fmt.Sprint(e.Home.Lat, ",", e.Home.Lon)
		}
		cells := []string{
			e.ID, strings.Join(e.IDs()[1:], ","), string(e.Status), e.Group, date(e.Start), date(e.End), e.Zone, home,
			strings.Join(e.Emails, ","), strings.Join(e.Devices, ","),
		}
		for i, cell := range cells {
			cells[i] = cmp.Or(redact.Inert(cell), "-")
		}
		rows = append(rows, cells)
	}
	writeTable(w, []string{"EMPLOYEE", "FORMER IDS", "STATUS", "GROUP", "START", "END", "TIME ZONE", "HOME", "EMAILS", "DEVICES"}, rows)
}
