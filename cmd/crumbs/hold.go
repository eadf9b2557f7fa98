package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"unicode"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"crumbs/model/day"
	"crumbs/model/redact"
	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline"
)

const maxCaseBytes = 200

type holdsResult struct {
	Holds []retention.NamedHold `json:"holds"`
}

type releaseResult struct {
	DryRun    bool                  `json:"dryRun"`
	Released  []retention.NamedHold `json:"released"`
	NextPurge purgeResult           `json:"nextPurge"`
}

func (a *app) holdCommand() *cobra.Command {
	return parentCommand("hold", "Keep days past their expiry, for a legal case or a backfill",
		a.holdAddCommand(), a.holdListCommand(), a.holdReleaseCommand())
}

func caseFlag(command *cobra.Command, into *string) {
	command.Flags().Func("case", "`REF` of the case; it stays out of the ledger and reports", func(text string) error {
		*into = strings.TrimSpace(text)
		if *into == "" || len(text) > maxCaseBytes || !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
			return fmt.Errorf("a case reference is one line of 1 to %d bytes", maxCaseBytes)
		}
		return nil
	})
	cobra.CheckErr(command.MarkFlagRequired("case"))
}

func (a *app) holdAddCommand() *cobra.Command {
	var (
		hold      retention.NamedHold
		confirmed bool
	)
	command := &cobra.Command{
		Use:   "add EMPLOYEE|--everyone --case REF",
		Short: "Place a hold",
		Long: `A hold keeps the days that it covers from purges and erasures until it is
released, and lets an import store them even if they have expired. Expired days
stay hidden, except from "crumbs get --include-held".

It covers every id that the roster has for the employee.

It never creates a database. Before a first backfill, run "crumbs migrate".`,
		Example: `  crumbs hold add E-4412 --case 2026-117
  crumbs hold add --everyone --case backfill --from 2025-01-01 --to 2026-11-30`,
		ValidArgsFunction: cobra.NoFileCompletions,
		Args: func(command *cobra.Command, args []string) error {
			if hold.Everyone == (len(args) > 0) {
				return errors.New("give either an employee id or --everyone")
			} else if hold.Everyone {
				return nil
			}
			hold.Employee = args[0]
			return oneEmployee(command, args)
		},
		RunE: func(command *cobra.Command, _ []string) error {
			if err := checkPeriod(hold.From, hold.To); err != nil {
				return err
			}
			return a.withDB(command.Context(), pg.Open, func(db *pg.DB) error {
				placed, err := pipeline.PlaceHold(command.Context(), db, hold, confirmed)
				if err != nil {
					return err
				}
				return show(a, placed, func(w io.Writer) { writePlaced(w, &placed) })
			})
		},
	}
	caseFlag(command, &hold.Case)
	command.Flags().BoolVar(&confirmed, "yes", false, "place it even if --from lies in the future")
	command.Flags().BoolVar(&hold.Everyone, "everyone", false, "hold every employee's days")
	dateFlag(command.Flags(), &hold.From, "from", "first `DATE` held (default: no limit)")
	dateFlag(command.Flags(), &hold.To, "to", "last `DATE` held (default: no limit)")
	return command
}

func writePlaced(w io.Writer, hold *pipeline.PlacedHold) {
	title := "Placed this hold:"
	if len(hold.OtherIDs) > 0 {
		title = "Placed this hold on each of the employee's ids:"
	}
	writeHolds(w, title, append([]retention.NamedHold{hold.NamedHold}, hold.OtherIDs...))
	fmt.Fprintf(w, "It covers %s.\n", counted(hold.StoredDays, "stored day"))
	if hold.OtherDays > 0 {
		fmt.Fprintf(w, "Not held: %s of the employee outside its dates.\n", counted(hold.OtherDays, "day"))
	} else if hold.StoredDays == 0 && !hold.Everyone {
		fmt.Fprintln(w, noDayStored)
	}
	writeNearSpellings(w, "Not held", hold.NearSpellings)
}

func (a *app) holdListCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the holds in force",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return a.withDB(command.Context(), pg.Open, func(db *pg.DB) error {
				holds, err := db.Holds(command.Context())
				if err != nil {
					return err
				}
				return show(a, holdsResult{holds}, func(w io.Writer) { writeHolds(w, counted(len(holds), "hold")+" in force.", holds) })
			})
		},
	}
}

func (a *app) holdReleaseCommand() *cobra.Command {
	var (
		caseRef     string
		dryRun, yes bool
	)
	command := &cobra.Command{
		Use:   "release --case REF",
		Short: "Release the holds of a case",
		Long: `Release ends every hold of a case and says what the next purge will destroy. It
destroys nothing itself, so until that purge a new hold can still keep the days.
On a terminal it asks first if that purge would destroy anything.`,
		Example: `  crumbs hold release --case 2026-117 --dry-run
  crumbs hold release --case 2026-117`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			ctx := command.Context()
			return a.withDB(ctx, pg.Open, func(db *pg.DB) error {
				if !dryRun && !yes && term.IsTerminal(int(os.Stdin.Fd())) {
					if err := a.confirmRelease(ctx, db, caseRef); err != nil {
						return err
					}
				}
				holds, next, err := pipeline.ReleaseHolds(ctx, db, caseRef, dryRun)
				if err != nil {
					return err
				}
				result := releaseResult{dryRun, holds, purgeResult{true, next}}
				return show(a, result, result.write)
			})
		},
	}
	caseFlag(command, &caseRef)
	command.Flags().BoolVar(&dryRun, "dry-run", false, "say what would follow, but release nothing")
	command.Flags().BoolVar(&yes, "yes", false, "do not ask")
	command.MarkFlagsMutuallyExclusive("yes", "dry-run")
	return command
}

func (a *app) confirmRelease(ctx context.Context, db *pg.DB, caseRef string) error {
	holds, next, err := pipeline.ReleaseHolds(ctx, db, caseRef, true)
	if err != nil || next.Expired+next.Erased+next.TrimmedDays+next.Files.Destroyed == 0 && len(next.LockedDates) == 0 {
		return err
	}
	writeHolds(a.stderr, "About to release:", holds)
	purgeResult{true, next}.write(a.stderr)
	fmt.Fprint(a.stderr, "That cannot be undone. Release? [y/N] ")
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n') // no answer is a no
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answers:
		if answer == "y" || answer == "yes" {
			return nil
		}
	case <-ctx.Done():
	}
	return errors.New("nothing was released")
}

func (r releaseResult) write(w io.Writer) {
	title := "Released:"
	if r.DryRun {
		title = "Dry run: nothing was released. Would release:"
	}
	writeHolds(w, title, r.Released)
	r.NextPurge.write(w)
}

func writeHolds(w io.Writer, title string, holds []retention.NamedHold) {
	fmt.Fprintln(w, title)
	if len(holds) == 0 {
		return
	}
	orAny := func(date *day.Date) string {
		if date == nil {
			return "any"
		}
		return date.String()
	}
	columns := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(columns, "HOLD\tCASE\tEMPLOYEE\tFROM\tTO\tPLACED")
	for _, hold := range holds {
		who := redact.Printable(hold.Employee)
		if hold.Everyone {
			who = "(everyone)"
		}
		fmt.Fprintf(columns, "%d\t%s\t%s\t%s\t%s\t%s\n", hold.Number, hold.Case, who, orAny(hold.From), orAny(hold.To), moment(hold.PlacedAt))
	}
	columns.Flush()
}
