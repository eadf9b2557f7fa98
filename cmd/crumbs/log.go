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
	"crumbs/pipeline/operatorlog"
)

// namesInWords is how many employees an entry names, unless it is in JSON.
const namesInWords = 10

func (a *app) logCommand() *cobra.Command {
	var query operatorlog.Query
	command := &cobra.Command{
		Use:   "log",
		Short: "Show who read trails or changed rules, and why",
		Long: `Log shows each time that someone read trails or changed a rule, oldest first:
who, why, and whom it concerned. The policy's log-days says how long an entry is
kept. The entry that placed a hold stays while the hold does.

Once nothing is stored of an employee, the log no longer shows their id, but
--employee still finds their entries.

The exit code is 4 if the log was changed by hand.`,
		Example: `  crumbs log --from 2026-12-01 --to 2026-12-31
  crumbs log --employee E-4412`,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := checkPeriod(query.From, query.To); err != nil {
				return err
			}
			return a.showJob(command.Context(), func(ctx context.Context, db *pg.DB) (result, error) {
				log, err := operatorlog.ReadNamed(ctx, db, query)
				return logResult{log}, err
			})
		},
	}
	employeeFlag(command.Flags(), &query.Employee, "only what concerned this `ID`, or all employees at once")
	dateFlag(command.Flags(), &query.From, "from", "first `DATE`, in UTC")
	dateFlag(command.Flags(), &query.To, "to", "last `DATE`, in UTC")
	return command
}

var logStateNotes = map[ledger.LogState]string{
	ledger.LogEdited:     "EDITED BY HAND: the name, reason and employees cannot be relied on",
	ledger.LogMissing:    "REMOVED BY HAND: the name, reason and employees are lost",
	ledger.LogUnrecorded: "made by a version of crumbs that kept no log",
}

type logResult struct{ operatorlog.Named }

func (r logResult) verdict() error { return notCompliantIf(r.Damaged) }

func (r logResult) write(w io.Writer) {
	for i := range r.Entries {
		entry := &r.Entries[i]
		fmt.Fprintf(w, "%s  entry %d: %s\n", moment(entry.At), entry.Entry, oneLine(entry.Action))
		line := func(label, text string) {
			if text != "" {
				fmt.Fprintf(w, "  %-10s %s\n", label+":", oneLine(text))
			}
		}
		line("By", entry.By)
		if entry.Account != entry.By {
			line("Login", entry.Account)
		}
		line("Concerned", concerned(entry))
		line("Reason", entry.Reason)
		line("Note", logStateNotes[entry.State])
	}
	if len(r.Entries) == 0 {
		fmt.Fprintln(w, "No entry matches.")
	}
	fmt.Fprintf(w, "The log keeps an entry for %s. Reads in SQL that did not start from crumbs are not in it.\n", counted(r.LogDays, "day"))
	if r.Unattributed > 0 {
		fmt.Fprintf(w, "Not shown: %s of which it is not known whom they concerned; leave out --employee to see them.\n", counted(r.Unattributed, "action"))
	}
	if r.Damaged {
		fmt.Fprintln(w, "The log or the ledger was changed by hand, so this may not be all; run `crumbs incident list`.")
	}
}

func concerned(entry *operatorlog.NamedEntry) string {
	if entry.Everyone {
		return "(everyone)"
	}
	var names []string
	for _, id := range entry.Employees[:min(len(entry.Employees), namesInWords)] {
		names = append(names, redact.Printable(id))
	}
	switch more := len(entry.Employees) - len(names) + entry.Unnamed; {
	case more == 0:
		return strings.Join(names, ", ")
	case len(names) == 0:
		return "(" + counted(more, "employee") + " with nothing stored)"
	default:
		return strings.Join(names, ", ") + " and " + grouped(more) + " more"
	}
}

// oneLine keeps text that was edited in the database from posing as another line.
func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
