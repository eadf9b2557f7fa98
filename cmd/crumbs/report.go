package main

import (
	"context"
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"crumbs/model/day"
	"crumbs/pg"
	"crumbs/pipeline"
	"crumbs/pipeline/keys"
	"crumbs/reports"
)

type reportFlags struct {
	from, to             *day.Date
	format, out, keyPath string
}

func (a *app) reportCommand() *cobra.Command {
	var f reportFlags
	command := &cobra.Command{
		Use:   "report",
		Short: "Write the retention audit",
		Long: `Report says whether retention was kept throughout a period, with the evidence
and no personal data. A report written to a file is signed. The exit code is 4
unless the verdict is compliant.`,
		Example: `  crumbs report
  crumbs report --from 2026-10-01 --to 2026-12-31 --out q4.html`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return a.runReport(command.Context(), &f) },
	}
	flags := command.Flags()
	dateFlag(flags, &f.from, "from", "first `DATE` of the period, in UTC (default: 30 days back)")
	dateFlag(flags, &f.to, "to", "last `DATE` of the period, in UTC (default: up to now)")
	flags.StringVar(&f.format, "format", "", "`FORMAT`: text, html, json or csv (default: by the extension of --out, else text)")
	flags.StringVar(&f.out, "out", "", "write to `FILE`, and its signature to FILE.sig; only an earlier report is replaced")
	signingKeyFlag(command, &f.keyPath)
	completeWith(command, "format", "text", "html", "json", "csv")
	return command
}

func signingKeyFlag(command *cobra.Command, into *string) {
	command.Flags().StringVar(into, "signing-key", "", "`FILE` of the key that signs reports (default: in the data folder)")
	asSettings(command.Flags(), "signing-key")
}

func (a *app) signingKeyPath(given string) (string, error) {
	if given != "" {
		return given, nil
	}
	dir, err := a.dataFolder()
	return filepath.Join(dir, "signing-key.pem"), err
}

func (a *app) reportFormat(f *reportFlags) (reports.Format, error) {
	switch {
	case f.format != "":
		format, err := reports.ParseFormat(f.format)
		return format, wrongUsage(err)
	case f.out != "":
		if format, ok := reports.FormatOf(f.out); ok {
			return format, nil
		}
		return reports.Text, usagef("the extension of --out names no format; use .txt, .html, .json or .csv, or give --format")
	case a.json:
		return reports.JSON, nil
	}
	return reports.Text, nil
}

func (a *app) runReport(ctx context.Context, f *reportFlags) error {
	format, err := a.reportFormat(f)
	if err != nil {
		return err
	}
	if err := checkPeriod(f.from, f.to); err != nil {
		return err
	}
	return a.withDB(ctx, pg.Open, func(db *pg.DB) error {
		var signer keys.Signer
		if f.out != "" && !a.trustClock {
			// A signature vouches for the date. Wrong times in the ledger are a finding instead.
			if rules, err := db.Rules(ctx); err != nil {
				return err
			} else if err := pipeline.CheckAgainstHost(rules.Now); err != nil {
				return err
			}
		}
		if f.out != "" {
			if signer, err = a.signer(ctx, db, f); err != nil {
				return err
			}
		}
		report, err := pipeline.Report(ctx, db, f.from, f.to)
		if err != nil {
			return err
		}
		report.Version = reports.Version(version)
		if f.out == "" {
			err = unlessReaderLeft(reports.Write(a.stdout, &report, format))
		} else {
			err = a.publish(signer, &report, format, f.out)
		}
		if err == nil && !report.Compliant() {
			return errNotCompliant
		}
		return err
	})
}

func (a *app) signer(ctx context.Context, db *pg.DB, f *reportFlags) (keys.Signer, error) {
	keyPath, err := a.signingKeyPath(f.keyPath)
	if err != nil {
		return keys.Signer{}, err
	}
	return keys.NewSigner(ctx, db, keyPath)
}

func (a *app) publish(signer keys.Signer, report *reports.Report, format reports.Format, out string) error {
	published, err := signer.Publish(report, format, out)
	if err != nil {
		return err
	}
	return show(a, published, func(w io.Writer) { writePublished(w, published) })
}

func writePublished(w io.Writer, p *keys.Published) {
	verdict := "compliant"
	if p.Verdict == reports.NoEvidence {
		verdict = "no evidence for that period; the report says why"
	} else if !p.Compliant {
		verdict = "NOT compliant; the report says why"
	}
	fmt.Fprintf(w, "Verdict:     %s\nReport:      %s\nSignature:   %s\nPublic key:  %s\nFingerprint: %s\n",
		verdict, p.Report, p.Signature, p.PublicKey, p.Fingerprint)
	if p.NewKey {
		fmt.Fprintln(w, "The signing key is new. Back it up: from now on, reports of this database need it.")
	}
}
