// Package verify finds the ways in which a database is not as crumbs left it,
// puts them on record, and knows how to repair each.
package verify

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"crumbs/model/day"
	"crumbs/model/ledger"
	"crumbs/model/retention"
	"crumbs/pg"
)

// maxListed bounds the list of faults. Result.FaultCount counts them all.
const maxListed = 1000

// Scope says which rows a check reads.
type Scope uint8

// The scopes.
const (
	ChangedRows Scope = iota // those written since they were last found intact
	EveryRow
)

// finders has an entry for each kind of fault. One that finds something calls
// check.found, and check.repair for what closing the incident must do about it.
// Repairs run in this order: the holds come before anything that destroys.
var finders = []func(*check, context.Context) error{
	(*check).findChangedObjects,
	(*check).findSecretGrants,
	(*check).findCopies,
	(*check).findForeignPublications,
	(*check).takeSnapshot,
	(*check).findInLedger,
	(*check).findWrongTimes,
	(*check).explainRollback,
	(*check).findChangedPolicy,
	(*check).findLostHolds,
	(*check).findEditedLog,
	(*check).findChangedRoster,
	(*check).findEditedRows,
	(*check).findEditedErasures,
	(*check).findStrayTables,
	(*check).planConstraints,
}

// Result is what a check found.
type Result struct {
	Database        ledger.DatabaseID `json:"database"`
	Rows            int64             `json:"rows"` // whose documents were read
	Entries         int               `json:"ledgerEntries"`
	Stored          int64             `json:"stored"`
	Purged          int64             `json:"purged"`
	Erased          int64             `json:"erased"`
	Retracted       int64             `json:"retracted,omitempty"`
	Adjusted        int64             `json:"adjusted,omitempty"` // by incidents and restores
	ClosedIncidents int               `json:"closedIncidents,omitempty"`
	// KeptEdited counts the edited rows of closed incidents that a hold kept.
	KeptEdited int64 `json:"keptEdited,omitempty"`
	// Emptied days lost all their points to the rules of collection.
	Emptied int64 `json:"emptied,omitempty"`
	// AwaitingTrim counts the days read whose forbidden points a hold keeps, or kept until after the last purge.
	AwaitingTrim int64 `json:"awaitingTrim,omitempty"`
	// ReportEntry is the entry that an earlier report saw, if the ledger still holds it.
	ReportEntry int64 `json:"reportEntry,omitempty"`
	// Faults name rows, roles and tables, so they are for the operator alone.
	FaultCount int      `json:"faultCount"`
	Faults     []string `json:"faults"`
	// Unchecked says what the check had to leave out, and why.
	Unchecked string `json:"unchecked,omitempty"`
	// Unrecorded says why faults could not be put in the ledger.
	Unrecorded string `json:"unrecorded,omitempty"`

	// Found has what this check saw, and Open also what earlier ones recorded.
	Found  []ledger.Fault  `json:"-"`
	Open   ledger.Incident `json:"-"`
	Ledger pg.Ledger       `json:"-"`
	// Recorded says that the check has added to the ledger since it read it.
	Recorded bool `json:"-"`
	// Blocked says that a fault kept the check from finishing. Closing the incident repairs that
	// fault.
	Blocked bool `json:"-"`

	repairs   []Repair
	lostHolds []ledger.RecordedHold
	// kept is for the next ledger.Baseline. Repairs add to it.
	kept []int64
}

// Repair is one step of closing an incident.
type Repair struct {
	Text string // in the imperative
	// Do is nil for a step that the baseline itself takes.
	Do func(context.Context) error
	// Optional says that the incident can be closed even if the step fails.
	Optional bool
}

func (r *Result) describe(format string, args ...any) {
	if r.FaultCount++; len(r.Faults) < maxListed {
		r.Faults = append(r.Faults, fmt.Sprintf(format, args...))
	}
}

// check is one run of the finders.
type check struct {
	Result
	db        *pg.DB
	scope     Scope
	observers []Observer

	constraints []pg.ChangedObject // to reinstall last
	toReopen    []string           // employees whose erasure must be gone through again

	// suspects are intact rows that seemed to break the rules of collection.
	suspects map[day.ID]groupName

	// These and Result.Ledger are of one moment.
	rules   *retention.Rules
	tables  []pg.DayTable
	groups  []pg.RowGroup
	checked pg.Checked
	// faultyLog are the faulty entries of the operator log, and unmatchedLog its rows without an entry.
	faultyLog    []ledger.LogEntry
	unmatchedLog []int64
	future       futureTimes
}

// found notes one case of a fault.
func (c *check) found(code ledger.FaultCode, format string, args ...any) {
	i := slices.IndexFunc(c.Found, func(f ledger.Fault) bool { return f.Code == code })
	if i < 0 {
		i, c.Found = len(c.Found), append(c.Found, ledger.Fault{Code: code})
	}
	c.Found[i].Count++
	c.describe(format, args...)
}

