package pipeline

import (
	"context"

	"crumbs/model/day"
	"crumbs/pg"
	"crumbs/pipeline/keys"
	"crumbs/reports"
)

// ReportRequest asks for a signed report in the file Out.
type ReportRequest struct {
	From, To     *day.Date // either may be nil
	Format       reports.Format
	Out, KeyPath string
	Version      reports.Version
	TrustClock   bool
}

// PublishReport audits a period, and writes the report with its signature.
func PublishReport(ctx context.Context, db *pg.DB, request *ReportRequest) (*keys.Published, error) {
	// A signature vouches for the report's date, so the database's clock must agree with
	// this host's. Wrong times in the ledger do not stop a report: it has them as a finding.
	if !request.TrustClock {
		if rules, err := db.Rules(ctx); err != nil {
			return nil, err
		} else if err := CheckAgainstHost(rules.Now); err != nil {
			return nil, err
		}
	}
	signer, err := keys.NewSigner(ctx, db, request.KeyPath)
	if err != nil {
		return nil, err
	}
	report, err := Report(ctx, db, request.From, request.To)
	if err != nil {
		return nil, err
	}
	report.Version = request.Version
	return signer.Publish(&report, request.Format, request.Out)
}
