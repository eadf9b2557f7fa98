// Package verify checks that the table and the ledger are as crumbs left them.
package verify

import (
	"context"
	"fmt"
	"slices"

	"crumbs/model/ledger"
	"crumbs/pg"
	"crumbs/pipeline/table"
)

// maxListed bounds the list of faults. Result.FaultCount counts them all.
const maxListed = 1000

// Anchor is the ledger's head as an earlier report gave it.
type Anchor struct {
	Database ledger.DatabaseID
	Head     ledger.Head
}

// Result is what a check found.
type Result struct {
	Database ledger.DatabaseID `json:"database"`
	Rows     int64             `json:"rows"`
	Entries  int               `json:"ledgerEntries"`
	Stored   int64             `json:"stored"`
	Purged   int64             `json:"purged"`
	Erased   int64             `json:"erased"`
	// ReportEntry is the entry that an earlier report saw, if the ledger still holds it.
	ReportEntry int64    `json:"reportEntry,omitempty"`
	FaultCount  int      `json:"faultCount"`
	Faults      []string `json:"faults"`
}

func (r *Result) fault(format string, args ...any) {
	if r.FaultCount++; len(r.Faults) < maxListed {
		r.Faults = append(r.Faults, fmt.Sprintf(format, args...))
	}
}

// Database checks the ledger against the table in one view, and then each row
// without holding up other jobs. anchor may be nil.
func Database(ctx context.Context, db *pg.DB, anchor *Anchor) (Result, error) {
	result := Result{Database: db.ID, Faults: []string{}}
	snapshot, err := table.TakeSnapshot(ctx, db)
	if err != nil {
		return result, err
	}
	result.checkLedger(&snapshot)
	if anchor != nil {
		result.checkAnchor(snapshot.Ledger.Entries, anchor)
	}
	ledgerFaults := len(result.Faults)
	if err := result.checkRows(ctx, db, snapshot.Rules); err != nil {
		return result, err
	}
	slices.Sort(result.Faults[ledgerFaults:])
	if result.FaultCount > 0 {
		// An import must not take a missing day for one that it has already stored.
		return result, db.ForgetInputs(ctx)
	}
	return result, nil
}

func (r *Result) checkLedger(snapshot *table.Snapshot) {
	for _, broken := range snapshot.Ledger.Breaks {
		r.fault("%s", broken)
	}
	present := snapshot.Table.Total()
	found := ledger.Reconcile(snapshot.Ledger.Entries, ledger.Actual{
		Database: r.Database, Policy: snapshot.Rules.Policy, RulesDigest: snapshot.Rules.Digest(), Days: present, DaysSeal: snapshot.Table.Seal,
	})
	r.Entries, r.Stored, r.Purged, r.Erased = len(snapshot.Ledger.Entries), found.Rows.Stored, found.Rows.Purged, found.Rows.Erased
	switch expected := found.Rows.Balance(); {
	case present < expected:
		r.fault("rows were removed by hand: the ledger accounts for %d, and the table has %d", expected, present)
	case present > expected:
		r.fault("rows were added by hand: the ledger accounts for %d, and the table has %d", expected, present)
	case found.SealDiffers:
		r.fault("rows were replaced by hand: their seals are not those that the ledger recorded")
	}
	if found.Foreign {
		r.fault("the ledger is that of another database")
	}
	if found.PolicyDiffers {
		r.fault("the policy in force is not the last one in the ledger")
	}
	if found.RulesDiffer {
		r.fault("holds, erasures or the date of a policy change were edited, added or removed by hand")
	}
}

func (r *Result) checkAnchor(entries []ledger.Entry, anchor *Anchor) {
	i := slices.IndexFunc(entries, func(entry ledger.Entry) bool { return entry.Seq == anchor.Head.Seq })
	switch {
	case anchor.Database != r.Database:
		r.fault("the report is of database %s, not of this one", anchor.Database)
	case i < 0:
		r.fault("the ledger was cut short: the report saw entry %d, which is gone", anchor.Head.Seq)
	case entries[i].Hash != anchor.Head.Hash:
		r.fault("the ledger was rewritten: entry %d is not the one that the report saw", anchor.Head.Seq)
	default:
		r.ReportEntry = anchor.Head.Seq
	}
}
