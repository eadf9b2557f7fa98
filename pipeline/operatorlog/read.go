// Package operatorlog reads and purges the operator log. Entries are written by
// package pg, in the transaction of their ledger entry.
package operatorlog

import (
	"context"
	"time"

	"crumbs/model/day"
	"crumbs/model/ledger"
	"crumbs/model/retention"
	"crumbs/pg"
)

// Query narrows the operator log. The zero Query asks for all of it.
type Query struct {
	// Employee asks for the entries that concern one, with those that concern everyone.
	Employee string
	From, To *day.Date // in UTC
}

// Log is a part of the operator log.
type Log struct {
	Entries []ledger.LogEntry // oldest first
	// Unattributed counts the entries that a query for an employee left out although
	// they may concern them, as their details were edited, lost or never recorded.
	Unattributed int
	// Damaged says that the ledger, or an entry within the dates, was changed by
	// hand, and that no incident was closed over that.
	Damaged bool
	Rules   *retention.Rules
}

// Read gives the entries that have not expired.
func Read(ctx context.Context, db *pg.DB, query Query) (log Log, err error) {
	err = db.Snapshot(ctx, func(view *pg.View) error {
		join, err := view.LogJoin(ctx)
		if err != nil {
			return err
		}
		log.Rules = view.Rules
		person := log.Rules.Key.Person(query.Employee)
		whole, err := view.Ledger(ctx, func(next *ledger.Entry) {
			entry, logged := join.Match(next)
			if !logged || !query.spans(day.DateOf(entry.At, time.UTC)) || log.Rules.JudgeLogEntry(entry.At, entry.HoldPlaced()).MustDestroy() {
				return
			}
			log.Damaged = log.Damaged || entry.IsFault()
			if query.Employee == "" || entry.Concerns(person) {
				log.Entries = append(log.Entries, entry)
			} else if entry.State != ledger.LogIntact && !entry.Kind.IsImpersonal() {
				log.Unattributed++
			}
		})
		log.Damaged = log.Damaged || len(whole.Breaks) > 0
		return err
	})
	if err != nil {
		return Log{}, db.ExplainBusy(ctx, err)
	}
	return log, nil
}

func (q *Query) spans(date day.Date) bool {
	return (q.From == nil || *q.From <= date) && (q.To == nil || date <= *q.To)
}
