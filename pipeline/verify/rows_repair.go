package verify

import (
	"context"
	"slices"
	"time"

	"crumbs/model/ledger"
	"crumbs/model/redact"
	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline/table"
)

// lockWait is how long a repair waits for a table that another session uses.
const lockWait = 10 * time.Second

// fate is what closing an incident does with an edited row.
type fate uint8

const (
	destroy fate = iota
	restore      // to the expiry and seal that make it intact
	keep         // as it is
)

func (c *check) fateOf(rules *retention.Rules, row editedRow) fate {
	held := table.Judge(rules, row.RowMeta).Held
	switch {
	// A seal that fails under a changed key says nothing against its row.
	case row.restored != nil && (held || c.checked.KeyChanged):
		return restore
	case held:
		return keep
	}
	return destroy
}

func (c *check) planRowRepairs(edited []editedRow) {
	counts, byTable := map[fate]int{}, map[pg.DayTable][]editedRow{}
	for _, row := range edited {
		counts[c.fateOf(c.rules, row)]++
		byTable[row.table] = append(byTable[row.table], row)
	}
	if len(edited) > 0 {
		c.repair(func(ctx context.Context) error {
			for table, rows := range byTable {
				if err := c.db.WithoutImports(ctx, func(tx *pg.Tx) error { return c.repairRows(ctx, tx, table, rows) }); err != nil {
					return err
				}
			}
			return nil
		}, "destroy the edited or added rows that no hold keeps (%d); import their days again if you still have the exports", counts[destroy])
	}
	if counts[restore] > 0 && !c.checked.KeyChanged {
		c.repair(nil, "give held rows back the expiry that they had (%d)", counts[restore])
	}
	if counts[keep] > 0 {
		c.repair(nil, "leave the edited rows that a hold keeps (%d) until it is released and they expire", counts[keep])
	}
	if c.checked.KeyChanged {
		c.repair(c.db.AcceptKey, "seal the well-formed rows with the new key (%d); repeat every erasure, as the new key cannot match them", counts[restore])
	}
}

// repairRows decides under the lock, so a hold that was placed since the check counts.
func (c *check) repairRows(ctx context.Context, tx *pg.Tx, table pg.DayTable, rows []editedRow) error {
	var (
		event     = ledger.Event{Kind: ledger.Destruction}
		restored  []pg.RowMeta
		toDestroy = map[string]int64{}
		destroyed []retention.State
	)
	for _, row := range rows {
		switch c.fateOf(tx.Rules, row) {
		case destroy:
			toDestroy[row.RawID] = row.Seal
		case restore:
			restored = append(restored, *row.restored)
		case keep:
			c.kept = append(c.kept, row.hash)
		}
	}
	if err := tx.RestoreRows(ctx, table, restored); err != nil || len(toDestroy) == 0 {
		return err
	}
	err := tx.RewriteTable(ctx, table, lockWait, func(row pg.RowMeta) (keep bool) {
		if seal, found := toDestroy[row.RawID]; !found || seal != row.Seal {
			return true
		}
		event.Rows.Add(ledger.Rows{Adjusted: -1, Seal: row.Seal})
		if state := tx.Rules.Judge(row.ID, row.ExpiresAt); state.MustDestroy() {
			destroyed = append(destroyed, state)
		}
		return false
	})
	if err == nil {
		event.Delay = ledger.DelayOf(tx.Rules, destroyed)
		_, err = tx.Record(ctx, event)
	}
	return err
}

// findStrayTables follows findEditedRows, whose repair leaves in them only the rows to keep.
func (c *check) findStrayTables(context.Context) error {
	for _, table := range slices.DeleteFunc(slices.Clone(c.tables), func(table pg.DayTable) bool { return !table.Stray }) {
		name := redact.Printable(table.Name)
		c.found(ledger.PartitionsChanged, "the table %s was detached, renamed or made a partition by hand", name)
		c.tryRepair(func(ctx context.Context) error {
			return c.db.WithoutImports(ctx, func(tx *pg.Tx) error { return tx.Dissolve(ctx, table, lockWait) })
		}, "move the days in %s to crumbs' own partitions, and drop it", name)
	}
	return nil
}
