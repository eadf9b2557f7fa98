package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"crumbs/model/redact"
	"crumbs/pg"
	"crumbs/pipeline"
)

func (a *app) listCommand() *cobra.Command {
	var query pipeline.ListQuery
	command := &cobra.Command{
		Use:   "list",
		Short: "List who is stored, and whose phone is silent or keeps expired days",
		Long: `List shows each employee's stored days, their first and last date, and holds.
It reads no trail.

SILENT counts the whole dates, in UTC, between an employee's last day and today.
PHONE says what the phone's latest exported database showed: days with no expiry
set stay on it for ever, and days that had expired before its last write should
have been gone. Days that expired since prove nothing.`,
		Example: `  crumbs list
  crumbs list --silent-for 3d
  crumbs list --keeps-expired`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return a.withDB(command.Context(), pg.Open, func(db *pg.DB) error {
				listing, err := pipeline.List(command.Context(), db, query)
				if err != nil {
					return err
				}
				return show(a, listing, func(w io.Writer) { writeListing(w, &listing) })
			})
		},
	}
	command.Flags().Func("silent-for", "only those who have sent no day for `DAYS`, such as 3d", func(text string) (err error) {
		query.SilentFor, err = parseDays(text)
		return err
	})
	command.Flags().BoolVar(&query.KeepsExpired, "keeps-expired", false, "only those whose phone keeps expired days")
	return command
}

// parseDays reads 3d, 3, "3 days" or 72h.
func parseDays(text string) (int, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	unit := strings.TrimLeft(text, "0123456789")
	n, err := strconv.Atoi(strings.TrimSuffix(text, unit))
	perDay := map[string]int{"": 1, "d": 1, "day": 1, "days": 1, "h": 24}[strings.TrimSpace(unit)]
	if err != nil || n == 0 || perDay == 0 || n%perDay != 0 {
		return 0, errors.New("give a whole number of days from 1 up, such as 3d")
	}
	return n / perDay, nil
}

func writeListing(w io.Writer, listing *pipeline.Listing) {
	columns := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if len(listing.Employees) > 0 {
		fmt.Fprintln(columns, "EMPLOYEE\tDAYS\tFIRST\tLAST\tSILENT\tHOLDS\tPHONE")
	}
	var days int64
	for i := range listing.Employees {
		e := &listing.Employees[i]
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
		fmt.Fprintf(columns, "%s\t%s\t%s\t%s\t%s\t%s\t%s\n",
			strings.Join(ids, ", "), storedDays(e), first, last, silent, cmp.Or(strings.Join(holds, ","), "-"), phonesInWords(e.Phones))
	}
	columns.Flush()
	fmt.Fprintf(w, "%s, with %s.\n", counted(len(listing.Employees), "employee"), counted(days, "stored day"))
	if listing.UnnamedPhones > 0 {
		fmt.Fprintf(w, "Not named: %s with expired days, whose employee has no stored day.\n", counted(listing.UnnamedPhones, "phone"))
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
			text += " (last write " + p.LastWrite.Format("2006-01-02") + ")"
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
