package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"crumbs/pg"
	"crumbs/pipeline/export"
	"crumbs/pipeline/inbox"
)

func (a *app) exportCommand() *cobra.Command {
	var (
		request = export.Request{Version: version}
		keyPath string
	)
	command := &cobra.Command{
		Use:   "export {EMPLOYEE | --case REF} --out FILE.zip",
		Short: "Write a signed package for an access request or a case",
		Long: `Export writes all that is stored of one employee, or all that a case's holds
cover, to a zip file that only you can read. It has a page that draws each day
and says what is kept, until when and who looked at it, and the same data as
CSV, GPX and JSON. Expired or erased days that a hold keeps are included.

The package is signed, for "crumbs verify --report", and its hash is in the
ledger. No purge or erasure reaches it, so delete it once it is handed over.
The exit code is 4 if a day was left out because it was changed by hand.`,
		Example: `  crumbs export E-4412 --out E-4412.zip --reason "access request 31"
  crumbs export --case 2026-117 --out case.zip`,
		Args: func(command *cobra.Command, args []string) error {
			if command.Flags().Changed("case") == (len(args) > 0) {
				return fmt.Errorf("%s takes either one employee id or --case", command.CommandPath())
			} else if len(args) == 0 {
				return nil
			}
			request.Employee = strings.TrimSpace(args[0])
			return oneEmployee(command, args)
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, _ []string) error {
			return a.runExport(command.Context(), request, keyPath)
		},
	}
	flags := command.Flags()
	flags.StringVar(&request.Case, "case", "", "export what the holds with this case `REF` cover")
	flags.StringVar(&request.Out, "out", "", "write to `FILE`, and its signature to FILE.sig; only an earlier package is replaced")
	flags.BoolVar(&request.WithReasons, "with-reasons", false, "add the reasons that operators gave for looking, which may name other people")
	signingKeyFlag(command, &keyPath)
	return command
}

func (a *app) runExport(ctx context.Context, request export.Request, keyPath string) error {
	switch request.Case = strings.TrimSpace(request.Case); {
	case request.Employee == "" && request.Case == "":
		return usagef("--case is empty")
	case !strings.EqualFold(filepath.Ext(request.Out), ".zip"):
		return usagef("export needs --out with a file name that ends in .zip")
	case inbox.Encloses(filepath.Dir(request.Out)):
		return usagef("--out is inside an inbox, where the next run would import the package; keep it elsewhere")
	}
	return a.withDB(ctx, pg.Open, func(db *pg.DB) error {
		if backups, err := db.Backups(ctx); err != nil {
			return err
		} else if slices.ContainsFunc(backups, func(b pg.Backup) bool { return isWithin(request.Out, b.Place) }) {
			return usagef("--out is inside a backup, which must hold nothing that an erasure would miss; keep it elsewhere")
		}
		signer, err := a.signer(ctx, db, &reportFlags{keyPath: keyPath})
		if err != nil {
			return err
		}
		exported, err := export.Write(ctx, db, signer, request)
		if err != nil {
			return err
		}
		err = show(a, exported, func(w io.Writer) { writeExported(w, exported, &request) })
		if len(exported.Edited) > 0 {
			return cmp.Or(err, error(errNotCompliant))
		}
		return err
	})
}

func writeExported(w io.Writer, e *export.Result, request *export.Request) {
	fmt.Fprintf(w, "Exported %s with %s of %s.\n", counted(e.Days, "day"), counted(e.Points, "point"), counted(e.People, "employee"))
	if request.Case == "" && e.Days+e.AwaitingPurge+len(e.Edited) == 0 {
		fmt.Fprintln(w, noDayStored)
	}
	if request.Case == "" && e.HeldDays > 0 {
		fmt.Fprintf(w, "The package says that a hold keeps %s. It does not name the case.\n", counted(e.HeldDays, "day"))
	}
	if request.WithReasons {
		fmt.Fprintln(w, "It has the operators' reasons. Read them before you hand it over: they may name other people.")
	}
	if e.AwaitingPurge > 0 {
		fmt.Fprintf(w, "Not exported: %s that the next purge destroys.\n", counted(e.AwaitingPurge, "expired or erased day"))
	}
	for _, id := range e.Edited {
		fmt.Fprintf(w, "Not exported: %s, which was changed by hand. Run `crumbs verify`.\n", id)
	}
	writeNearSpellings(w, "Not exported", e.NearSpellings)
	if len(e.RawFiles) > 0 {
		fmt.Fprintf(w, "Mentioned, but not included: %s. --json gives the paths.\n", counted(len(e.RawFiles), "raw inbox file"))
	}
	fmt.Fprintf(w, "Package:     %s\nSHA-256:     %s\nSignature:   %s\nPublic key:  %s\nFingerprint: %s\n",
		e.Package, e.SHA256, e.Signature, e.PublicKey, e.Fingerprint)
	if e.NewKey {
		fmt.Fprintln(w, "The signing key is new. Back it up: from now on, reports of this database need it.")
	}
}
