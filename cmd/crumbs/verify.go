package main

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"crumbs/pg"
	"crumbs/pipeline"
	"crumbs/pipeline/verify"
)

// verifyResult has valid, as the results for a report and for a receipt do.
type verifyResult struct {
	Valid bool `json:"valid"`
	*verify.Result
}

func (a *app) verifyCommand() *cobra.Command {
	var report, key, against, receipt, employee string
	command := &cobra.Command{
		Use:   "verify",
		Short: "Check the database, a signed file or a receipt for tampering",
		Long: `Verify checks that nobody has edited, added or removed anything by hand: a day,
the roster, crumbs' tables and access rules, or the ledger, which is the record
of all that crumbs did. What it finds is a fault, and stays on record as open
until "crumbs incident close".

With --report and --key it checks the signature of a report or an export, and
needs no database. With --receipt it checks an erasure.

The exit code is 4 if the check fails.`,
		Example: `  crumbs verify
  crumbs verify --against q3.html
  crumbs verify --report q4.html --key signing-key.pub.pem
  crumbs verify --receipt 812-9f2c41d07be35a6611c0 --employee E-4412`,
		RunE: func(command *cobra.Command, _ []string) error {
			err := cmp.Or(atMostOne(command, "report", "against", "receipt"),
				onlyWith(command, "report", "key"), onlyWith(command, "key", "report"), onlyWith(command, "employee", "receipt"))
			switch changed := command.Flags().Changed; {
			case err != nil:
				return err
			case changed("report"):
				return a.verifyReport(report, key)
			case changed("receipt"):
				return a.verifyReceipt(command.Context(), receipt, employee)
			}
			return a.verifyDatabase(command.Context(), against)
		},
	}
	flags := command.Flags()
	flags.StringVar(&against, "against", "", "also check that the ledger still has all that this earlier report or export `FILE` saw")
	flags.StringVar(&report, "report", "", "check the signature of this `FILE`, a report or an export")
	flags.StringVar(&key, "key", "", "with --report, the `FILE` of the signer's public key")
	flags.StringVar(&receipt, "receipt", "", "confirm the `RECEIPT` of an erasure, and say whether it is complete by now")
	employeeFlag(flags, &employee, "with --receipt, also confirm that it is for this `ID`")
	return command
}

func (a *app) verifyDatabase(ctx context.Context, against string) error {
	var (
		anchor    *verify.Anchor
		observers []verify.Observer
	)
	if against != "" {
		signed, err := pipeline.ReadSigned(against)
		if err = cmp.Or(err, signed.NoAnchor); err != nil {
			return err
		}
		anchor = &signed.Anchor
		observers = append(observers, anchor)
	}
	return a.showJob(ctx, func(ctx context.Context, db *pg.DB) (result, error) {
		checked, err := verify.Check(ctx, db, verify.EveryRow, observers...)
		if err != nil {
			return nil, err
		}
		if anchor != nil {
			checked.Against(anchor)
		}
		return verifyResult{checked.FaultCount == 0, checked}, nil
	})
}

func (r verifyResult) verdict() error { return notCompliantIf(!r.Valid) }

func (r verifyResult) write(w io.Writer) {
	fmt.Fprintf(w, "Checked %s and %s in database %s.\n", counted(r.Rows, "day"), counted(r.Entries, "ledger entry"), r.Database)
	if r.ReportEntry > 0 {
		fmt.Fprintf(w, "The ledger still holds entry %d as the report saw it.\n", r.ReportEntry)
	}
	if r.Unchecked != "" {
		fmt.Fprintf(w, "Warning: %s.\n", r.Unchecked)
	}
	if r.AwaitingTrim > 0 {
		fmt.Fprintf(w, "A hold has kept points that the rules of collection forbid in %s. The first purge after its release removes them.\n",
			counted(r.AwaitingTrim, "day"))
	}
	if r.KeptEdited > 0 {
		fmt.Fprintf(w, "A hold kept %s of a closed incident.\n", counted(r.KeptEdited, "edited row"))
	}
	if r.Valid {
		r.writeBalance(w)
		return
	}
	writeList(w, "Found "+counted(r.FaultCount, "fault")+":", r.Faults, r.FaultCount)
	if r.Unrecorded != "" {
		fmt.Fprintf(w, "This could not be put on record: %s.\n", r.Unrecorded)
	} else if len(r.Open.Faults) > 0 {
		fmt.Fprintln(w, "This is on record. `crumbs incident close --ref REF` shows the way out.")
	}
}

// writeBalance shows that the ledger accounts for each day that is there.
func (r verifyResult) writeBalance(w io.Writer) {
	state := "All is intact"
	if r.ClosedIncidents > 0 {
		state = "Nothing has changed since the last incident was closed"
	}
	fmt.Fprintf(w, "%s: %s stored - %s purged - %s erased", state, grouped(r.Stored), grouped(r.Purged), grouped(r.Erased))
	if r.Retracted > 0 {
		fmt.Fprintf(w, " - %s retracted", grouped(r.Retracted))
	}
	if r.Emptied > 0 {
		fmt.Fprintf(w, " - %s ruled out", grouped(r.Emptied))
	}
	if r.Adjusted != 0 {
		fmt.Fprintf(w, " %+d settled in incidents or restores", r.Adjusted)
	}
	fmt.Fprintf(w, " = %s present.\n", grouped(r.Stored-r.Purged-r.Erased-r.Retracted-r.Emptied+r.Adjusted))
}
