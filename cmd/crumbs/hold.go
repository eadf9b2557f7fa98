package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"crumbs/model/day"
	"crumbs/model/redact"
	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline"
)

func (a *app) holdCommand() *cobra.Command {
	return parentCommand("hold", "Keep days past their expiry, such as for a legal case",
		a.holdAddCommand(), a.holdListCommand(), a.holdReleaseCommand())
}

func (a *app) holdAddCommand() *cobra.Command {
	var hold retention.NamedHold
	command := &cobra.Command{
		Use:   "add EMPLOYEE|--everyone --case REF",
		Short: "Place a hold",
		Long: `A hold keeps the days that it covers from purges and erasures until it is
released. It takes effect at once, and covers the employee's former ids in the
roster too. Held days that have expired stay hidden, except from "crumbs export"
and "crumbs get --include-held".

Under a hold, an import stores even days that have already expired. To place one
before the first import, create the database with "crumbs migrate".`,
		Example: `  crumbs hold add E-4412 --case 2026-117
  crumbs hold add --everyone --case backfill --from 2025-01-01 --to 2026-11-30`,
		Args:              employeeOr("everyone"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, args []string) error {
			if hold.Employee = strings.Join(args, ""); hold.Employee == "" && !hold.Everyone {
				return usagef("hold add needs either one employee id or --everyone")
			} else if err := cmp.Or(required(command, "case"), checkPeriod(hold.From, hold.To)); err != nil {
				return err
			}
			return a.showJob(command.Context(), func(ctx context.Context, db *pg.DB) (result, error) {
				placed, err := pipeline.PlaceHold(ctx, db, hold, a.yes)
				return placedResult{placed}, err
			})
		},
	}
	flags := command.Flags()
	referenceFlag(flags, &hold.Case, "case", "`REF` of the case, such as its number; reports leave it out")
	flags.BoolVar(&hold.Everyone, "everyone", false, "hold every employee's days")
	dateFlag(flags, &hold.From, "from", "first `DATE` held (default: no limit)")
	dateFlag(flags, &hold.To, "to", "last `DATE` held (default: no limit)")
	flags.BoolVar(&a.yes, "yes", false, "go ahead even if --from lies in the future")
	return command
}

type placedResult struct{ pipeline.PlacedHold }

func (r placedResult) write(w io.Writer) {
	title := "Placed this hold:"
	if len(r.OtherIDs) > 0 {
		title = "Placed this hold on each of the employee's ids:"
	}
	writeHolds(w, title, append([]retention.NamedHold{r.NamedHold}, r.OtherIDs...))
	fmt.Fprintf(w, "It covers %s.\n", counted(r.StoredDays, "stored day"))
	if r.OtherDays > 0 {
		fmt.Fprintf(w, "Not held: %s of the employee outside its dates.\n", counted(r.OtherDays, "day"))
	} else if r.StoredDays == 0 && !r.Everyone {
		fmt.Fprintln(w, noDayStored)
	}
	writeNearSpellings(w, "Not held", r.NearSpellings)
}

func (a *app) holdListCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the holds in force",
		RunE: func(command *cobra.Command, _ []string) error {
			return a.showJob(command.Context(), func(ctx context.Context, db *pg.DB) (result, error) {
				holds, err := db.Holds(ctx)
				return holdsResult{holds}, err
			})
		},
	}
}

type holdsResult struct {
	Holds []retention.NamedHold `json:"holds"`
}

func (r holdsResult) write(w io.Writer) {
	writeHolds(w, counted(len(r.Holds), "hold")+" in force.", r.Holds)
}

func (a *app) holdReleaseCommand() *cobra.Command {
	var caseRef string
	command := &cobra.Command{
		Use:   "release --case REF",
		Short: "Release the holds of a case",
		Long: `Release ends every hold of a case and says what the next purge will destroy. It
destroys nothing itself, so until that purge a new hold can still keep the days.
On a terminal it asks first if that purge would destroy anything.`,
		Example: `  crumbs hold release --case 2026-117 --dry-run
  crumbs hold release --case 2026-117`,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := required(command, "case"); err != nil {
				return err
			}
			return a.showJob(command.Context(), func(ctx context.Context, db *pg.DB) (result, error) {
				if !a.isPreview() && !a.yes && term.IsTerminal(int(os.Stdin.Fd())) {
					if err := a.confirmRelease(ctx, db, caseRef); err != nil {
						return nil, err
					}
				}
				return releaseHolds(ctx, db, caseRef, a.isPreview())
			})
		},
	}
	referenceFlag(command.Flags(), &caseRef, "case", "`REF` of the case, as \"crumbs hold list\" shows it")
	command.Flags().BoolVar(&a.yes, "yes", false, "go ahead without asking")
	return command
}

type releaseResult struct {
	DryRun    bool                  `json:"dryRun"`
	Released  []retention.NamedHold `json:"released"`
	NextPurge *purgeResult          `json:"nextPurge"`
}

func releaseHolds(ctx context.Context, db *pg.DB, caseRef string, dryRun bool) (releaseResult, error) {
	holds, next, err := pipeline.ReleaseHolds(ctx, db, caseRef, dryRun)
	return releaseResult{dryRun, holds, newPurgeResult(&next, true)}, err
}

func (a *app) confirmRelease(ctx context.Context, db *pg.DB, caseRef string) error {
	preview, err := releaseHolds(ctx, db, caseRef, true)
	if err != nil || !preview.NextPurge.hasWork() {
		return err
	}
	preview.write(a.stderr)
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
	writeHolds(w, tense(r.DryRun, "Would release:", "Released:"), r.Released)
	r.NextPurge.write(w)
}

func writeHolds(w io.Writer, title string, holds []retention.NamedHold) {
	var rows [][]string
	for _, hold := range holds {
		who := redact.Printable(hold.Employee)
		if hold.Everyone {
			who = "(everyone)"
		}
		rows = append(rows, []string{fmt.Sprint(hold.Number), hold.Case, who, dateOrAny(hold.From), dateOrAny(hold.To), moment(hold.PlacedAt)})
	}
	fmt.Fprintln(w, title)
	writeTable(w, []string{"HOLD", "CASE", "EMPLOYEE", "FROM", "TO", "PLACED"}, rows)
}

func dateOrAny(date *day.Date) string {
	if date == nil {
		return "any"
	}
	return date.String()
}
