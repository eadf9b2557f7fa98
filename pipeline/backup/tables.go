package backup

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"slices"

	"github.com/zeebo/xxh3"

	"crumbs/model/ledger"
	"crumbs/pg"
	"crumbs/pipeline/verify"
)

const (
	// chunkSize is about how much of a table goes into one record.
	chunkSize = 1 << 20
	// Each change adds a piece to the ledger. A refresh joins them once there are
	// fewPieces, and anything else does once there are manyPieces.
	fewPieces, manyPieces = 16, 128
)

// ledgerPlan says how to bring a backup's ledger up to date.
type ledgerPlan struct {
	kept  []copies
	after int64 // the last entry in kept
	sums  ledger.Sums
	// These are for the manifest's fields of the same names.
	cut, altered bool
}

// planLedger gives errFaulty if the ledger, the rules or the secret were changed by
// hand. Unless anew is set, it reads only the entries that the backup lacks.
func (u *update) planLedger(ctx context.Context, view *pg.View, anew bool) (ledgerPlan, error) {
	plan := ledgerPlan{kept: u.old.Ledger, after: u.old.Sums.Head.Seq, sums: u.old.Sums}
	if anew {
		plan = ledgerPlan{}
	}
	added, err := view.LedgerAfter(ctx, plan.sums, func(entry *ledger.Entry) {
		if entry.Seq <= u.old.Sums.Head.Seq || entry.Rows.Seal == 0 {
			return
		}
		switch rows := entry.Rows; {
		case entry.Kind == ledger.Write, entry.Kind == ledger.Destruction:
		case entry.Kind == ledger.PolicyChanged && rows == ledger.Rows{PulledIn: rows.PulledIn, Seal: rows.Seal}:
			plan.cut = true
		default:
			plan.altered = true
		}
	})
	if err != nil {
		return plan, err
	}
	// A baseline vouches for the earlier entries as they are now, which may not be as they were copied.
	if !anew && slices.ContainsFunc(added.Notable, func(e ledger.Entry) bool { return e.Kind == ledger.IncidentClosed }) {
		return u.planLedger(ctx, view, true)
	}
	checked, err := view.Checked(ctx)
	if err != nil {
		return plan, err
	}
	plan.sums = added.Sums
	present := verify.Actual(u.db.ID, view.Rules, nil)
	present.Days, present.DaysSeal = plan.sums.Total.Rows.Balance(), plan.sums.Total.Rows.Seal
	if checked.KeyChanged || len(added.Breaks) > 0 || len(plan.sums.Faults(present)) > 0 {
		return plan, errFaulty
	}
	return plan, nil
}

// copyTables puts all that is not a day into next.
func (u *update) copyTables(ctx context.Context, view *pg.View, plan ledgerPlan, next *manifest) error {
	tables, err := view.Tables(ctx)
	if err != nil {
		return err
	}
	next.Ledger, next.Sums, next.Cut, next.Altered = plan.kept, plan.sums, next.Cut || plan.cut, next.Altered || plan.altered
	if plan.after < plan.sums.Head.Seq {
		records, _, err := u.packTables([]pg.Table{tables.Ledger}, func(table pg.Table, visit func(pg.Tuple) error) error {
			return view.EachEntryTuple(ctx, table, plan.after, visit)
		})
		if err != nil {
			return err
		}
		piece, err := u.writeTwice(ctx, "ledger", records)
		if err != nil {
			return err
		}
		next.Ledger = append(slices.Clip(next.Ledger), piece)
	}
	records, sum, err := u.packTables(tables.Others, func(table pg.Table, visit func(pg.Tuple) error) error { return view.EachTuple(ctx, table, visit) })
	if err != nil {
		return err
	}
	rules := view.Rules
	token := rules.Key.Token([]byte("backup tables"), sum)
	if digest := hex.EncodeToString(token[:]); digest != next.TablesDigest || u.isOutdated() || u.isDamaged(next.Tables) {
		next.TablesDigest = digest
		next.Tables, err = u.writeTwice(ctx, "tables", records)
	}
	next.Summary.RulesAt, next.Summary.RulesDigest, next.Summary.Policy, next.Holds = rules.Now, rules.Digest(), rules.Policy, nil
	for _, hold := range rules.Holds {
		if hold.ReleasedAt.IsZero() {
			next.Holds = append(next.Holds, savedHold{hold.Everyone, hold.Person, int32(hold.From), int32(hold.To)})
		}
	}
	return err
}

// packTables gives each table one record or more, with the table as header, and a hash of the content.
func (u *update) packTables(tables []pg.Table, read func(pg.Table, func(pg.Tuple) error) error) (records []record, sum []byte, err error) {
	packer, first, err := newPacker(u.record.Recipients)
	if err != nil {
		return nil, nil, err
	}
	records, content := []record{first}, xxh3.New128()
	for _, table := range tables {
		header, err := json.Marshal(table)
		if err != nil {
			return nil, nil, err
		}
		var chunk pg.Tuple
		flush := func() {
			_, _ = content.Write(slices.Concat(header, chunk)) // a hash takes everything
			records, chunk = append(records, record{header, slices.Clone(packer.pack(chunk))}), chunk[:0]
		}
		err = read(table, func(tuple pg.Tuple) error {
			if chunk = append(chunk, tuple...); len(chunk) >= chunkSize {
				flush()
			}
			return nil
		})
		if err != nil {
			return nil, nil, err
		}
		flush()
	}
	return records, content.Sum(nil), nil
}

func (u *update) writeTwice(ctx context.Context, subject string, records []record) (written copies, err error) {
	written = make(copies, 2)
	for i := 0; err == nil && i < len(written); i++ {
		written[i], err = writeFile(ctx, u.place, subject, func(add func(record) error) (err error) {
			for i := 0; err == nil && i < len(records); i++ {
				err = add(records[i])
			}
			return err
		})
	}
	return written, err
}
