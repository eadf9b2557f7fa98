package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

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
}

type rosterResult struct {
	Entries []staff.Entry `json:"entries"`
}

func (a *app) rosterCommand() *cobra.Command {
	return parentCommand("roster", "Store or show the roster that every import obeys", a.rosterLoadCommand(), a.rosterShowCommand())
}

func (a *app) rosterLoadCommand() *cobra.Command {
	var yes bool
	command := &cobra.Command{
		Use:   "load FILE",
		Short: "Store a roster in the database",
		Long: `Load reads a CSV or .xlsx file and stores it in place of the last one, so that
every import on every host obeys it. Without --yes it only shows the effect. If
any row is bad, nothing is loaded.

It reads the columns Employee id, Email, Device, Time zone, Group, Start date,
End date, Home latitude, Home longitude and Former ids. Only the first is needed.

Stored points that the new roster rules out are removed, unless a hold keeps them.
Someone who is missing from the file keeps their rules and ids for as long as they
have days or a hold. Load never creates a database; "crumbs migrate" does.`,
		Example: `  crumbs roster load staff.xlsx
  crumbs roster load staff.xlsx --yes`,
		Args: func(command *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("%s takes one file", command.CommandPath())
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error {
			file, err := roster.LoadFile(args[0])
			if err != nil {
				return fmt.Errorf("nothing was loaded: %w", err)
			}
			return a.withDB(command.Context(), pg.Open, func(db *pg.DB) error {
				change, err := pipeline.LoadRoster(command.Context(), db, file, yes)
				if err != nil {
					return err
				}
				result := rosterLoadResult{!yes, file.Ignored, change}
				return show(a, result, result.write)
			})
		},
	}
	confirmFlags(command, &yes, "store the roster; points that it removes cannot be brought back")
	return command
}

func (r *rosterLoadResult) write(w io.Writer) {
	line := func(label string, n int) { countLine(w, label, int64(n)) }
	line("People in the file", r.Listed+r.Erased)
	line("Entries added", r.Added)
	line("Entries changed", r.Changed)
	line("Not in the file, kept for days or a hold", r.Kept)
	line("Not in the file, dropped", r.Dropped)
	if r.Erased > 0 {
		line("Leavers who were erased, not loaded", r.Erased)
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
	switch {
	case r.IsEmpty():
		fmt.Fprintln(w, "That is already the roster.")
	case r.DryRun:
		fmt.Fprintln(w, "Nothing was changed. Add --yes to load the roster.")
	default:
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
		Long: `Show prints the roster that is stored, with homes and emails. The ledger notes
that it ran. An EMPLOYEE may be given by a former id.`,
		ValidArgsFunction: cobra.NoFileCompletions,
		Args: func(command *cobra.Command, args []string) error {
			if len(args) == 0 {
				return nil
			}
			return oneEmployee(command, args)
		},
		RunE: func(command *cobra.Command, args []string) error {
			return a.withDB(command.Context(), pg.Open, func(db *pg.DB) error {
				entries, err := pipeline.ShowRoster(command.Context(), db, strings.Join(args, ""))
				if err != nil {
					return err
				}
				return show(a, rosterResult{entries}, func(w io.Writer) {
					switch {
					case len(entries) > 0:
						writeEntries(w, entries)
					case len(args) > 0:
						fmt.Fprintln(w, "The roster has no entry with this id.")
					default:
						fmt.Fprintln(w, "No roster is stored. `crumbs roster load FILE` stores one.")
					}
				})
			})
		},
	}
}

func writeEntries(w io.Writer, entries []staff.Entry) {
	date := func(d day.Date) string {
		if d == 0 {
			return ""
		}
		return d.String()
	}
	columns := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(columns, "EMPLOYEE\tFORMER IDS\tSTATUS\tGROUP\tSTART\tEND\tTIME ZONE\tHOME\tEMAILS\tDEVICES")
	for _, e := range entries {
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
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	columns.Flush()
}
