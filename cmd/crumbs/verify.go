package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"crumbs/model/day"
	"crumbs/model/ledger"
	"crumbs/pg"
	"crumbs/pipeline"
	"crumbs/pipeline/verify"
	"crumbs/reports/signing"
)

const linesShown = 20

// verifyResult has valid, as the results for a report and for a receipt do.
type verifyResult struct {
	Valid bool `json:"valid"`
	*verify.Result
}

func (a *app) verifyCommand() *cobra.Command {
	var report, key, against, receipt, employee string
	command := &cobra.Command{
		Use:   "verify",
		Short: "Check every row and the ledger, or a signed report",
		Long: `Verify checks each stored day against the JSON Schema, its seal and the rules of
collection, the roster's seal, the ledger's hash chain,
that the ledger accounts for exactly the rows that are there, and that
crumbs' own database objects are unchanged and no grant or view gets round them.
Anything that was edited, added or removed by hand gives exit code 4, goes on
record, and stays a fault until "crumbs incident close".

With --report and --key it checks a report's signature, and needs no database.`,
		Example: `  crumbs verify
  crumbs verify --against q3.html
  crumbs verify --report q4.html --key signing-key.pub.pem
  crumbs verify --receipt 812-9f2c41d07be35a6611c0 --employee E-4412`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			switch changed := command.Flags().Changed; {
			case changed("employee") && !changed("receipt"):
				return usagef("--employee goes with --receipt")
			case changed("report"):
				return a.verifyReport(report, key)
			case changed("receipt"):
				return a.verifyReceipt(command.Context(), receipt, employee)
			}
			return a.verifyDatabase(command.Context(), against)
		},
	}
	flags := command.Flags()
	flags.StringVar(&report, "report", "", "check the signature of this `FILE`, a report or an export's package")
	flags.StringVar(&key, "key", "", "`FILE` of the public key that signed it")
	flags.StringVar(&against, "against", "", "also check that the ledger still holds what this earlier report or package `FILE` saw")
	flags.StringVar(&receipt, "receipt", "", "confirm the `RECEIPT` of an erasure, and say whether it is complete by now")
	flags.Func("employee", "with --receipt, also confirm that it is for this `ID`", func(id string) error {
		employee = id
		return day.CheckEmployee(id)
	})
	command.MarkFlagsRequiredTogether("report", "key")
	command.MarkFlagsMutuallyExclusive("report", "against", "receipt")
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
	return a.withDB(ctx, pg.Open, func(db *pg.DB) error {
		result, err := verify.Check(ctx, db, verify.EveryRow, observers...)
		if err != nil {
			return err
		}
		if anchor != nil {
			result.Against(anchor)
		}
		err = show(a, verifyResult{result.FaultCount == 0, result}, func(w io.Writer) { writeVerified(w, result) })
		if result.FaultCount > 0 {
			return errNotCompliant
		}
		return err
	})
}

func writeVerified(w io.Writer, result *verify.Result) {
	fmt.Fprintf(w, "Checked %s and a ledger of length %s in database %s.\n", counted(result.Rows, "row"), grouped(result.Entries), result.Database)
	if result.ReportEntry > 0 {
		fmt.Fprintf(w, "The ledger still holds entry %d as the report saw it.\n", result.ReportEntry)
	}
	if result.Unchecked != "" {
		fmt.Fprintf(w, "Warning: %s.\n", result.Unchecked)
	}
	if result.AwaitingTrim > 0 {
		fmt.Fprintf(w, "A hold has kept points that the rules of collection forbid in %s. The first purge after its release removes them.\n",
			counted(result.AwaitingTrim, "day"))
	}
	if result.KeptEdited > 0 {
		fmt.Fprintf(w, "A hold kept %s of a closed incident.\n", counted(result.KeptEdited, "edited row"))
	}
	if result.FaultCount == 0 {
		state, adjusted := "All is intact", ""
		if result.ClosedIncidents > 0 {
			state = "Nothing has changed since the last incident was closed"
		}
		if result.Adjusted != 0 {
			adjusted = fmt.Sprintf(" %+d settled in incidents or restores", result.Adjusted)
		}
		if result.Emptied > 0 {
			adjusted = " - " + grouped(result.Emptied) + " ruled out" + adjusted
		}
		if result.Retracted > 0 {
			adjusted = " - " + grouped(result.Retracted) + " retracted" + adjusted
		}
		fmt.Fprintf(w, "%s: %s stored - %s purged - %s erased%s = %s present.\n", state, grouped(result.Stored),
			grouped(result.Purged), grouped(result.Erased), adjusted, grouped(result.Stored-result.Purged-result.Erased-result.Retracted-result.Emptied+result.Adjusted))
		return
	}
	writeList(w, "Found "+counted(result.FaultCount, "fault")+":", result.Faults, result.FaultCount)
	if result.Unrecorded != "" {
		fmt.Fprintf(w, "This could not be put on record: %s.\n", result.Unrecorded)
	} else if len(result.Open.Faults) > 0 {
		fmt.Fprintln(w, "This is on record. `crumbs incident close --ref REF` shows the way out.")
	}
}

// confirmation is the answer about a signature or a receipt.
type confirmation struct {
	Valid    bool               `json:"valid"`
	Why      string             `json:"why,omitempty"`
	Key      string             `json:"keyFingerprint,omitempty"`
	Database *ledger.DatabaseID `json:"database,omitempty"`
	Head     *ledger.Head       `json:"ledgerHead,omitempty"`
	ErasedAt time.Time          `json:"erasedAt,omitzero"`
	Days     *ledger.Totals     `json:"days,omitempty"`
}

func (a *app) showRefuted(why error) error {
	err := show(a, confirmation{Why: why.Error()}, func(w io.Writer) { fmt.Fprintf(w, "NOT valid: %s.\n", why) })
	return cmp.Or(err, error(errNotCompliant))
}

func (a *app) verifyReport(path, keyPath string) error {
	signed, err := pipeline.ReadSigned(path)
	if err == nil {
		err = signing.Verify(signed.Message, path, keyPath)
	}
	if errors.Is(err, signing.ErrBadSignature) {
		return a.showRefuted(err)
	} else if err = cmp.Or(err, signed.NoAnchor); err != nil {
		return err
	}
	database, head, what := signed.Anchor.Database, signed.Anchor.Head, "report"
	if signed.Anchor.Package != nil {
		what = "package"
	}
	key, err := signing.LoadPublic(keyPath)
	if err != nil {
		return err
	}
	return show(a, confirmation{Valid: true, Key: key.Fingerprint.String(), Database: &database, Head: &head}, func(w io.Writer) {
		fmt.Fprintf(w, "The signature is valid: the %s is unchanged since key %s signed it.\n", what, key.Fingerprint)
		fmt.Fprintf(w, "It is of database %s, up to ledger entry %d.\n", database, head.Seq)
	})
}