func (c *check) repair(do func(context.Context) error, format string, args ...any) {
	c.repairs = append(c.repairs, Repair{Text: fmt.Sprintf(format, args...), Do: do})
}

// tryRepair is repair for a step that no later one depends on. If it fails, its
// fault opens the next incident.
func (c *check) tryRepair(do func(context.Context) error, format string, args ...any) {
	c.repairs = append(c.repairs, Repair{Text: fmt.Sprintf(format, args...), Do: do, Optional: true})
}

// Observer sees the same snapshot and ledger entries as a check, so that a long ledger is read
// only once.
type Observer interface {
	Begin(context.Context, *pg.View) error
	Follow(*ledger.Entry)
}

// Check looks for faults and records those that are new. It holds up no import
// or purge while it reads documents.
func Check(ctx context.Context, db *pg.DB, scope Scope, observers ...Observer) (*Result, error) {
	c := &check{db: db, scope: scope, observers: observers, Result: Result{Database: db.ID, Faults: []string{}}}
	for _, find := range finders {
		err := find(c, ctx)
		if err == nil {
			continue
		}
		// A fault that was already found, such as forced row security, may be what caused the error.
		// The check then ends early, and reports what it has.
		if len(c.Found) == 0 || c.rules == nil || ctx.Err() != nil || pg.IsServerTrouble(err) {
			return nil, err
		}
		c.Blocked, c.Unchecked = true, "the check could not finish: "+err.Error()
		break
	}
	c.addOpenFaults()
	// What was found must be told even where the ledger cannot be written.
	if err := c.record(ctx); err != nil {
		c.Unrecorded = err.Error()
	}
	return &c.Result, ctx.Err()
}

// takeSnapshot reads what the later finders compare.
func (c *check) takeSnapshot(ctx context.Context) error {
	return c.db.Snapshot(ctx, func(view *pg.View) (err error) {
		if err = c.readLedger(ctx, view); err != nil {
			return err
		}
		if c.checked, err = view.Checked(ctx); err != nil {
			return err
		}
		if c.tables, err = view.DayTables(ctx); err != nil {
			return err
		}
		c.groups, err = view.RowGroups(ctx, c.tables)
		return err
	})
}

// readLedger reads the ledger even if the operator log or an observer cannot begin,
// so that the faults found so far can still be told.
func (c *check) readLedger(ctx context.Context, view *pg.View) error {
	visitors := []func(*ledger.Entry){func(entry *ledger.Entry) { c.future.note(entry, view.Rules.Now) }}
	log, unready := view.LogJoin(ctx)
	if unready == nil {
		visitors = append(visitors, func(entry *ledger.Entry) {
			if joined, logged := log.Match(entry); logged && joined.IsFault() {
				c.faultyLog = append(c.faultyLog, joined)
			}
		})
	}
	for _, observer := range c.observers {
		if unready == nil {
			unready = observer.Begin(ctx, view)
			visitors = append(visitors, observer.Follow)
		}
	}
	var err error
	if c.Ledger, err = view.Ledger(ctx, visitors...); err != nil {
		return cmp.Or(unready, err)
	}
	if c.rules = view.Rules; unready == nil {
		c.unmatchedLog = log.Unmatched()
	}
	return unready
}

// addOpenFaults adds the faults that earlier checks recorded. One stays open even if its
// traces are gone.
func (c *check) addOpenFaults() {
	closed, open := ledger.Incidents(c.Ledger.Notable)
	c.ClosedIncidents, c.Open = len(closed), open
	for _, open := range c.Open.Faults {
		if !slices.ContainsFunc(c.Found, func(f ledger.Fault) bool { return f.Code == open.Code }) {
			c.describe("%s: found on %s, and open until the incident is closed", open.Code.Label(), open.FoundAt.Format("2006-01-02"))
		}
	}
	c.Open.Add(c.rules.Now, c.Found...)
}

func (c *check) record(ctx context.Context) error {
	if len(c.Found) == 0 {
		return nil
	}
	return c.db.WithoutImports(ctx, func(tx *pg.Tx) error {
		// An incident that was closed meanwhile may have dealt with these. If not, the next check finds them.
		closed, err := tx.ClosedSince(ctx, c.Ledger.Last.Seq)
		if err != nil || closed {
			return err
		}
		open, err := tx.OpenIncident(ctx)
		if added := open.Add(c.rules.Now, c.Found...); err == nil && len(added) > 0 {
			c.Recorded, err = true, tx.RecordFaults(ctx, added)
		}
		if err == nil && len(c.toReopen) > 0 {
			err = tx.ReopenErasures(ctx, c.toReopen)
		}
		if err != nil {
			return err
		}
		// Days may be missing, so imports must read again the inputs that they would skip as known.
		return tx.ForgetInputs(ctx)
	})
}
