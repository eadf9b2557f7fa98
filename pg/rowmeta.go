package pg

import (
	"context"
	"time"

	"crumbs/model/day"
	"crumbs/model/retention"
)

// RowMeta is a stored day without its document.
type RowMeta struct {
	ID           day.ID
	ExpiresAt    time.Time
	Seal         int64
	expiredByCut bool
}

// Judge says where the day stands under the rules.
func (row *RowMeta) Judge(rules *retention.Rules) retention.State {
	state := rules.Judge(row.ID, row.ExpiresAt)
	if row.expiredByCut {
		return rules.DueFromPolicyCut(state)
	}
	return state
}

// forEachMeta runs a query on days. clauses start with the table's name.
func forEachMeta(ctx context.Context, q querier, clauses string, args []any, visit func(RowMeta)) error {
	var (
		id  string
		row RowMeta
	)
	return forEach(ctx, q, `SELECT id, expires_at, seal, cut_short FROM `+clauses, args, []any{&id, &row.ExpiresAt, &row.Seal, &row.expiredByCut}, func() error {
		row.ID, _ = day.ParseID(id) // the partition's bounds admit no other form
		visit(row)
		return nil
	})
}

func idStrings(ids []day.ID) []string {
	texts := make([]string, len(ids))
	for i, id := range ids {
		texts[i] = id.String()
	}
	return texts
}
