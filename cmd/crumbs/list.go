package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"crumbs/model/redact"
	"crumbs/pg"
	"crumbs/pipeline"
)

func (a *app) listCommand() *cobra.Command {
	var query pipeline.ListQuery
	command := &cobra.Command{
		Use:   "list",
		Short: "List who is stored, and whose phone needs attention",
		Long: `List shows how many days are stored of each employee, their first and last date,
and the numbers of the holds on them. It reads no trail.

SILENT is the number of whole days since the employee's last stored day.
PHONE says whether the phone deletes its own expired days, as far as its latest
export shows. KEEPS EXPIRED DAYS means that it does not.`,
		Example: `  crumbs list
  crumbs list --silent-for 3d
  crumbs list --keeps-expired`,
		RunE: func(command *cobra.Command, _ []string) error {
			return a.showJob(command.Context(), func(ctx context.Context, db *pg.DB) (result, error) {
				listing, err := pipeline.List(ctx, db, query)
				return listResult{listing}, err
			})
		},
	}
	daysFlag(command.Flags(), &query.SilentFor, "silent-for", "only those who have sent nothing for `N` days or more")
	command.Flags().BoolVar(&query.KeepsExpired, "keeps-expired", false, "only those whose phone keeps expired days")
	return command
}

type listResult struct{ pipeline.Listing }

func (r listResult) write(w io.Writer) {
	var (
		rows [][]string
		days int64
	)
	for i := range r.Employees {
		e := &r.Employees[i]
		first, last, silent := "-", "-", "-"
		if days += e.Days; e.Days > 0 {
			first, last = e.First.String(), e.Last.String()
		}
		if e.SilentDays != nil && *e.SilentDays > 0 {
			silent = fmt.Sprint(*e.SilentDays, "d")
		}
		var ids, holds []string
		for _, id := range slices.Concat([]string{e.Employee}, e.OtherSpellings, e.FormerIDs) {
			ids = append(ids, redact.Printable(id))
		}
		for _, number := range e.Holds {
			holds = append(holds, fmt.Sprint(number))
		}
		rows = append(rows, []string{strings.Join(ids, ", "), storedDays(e), first, last, silent, cmp.Or(strings.Join(holds, ","), "-"), phonesInWords(e.Phones)})
	}
	writeTable(w, []string{"EMPLOYEE", "DAYS", "FIRST", "LAST", "SILENT", "HOLDS", "PHONE"}, rows)
	fmt.Fprintf(w, "%s, with %s.\n", counted(len(r.Employees), "employee"), counted(days, "stored day"))
	if r.UnnamedPhones > 0 {
		fmt.Fprintf(w, "Not named: %s with expired days, whose employee has no stored day.\n", counted(r.UnnamedPhones, "phone"))
	}
}

func storedDays(e *pipeline.ListedEmployee) string {
	if hidden := nonZero(labelled{e.HeldDays, "held"}, labelled{e.DaysAwaitingPurge, "to purge"}); hidden != "" {
		return grouped(e.Days) + " (" + hidden + ")"
	}
	return grouped(e.Days)
}

func phonesInWords(phones []pipeline.ListedPhone) string {
	var each []string
	for _, p := range phones {
		text := nonZero(labelled{p.NoExpiry, "with no expiry"}, labelled{p.KeptExpired, "expired before its last write"}, labelled{p.ExpiredSince, "expired since its last write"})
		if p.KeepsExpired {
			text = "KEEPS EXPIRED DAYS: " + text
		}
		if text = cmp.Or(text, "no expired day"); len(phones) > 1 {
			text += " (last write " + moment(p.LastWrite) + ")"
		}
		each = append(each, text)
	}
	return cmp.Or(strings.Join(each, "; "), "not checked")
}

type labelled struct {
	count int64
	label string
}

// nonZero writes "2 held, 1 to purge".
func nonZero(counts ...labelled) string {
	var parts []string
	for _, c := range counts {
		if c.count > 0 {
			parts = append(parts, grouped(c.count)+" "+c.label)
		}
	}
	return strings.Join(parts, ", ")
}
