package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"crumbs/pipeline/keys"

	"github.com/spf13/cobra"

	"crumbs/pg"
	"crumbs/pipeline/export"
)

func (a *app) exportCommand() *cobra.Command {
	var (
		request = export.Request{Version: version}
		keyPath string
	)
	command := &cobra.Command{
		Use:   "export EMPLOYEE|--case REF --out FILE.zip",
		Short: "Pack up an employee's data, for their request or a legal case",
		Long: `Export writes a signed zip file with all that is stored of one employee, or all
that the holds of a case cover. It has a page that draws each day and says what
is kept, until when, and who looked at it. The same data is there as CSV, GPX
and JSON. Days that only a hold keeps are included.

The file is yours to hand over and then delete: no purge or erasure reaches it.
"crumbs verify --report" checks its signature.

The exit code is 4 if a day was left out because it was changed by hand.`,
		Example: `  crumbs export E-4412 --out E-4412.zip --reason "access request 31"
  crumbs export --case 2026-117 --out case.zip`,
		Args:              employeeOr("case"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, args []string) error {
			if !strings.EqualFold(filepath.Ext(request.Out), ".zip") {
				return usagef("export needs --out with a file name that ends in .zip")
			}
			request.Employee = strings.TrimSpace(strings.Join(args, ""))
			return a.showJob(command.Context(), func(ctx context.Context, db *pg.DB) (result, error) {
				exported, err := a.export(ctx, db, request, keyPath)
				return exportResult{exported, request}, err
			})
		},
	}
	flags := command.Flags()
	referenceFlag(flags, &request.Case, "case", "export what the holds of the case with this `REF` cover")
	flags.StringVar(&request.Out, "out", "", "write to `FILE`, and its signature to FILE.sig; only an earlier export is replaced")
	flags.BoolVar(&request.WithReasons, "with-reasons", false, "add the reasons that people gave for looking, which may name others")
	signingKeyFlag(command, &keyPath)
	return command
}

func (a *app) export(ctx context.Context, db *pg.DB, request export.Request, keyPath string) (*export.Result, error) {
	if err := export.CheckDestination(ctx, db, request.Out); errors.Is(err, export.ErrDestination) {
		return nil, wrongUsage(err)
	} else if err != nil {
		return nil, err
	}
	keyPath, err := a.signingKeyPath(keyPath)
	if err != nil {
		return nil, err
	}
	signer, err := keys.NewSigner(ctx, db, keyPath)
	if err != nil {
		return nil, err
	}
	return export.Write(ctx, db, signer, request)
}

type exportResult struct {
	*export.Result
	request export.Request
}

func (e exportResult) verdict() error { return notCompliantIf(len(e.Edited) > 0) }

func (e exportResult) write(w io.Writer) {
	fmt.Fprintf(w, "Exported %s with %s of %s.\n", counted(e.Days, "day"), counted(e.Points, "point"), counted(e.People, "employee"))
	if e.request.Case == "" && e.Days+e.AwaitingPurge+len(e.Edited) == 0 {
		fmt.Fprintln(w, noDayStored)
	}
	if e.request.Case == "" && e.HeldDays > 0 {
		fmt.Fprintf(w, "The package says that a hold keeps %s. It does not name the case.\n", counted(e.HeldDays, "day"))
	}
	if e.request.WithReasons {
		fmt.Fprintln(w, "It has the operators' reasons. Read them before you hand it over: they may name other people.")
	}
	if e.AwaitingPurge > 0 {
		fmt.Fprintf(w, "Not exported: %s that the next purge destroys.\n", counted(e.AwaitingPurge, "expired or erased day"))
	}
	writeEdited(w, "Not exported", e.Edited)
	writeNearSpellings(w, "Not exported", e.NearSpellings)
	if len(e.RawFiles) > 0 {
		fmt.Fprintf(w, "Mentioned, but not included: %s. --json gives the paths.\n", counted(len(e.RawFiles), "raw inbox file"))
	}
	fieldLine(w, "Package", "%s", e.Package)
	fieldLine(w, "SHA-256", "%s", e.SHA256)
	writeSignature(w, e.Signature, e.PublicKey, e.Fingerprint, e.NewKey)
}
