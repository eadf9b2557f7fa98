package main

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"crumbs/model/ledger"
	"crumbs/model/redact"
	"crumbs/pg"
	"crumbs/pipeline/verify"
)

func (a *app) incidentCommand() *cobra.Command {
	return parentCommand("incident", "List and close faults, such as a day edited by hand", a.incidentListCommand(), a.incidentCloseCommand())
}

func (a *app) incidentListCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the open faults, and the incidents that were closed",
		Long: `List checks what has changed since the last check, and shows each fault that is
open. A fault stays open until "crumbs incident close", even if it was undone.`,
		RunE: func(command *cobra.Command, _ []string) error {
			return a.showJob(command.Context(), func(ctx context.Context, db *pg.DB) (result, error) {
				list, err := verify.ListIncidents(ctx, db)
				return incidentsResult{list}, err
			})
		},
	}
}

type incidentsResult struct{ verify.Incidents }

func (r incidentsResult) write(w io.Writer) {
	if writeOpenFaults(w, r.Open, r.Details); len(r.Open) > 0 {
		fmt.Fprintln(w, "Find the cause, then see what `crumbs incident close --ref REF` would do.")
	}
	if len(r.Closed) > 0 {
		fmt.Fprintln(w, "\nClosed:")
	}
	for _, incident := range r.Closed {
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

type closingResult struct {
	DryRun bool `json:"dryRun"`
	verify.Closing
}

func (a *app) incidentCloseCommand() *cobra.Command {
	var ref string
	command := &cobra.Command{
		Use:   "close --ref REF",
		Short: "Repair what can be repaired, and close the open faults",
		Long: `Close puts crumbs' tables and access rules back in order, and destroys the days
that were edited or added by hand, unless a hold keeps them. This cannot be
undone. Reports of periods up to now stay not compliant; later ones can pass.

The exit code is 4 if a fault could not be repaired.`,
		Example: `  crumbs incident close --ref INC-2041
  crumbs incident close --ref INC-2041 --yes`,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := required(command, "ref"); err != nil {
				return err
			}
			return a.showJob(command.Context(), func(ctx context.Context, db *pg.DB) (result, error) {
				closing, err := verify.CloseIncident(ctx, db, ref, !a.isPreview())
				return closingResult{a.isPreview(), closing}, err
			})
		},
	}
	referenceFlag(command.Flags(), &ref, "ref", "`REF` of your own record of the incident, such as a ticket; reports leave it out")
	return command
}

func (r closingResult) nothingToDo() bool { return len(r.Faults) == 0 }

func (r closingResult) verdict() error { return notCompliantIf(len(r.Remaining) > 0) }

func (r closingResult) write(w io.Writer) {
	if writeOpenFaults(w, r.Faults, r.Details); len(r.Faults) == 0 {
		return
	}
	fmt.Fprintln(w, "Steps:")
	for _, step := range append(r.Steps, "record the faults as closed, and check from here on") {
		fmt.Fprintf(w, "  %s\n", step)
	}
	if r.DryRun {

		return
	}
	fmt.Fprintf(w, "Closed in ledger entry %d. Periods that began before now stay not compliant.\n", r.Entry)
	writeList(w, "These steps failed:", r.Failures, len(r.Failures))
	writeList(w, "Still open, as a new incident:", r.Remaining, len(r.Remaining))
}
