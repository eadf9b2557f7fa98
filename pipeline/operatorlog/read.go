// Package operatorlog reads and purges the operator log. Entries are written by
// package pg, in the transaction of their ledger entry.
package operatorlog

import (
	"context"
	"slices"
	"time"

	"crumbs/model/day"
	"crumbs/model/ledger"
	"crumbs/model/retention"
	"crumbs/pg"
)

// Query narrows the operator log. The zero Query asks for all of it.
type Query struct {
	// Employee asks for the entries that concern this person under any of their ids, and those
	// that concern everyone.
	Employee string
	From, To *day.Date // in UTC
}

// Log is a part of the operator log.
type Log struct {
	Entries []ledger.LogEntry // oldest first
	// Unattributed counts the entries that a query for an employee left out although
	// they may concern them, as their details were edited, lost or never recorded.
	Unattributed int
	// Damaged says that the ledger, an entry within the dates or the employee's roster entry was
	// changed by hand, and that no incident was closed over that.
	Damaged bool
	// MayLackEntries says that the ledger was changed by hand while it held these entries.
	MayLackEntries bool

	Rules *retention.Rules
	asked []string // each id of the employee whom the query names
}

// Read gives the entries that have not expired.
func Read(ctx context.Context, db *pg.DB, query Query) (log Log, err error) {
	err = db.Snapshot(ctx, func(view *pg.View) error {
		rules := view.Rules
		join, err := view.LogJoin(ctx)
		if err == nil && query.Employee != "" {
			log.asked, err = view.Roster().IDsOf(ctx, query.Employee)
		}
		if log.Rules, log.Damaged = rules, err != nil; pg.UnlessRosterDamaged(err) != nil {
			return err
		}
		people := rules.Key.People(log.asked)
		whole, err := view.Ledger(ctx, func(next *ledger.Entry) {
			entry, logged := join.Match(next)
			if !logged || !query.spans(day.DateOf(entry.At, time.UTC)) || rules.JudgeLogEntry(entry.At, entry.HoldPlaced()).MustDestroy() {
				return
			}
			log.Damaged = log.Damaged || entry.IsFault()
			if query.Employee == "" || slices.ContainsFunc(people, entry.Concerns) {
				log.Entries = append(log.Entries, entry)
			} else if entry.State != ledger.LogIntact && !entry.Kind.IsImpersonal() {
				log.Unattributed++
			}
		})
		log.Damaged = log.Damaged || len(whole.Breaks) > 0
		log.MayLackEntries = len(whole.Breaks) > 0 || slices.ContainsFunc(whole.Notable, func(entry ledger.Entry) bool {
			return entry.At.After(rules.LogCutoff()) && slices.ContainsFunc(whole.Excused, func(b ledger.Excused) bool { return b.By == entry.Seq })
		})
		return err
	})
	return log, err
}

func (q *Query) spans(date day.Date) bool {
	return (q.From == nil || *q.From <= date) && (q.To == nil || date <= *q.To)
}
