package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"crumbs/model/day"
	"crumbs/model/redact"
	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline"
	"crumbs/pipeline/table"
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
	var hold retention.NamedHold
	command := &cobra.Command{
		Use:   "add EMPLOYEE|--everyone --case REF",
		Short: "Place a hold",
		Long: `A hold keeps the days that it covers from purges and erasures until it is
released, and lets an import store them even if they have expired. Expired days
stay hidden, except from "crumbs get --include-held".`,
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
			return a.withDB(command.Context(), pg.OpenOrCreate, func(db *pg.DB) error {
				if err := pipeline.PlaceHold(command.Context(), db, &hold); err != nil {
					return err
				}
				return a.showPlaced(command.Context(), db, hold)
			})
		},
	}
	caseFlag(command, &hold.Case)
	command.Flags().BoolVar(&hold.Everyone, "everyone", false, "hold every employee's days")
	dateFlag(command.Flags(), &hold.From, "from", "first `DATE` held (default: no limit)")
	dateFlag(command.Flags(), &hold.To, "to", "last `DATE` held (default: no limit)")
	return command
}

// showPlaced counts the employee's days, which shows a mistyped id.
func (a *app) showPlaced(ctx context.Context, db *pg.DB, hold retention.NamedHold) (err error) {
	var days []pg.RowMeta
	if !hold.Everyone {
		if days, err = table.DaysOf(ctx, db, hold.Employee, pg.Filter{}); err != nil {
			return err
		}
	}
	return show(a, hold, func(w io.Writer) {
		if writeHolds(w, "Placed this hold:", []retention.NamedHold{hold}); !hold.Everyone && len(days) == 0 {
			fmt.Fprintln(w, noDayStored)
		} else if !hold.Everyone {
			fmt.Fprintf(w, "The employee has %s in all.\n", counted(len(days), "stored day"))
		}
	})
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
		caseRef string
		result  releaseResult
	)
	command := &cobra.Command{
		Use:   "release --case REF",
		Short: "Release the holds of a case",
		Long: `Release ends every hold of a case and says what the next purge will destroy. It
destroys nothing itself, so until that purge a new hold can still keep the days.`,
		Example: `  crumbs hold release --case 2026-117 --dry-run
  crumbs hold release --case 2026-117`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			ctx := command.Context()
			return a.withDB(ctx, pg.Open, func(db *pg.DB) error {
				holds, next, err := pipeline.ReleaseHolds(ctx, db, caseRef, result.DryRun)
				if err != nil {
					return err
				}
				result.Released, result.NextPurge = holds, purgeResult{true, next}
				return show(a, result, result.write)
			})
		},
	}
	caseFlag(command, &caseRef)
	command.Flags().BoolVar(&result.DryRun, "dry-run", false, "say what would follow, but release nothing")
	return command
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
