package main

import (
	"cmp"
	"context"
	"io"

	"github.com/spf13/cobra"

	"crumbs/pg"
	"crumbs/pipeline"
	"crumbs/pipeline/keys"
	"crumbs/reports"
)

type reportFlags struct {
	pipeline.ReportRequest
	format string
}

func (a *app) reportCommand() *cobra.Command {
	var f reportFlags
	command := &cobra.Command{
		Use:   "report",
		Short: "Write the audit report: was everything destroyed on time?",
		Long: `Report says whether every day was destroyed on time throughout a period, and
gives the evidence. It has no personal data. A report written to a file is
signed. The exit code is 4 unless the verdict is compliant.`,
		Example: `  crumbs report
  crumbs report --from 2026-10-01 --to 2026-12-31 --out q4.html`,
		RunE: func(command *cobra.Command, _ []string) (err error) {
			f.Version, f.TrustClock = reports.Version(version), a.trustClock
			f.Format, err = a.reportFormat(&f)
			if err = cmp.Or(err, checkPeriod(f.From, f.To)); err != nil {
				return err
			} else if f.Out == "" {
				return a.printReport(command.Context(), &f.ReportRequest)
			}
			return a.publishReport(command.Context(), &f.ReportRequest)
		},
	}
	flags := command.Flags()
	dateFlag(flags, &f.From, "from", "first `DATE` of the period, in UTC (default: 30 days back)")
	dateFlag(flags, &f.To, "to", "last `DATE` of the period, in UTC (default: up to now)")
	flags.StringVar(&f.Out, "out", "", "write to `FILE`, and its signature to FILE.sig; only an earlier report is replaced")
	flags.StringVar(&f.format, "format", "", "`FORMAT`: text, html, json or csv (default: by the extension of --out, else text)")
	signingKeyFlag(command, &f.KeyPath)
	completeWith(command, "format", "text", "html", "json", "csv")
	return command
}

func (a *app) reportFormat(f *reportFlags) (reports.Format, error) {
	switch {
	case f.format != "":
		format, err := reports.ParseFormat(f.format)
		return format, wrongUsage(err)
	case f.Out != "":
		if format, ok := reports.FormatOf(f.Out); ok {
			return format, nil
		}
		return reports.Text, usagef("the extension of --out names no format; use .txt, .html, .json or .csv, or give --format")
	case a.json:
		return reports.JSON, nil
	}
	return reports.Text, nil
}

func (a *app) printReport(ctx context.Context, request *pipeline.ReportRequest) error {
	return a.withDB(ctx, pg.Open, func(db *pg.DB) error {
		report, err := pipeline.Report(ctx, db, request.From, request.To)
		if err != nil {
			return err
		}
		report.Version = request.Version
		return cmp.Or(unlessReaderLeft(reports.Write(a.stdout, &report, request.Format)), notCompliantIf(!report.Compliant()))
	})
}

func (a *app) publishReport(ctx context.Context, request *pipeline.ReportRequest) (err error) {
	if request.KeyPath, err = a.signingKeyPath(request.KeyPath); err != nil {
		return err
	}
	return a.showJob(ctx, func(ctx context.Context, db *pg.DB) (result, error) {
		published, err := pipeline.PublishReport(ctx, db, request)
		return reportResult{published}, err
	})
}

type reportResult struct{ *keys.Published }

func (r reportResult) verdict() error { return notCompliantIf(!r.Compliant) }

func (r reportResult) write(w io.Writer) {
	verdict := "compliant"
	if r.Verdict == reports.NoEvidence {
		verdict = "no evidence for that period; the report says why"
	} else if !r.Compliant {
		verdict = "NOT compliant; the report says why"
	}
	fieldLine(w, "Verdict", "%s", verdict)
	fieldLine(w, "Report", "%s", r.Report)
	writeSignature(w, r.Signature, r.PublicKey, r.Fingerprint, r.NewKey)
}
