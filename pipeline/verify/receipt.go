package verify

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"crumbs/model/ledger"
	"crumbs/pg"
	"crumbs/pipeline/table"
)

// ErrUnconfirmed says that the ledger does not bear a receipt out.
var ErrUnconfirmed = errors.New("the ledger does not confirm this receipt")

// Receipt gives the erasure that a receipt names, if the chain is whole.
func Receipt(ctx context.Context, db *pg.DB, receipt string) (ledger.Entry, error) {
	snapshot, err := table.TakeSnapshot(ctx, db)
	if err != nil {
		return ledger.Entry{}, err
	}
	if breaks := snapshot.Ledger.Breaks; len(breaks) > 0 {
		return ledger.Entry{}, fmt.Errorf("%w: %s", ErrUnconfirmed, breaks[0])
	}
	for _, entry := range snapshot.Ledger.Entries {
		if entry.Kind == ledger.Erasure && !entry.Failed && strings.EqualFold(entry.Receipt(), strings.TrimSpace(receipt)) {
			return entry, nil
		}
	}
	return ledger.Entry{}, fmt.Errorf("%w: it names no erasure in this database", ErrUnconfirmed)
}
