package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"crumbs/model/day"
	"crumbs/model/ledger"
	"crumbs/model/oplog"
	"crumbs/pg"
)

// Incidents are the faults that are open, and those that were closed.
type Incidents struct {
	Open []ledger.RecordedFault `json:"open"`
	// Details name the rows, roles and tables, as far as they can still be seen.
	Details []string         `json:"details"`
	Closed  []ClosedIncident `json:"closed"`
}

// ClosedIncident is an incident with the reference that its operator gave.
type ClosedIncident struct {
	ledger.Incident
	Ref string `json:"ref"`
}

// ListIncidents checks the database first, so that the list is as of now.
func ListIncidents(ctx context.Context, db *pg.DB) (Incidents, error) {
	check, err := Check(ctx, db, ChangedRows)
	if err != nil {
		return Incidents{}, err
	}
	list := Incidents{Open: append([]ledger.RecordedFault{}, check.Open.Faults...), Details: check.Faults, Closed: []ClosedIncident{}}
	refs, err := db.IncidentRefs(ctx)
	closed, _ := ledger.Incidents(check.Ledger.Notable)
	for _, incident := range closed {
		list.Closed = append(list.Closed, ClosedIncident{incident, refs[incident.Entry]})
	}
	return list, err
}

// Closing is what closing an incident did or, in a preview, would do.
type Closing struct {
	Faults  []ledger.RecordedFault `json:"faults"` // none if there was nothing to close
	Details []string               `json:"details"`
	Steps   []string               `json:"steps"`
	// Entry is the ledger entry that holds the new baseline.
	Entry int64 `json:"entry,omitempty"`
	// Failures are the steps that could not be done, each with its cause.
	Failures []string `json:"failures,omitempty"`
	// Remaining are the faults that a check still finds. They open a new incident.
	Remaining []string `json:"remaining,omitempty"`
}

// CloseIncident works out the repairs for the open faults. If apply is set, it
// makes them and starts a new baseline.
func CloseIncident(ctx context.Context, db *pg.DB, ref string, apply bool) (Closing, error) {
	check, err := Check(ctx, db, ChangedRows)
	if err != nil {
		return Closing{}, err
	}
	closing := Closing{Faults: append([]ledger.RecordedFault{}, check.Open.Faults...), Details: check.Faults, Steps: []string{}}
	for _, repair := range check.repairs {
		closing.Steps = append(closing.Steps, repair.Text)
	}
	if !apply || len(closing.Faults) == 0 {
		return closing, nil
	}
	if err := closing.repair(ctx, check.repairs); err != nil {
		return closing, err
	}
	if check.Blocked {
		if check, err = closing.finishCheck(ctx, db, check); err != nil {
			return closing, err
		}
	}
	// A row that was deleted or changed by hand has left its bytes behind, and nothing says on which date.
	var suspect []day.Date
	if slices.ContainsFunc([]ledger.FaultCode{ledger.BalanceDiffers, ledger.SealDiffers, ledger.RowsEdited}, check.Open.Has) {
		if suspect, err = db.Dates(ctx); err != nil {
			return closing, err
		}
	}
	err = db.WithoutImports(ctx, func(tx *pg.Tx) (err error) {
		if err := tx.RewriteAtNextPurge(ctx, suspect); err != nil {
			return err
		}
		closing.Entry, err = startBaseline(ctx, tx, check, ref)
		return err
	})
	if err = cmp.Or(err, db.Tidy(ctx), db.ScrubWAL(ctx)); err != nil {
		return closing, err
	}
	after, err := Check(ctx, db, ChangedRows)
	if err == nil {
		closing.Remaining = after.Faults
	}
	return closing, err
}

// finishCheck repeats a check that a fault had blocked, now that the fault is repaired. If it
// finds more, it stops: the operator has seen no preview of those repairs.
func (c *Closing) finishCheck(ctx context.Context, db *pg.DB, first *Result) (*Result, error) {
	check, err := Check(ctx, db, ChangedRows)
	switch {
	case err != nil:
		return nil, err
	case check.Blocked:
		return nil, fmt.Errorf("the incident stays open, as %s", check.Unchecked)
	case len(check.repairs) > 0:
		return nil, errors.New("the incident stays open: the first repairs let the check finish, and it found more; run the command again without --yes to see the steps")
	}
	for _, fault := range first.Open.Faults {
		check.Open.Add(fault.FoundAt, fault.Fault)
	}
	c.Faults = check.Open.Faults
	return check, nil
}

// repair goes on after a step that fails, unless later ones depend on it.
func (c *Closing) repair(ctx context.Context, repairs []Repair) error {
	for _, repair := range repairs {
		if repair.Do == nil {
			continue
		}
		switch err := repair.Do(ctx); {
		case err == nil:
		case repair.Optional && ctx.Err() == nil:
			c.Failures = append(c.Failures, fmt.Sprintf("%s: %s", repair.Text, err))
		default:
			return fmt.Errorf("the incident stays open, as this step failed: %s: %w", repair.Text, err)
		}
	}
	return nil
}

// startBaseline records the faults, and then the difference between the ledger's
// sums and the database, so that from here on they agree.
func startBaseline(ctx context.Context, tx *pg.Tx, check *Result, ref string) (entry int64, err error) {
	var faults []ledger.Fault
	for _, open := range check.Open.Faults {
		faults = append(faults, open.Fault)
	}
	// Recording the faults locks the ledger's head. It also puts an entry before the baseline,
	// whose hash could not be checked if it came right after a gap.
	if err := tx.RecordFaults(ctx, faults); err != nil {
		return 0, err
	}
	tables, err := tx.DayTables(ctx)
	if err != nil {
		return 0, err
	}
	groups, err := tx.RowGroups(ctx, tables)
	if err != nil {
		return 0, err
	}
	holds := ledger.HoldsToRecord(tx.Rules)
	if err := recordHoldsAsTheyAre(ctx, tx, holds); err != nil {
		return 0, err
	}
	whole, err := tx.Ledger(ctx)
	if err != nil {
		return 0, err
	}
	event := whole.Settle(Actual(check.Database, tx.Rules, groups))
	event.Baseline = &ledger.Baseline{Past: whole.Past, Holds: holds, Kept: check.kept}
	head, err := tx.Record(ctx, event)
	if err != nil {
		return 0, err
	}
	return head.Seq, cmp.Or(tx.SaveIncidentRef(ctx, head.Seq, ref), tx.ForgetInputs(ctx))
}

// recordHoldsAsTheyAre gives the holds that were added or ended by hand their entries, so that
// reports show them.
func recordHoldsAsTheyAre(ctx context.Context, tx *pg.Tx, present []ledger.RecordedHold) error {
	recorded, err := tx.RecordedHolds(ctx)
	record := func(kind ledger.Kind, holds, except []ledger.RecordedHold) {
		for _, hold := range holds {
			if err == nil && !slices.ContainsFunc(except, func(other ledger.RecordedHold) bool { return other.Number == hold.Number }) {
				_, err = tx.Record(ctx, ledger.Event{Kind: kind, About: oplog.Nobody, Hold: &hold.Hold})
			}
		}
	}
	record(ledger.HoldReleased, recorded, present)
	record(ledger.HoldPlaced, present, recorded)
	return err
}
