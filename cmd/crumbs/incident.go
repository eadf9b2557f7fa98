package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"crumbs/model/ledger"
	"crumbs/model/redact"
	"crumbs/pg"
	"crumbs/pipeline/verify"
)

const maxRefBytes = 200

func (a *app) incidentCommand() *cobra.Command {
	return parentCommand("incident", "List and close faults, such as a row edited by hand", a.incidentListCommand(), a.incidentCloseCommand())
}

func (a *app) incidentListCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "Show the open faults, and the incidents that were closed",
		Long: `List checks what has changed since the last check, and shows each fault that is
open. A fault stays open until "crumbs incident close", even if it was undone.`,
		Example: `  crumbs incident list`,
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return a.withDB(command.Context(), pg.Open, func(db *pg.DB) error {
				list, err := verify.ListIncidents(command.Context(), db)
				if err != nil {
					return err
				}
				return show(a, list, func(w io.Writer) { writeIncidents(w, &list) })
			})
		},
	}
}

func writeIncidents(w io.Writer, list *verify.Incidents) {
	if writeOpenFaults(w, list.Open, list.Details); len(list.Open) > 0 {
		fmt.Fprintln(w, "Find the cause, then see what `crumbs incident close --ref REF` would do.")
	}
	if len(list.Closed) > 0 {
		fmt.Fprintln(w, "\nClosed:")
	}
	for _, incident := range list.Closed {
		var codes []string
		for _, fault := range incident.Faults {
			codes = append(codes, fault.Code.String())
		}
		fmt.Fprintf(w, "  %s  entry %d  %s  %s\n", moment(incident.ClosedAt), incident.Entry, redact.Printable(incident.Ref), strings.Join(codes, ", "))
	}
}

func writeOpenFaults(w io.Writer, faults []ledger.RecordedFault, details []string) {
	if len(faults) == 0 {
		fmt.Fprintln(w, "No fault is open.")
		return
	}
	fmt.Fprintln(w, "Open faults:")
	for _, fault := range faults {
		fmt.Fprintf(w, "  %-19s found %s: %s\n", fault.Code, moment(fault.FoundAt), fault.Code.Label())
	}
	writeList(w, "In detail:", details, len(details))
}

// writeList shows the first few of total lines.
func writeList(w io.Writer, title string, lines []string, total int) {
	if total > 0 {
		fmt.Fprintln(w, title)
	}
	for _, line := range lines[:min(len(lines), linesShown)] {
		fmt.Fprintf(w, "  %s\n", line)
	}
	if more := total - linesShown; more > 0 {
		fmt.Fprintf(w, "  and %s more; --json lists more of them\n", grouped(more))
	}
}

type closingResult struct {
	DryRun bool `json:"dryRun"`
	verify.Closing
}

func (a *app) incidentCloseCommand() *cobra.Command {
	var (
		ref string
		yes bool
	)
	command := &cobra.Command{
		Use:   "close --ref REF",
		Short: "Repair what can be repaired, and start a new baseline",
		Long: `Close records the open faults, reinstalls crumbs' own database objects, revokes
grants of its secrets, and destroys the edited or added rows that no hold keeps.
Periods up to now stay not compliant, and later ones can pass. Without --yes it
only lists the steps. The exit code is 4 if a fault could not be repaired.`,
		Example: `  crumbs incident close --ref INC-2041
  crumbs incident close --ref INC-2041 --yes`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if ref = strings.TrimSpace(ref); ref == "" || len(ref) > maxRefBytes || ref != strings.ToValidUTF8(ref, "") {
				return usagef("--ref must name your record of the incident, such as a ticket, in at most %d bytes", maxRefBytes)
			}
			return a.withDB(command.Context(), pg.Open, func(db *pg.DB) error {
				closing, err := verify.CloseIncident(command.Context(), db, ref, yes)
				if err != nil {
					return err
				}
				result := closingResult{!yes, closing}
				if err = show(a, result, result.write); len(closing.Remaining) > 0 {
					return cmp.Or(err, error(errNotCompliant))
				}
				return err
			})
		},
	}
	command.Flags().StringVar(&ref, "ref", "", "`REF` of your own record, such as a ticket; reports and the ledger leave it out")
	confirmFlags(command, &yes, "make the repairs; destroyed rows cannot be brought back")
	return command
}

func (r closingResult) write(w io.Writer) {
	if writeOpenFaults(w, r.Faults, r.Details); len(r.Faults) == 0 {
		return
	}
	fmt.Fprintln(w, "Steps:")
	for _, step := range append(r.Steps, "record the faults and start a new baseline") {
		fmt.Fprintf(w, "  %s\n", step)
	}
	if r.DryRun {
		fmt.Fprintln(w, "Nothing was repaired. Add --yes to close the incident.")
		return
	}
	fmt.Fprintf(w, "Closed in ledger entry %d. Periods that began before now stay not compliant.\n", r.Entry)
	writeList(w, "These steps failed:", r.Failures, len(r.Failures))
	writeList(w, "Still open, as a new incident:", r.Remaining, len(r.Remaining))
}
