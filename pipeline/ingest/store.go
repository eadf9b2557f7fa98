package ingest

import (
	"context"

	"crumbs/model/phones"
	"crumbs/model/retention"
	"crumbs/pg"
)

// store is the database, or what stands in for it in a dry run.
type store interface {
	Rules(ctx context.Context) (*retention.Rules, error)
	EmployeeIDs(ctx context.Context, digits string) ([]string, error)
	Write(ctx context.Context, batch pg.Batch, decide pg.Decide) error
	Recall(ctx context.Context, tokens []retention.Token) (map[retention.Token]pg.Known, error)
	Remember(ctx context.Context, inputs []pg.Known) error
	SavePhoneChecks(ctx context.Context, checks []phones.Check) error
}
