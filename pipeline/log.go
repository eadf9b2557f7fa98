package pipeline

import (
	"context"
	"slices"
	"time"

	"crumbs/model/day"
	"crumbs/model/ledger"
	"crumbs/model/retention"
	"crumbs/pg"
)

// LogQuery narrows the operator log. The zero LogQuery asks for all of it.
type LogQuery struct {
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

// ReadLog gives the entries that have not expired.
func ReadLog(ctx context.Context, db *pg.DB, query LogQuery) (log Log, err error) {
	err = db.Snapshot(ctx, func(view *pg.View) error {
		whole, err := view.Ledger(ctx)
		if err != nil {
			return err
		}
		rows, err := view.LogRows(ctx)
		log.Entries, _ = ledger.JoinLog(whole.Entries, rows)
		log.Rules, log.Damaged = view.Rules, len(whole.Breaks) > 0
		return err
	})
	if err != nil {
		return Log{}, db.ExplainBusy(ctx, err)
	}
	person := log.Rules.Key.Person(query.Employee)
	log.Entries = slices.DeleteFunc(log.Entries, func(entry ledger.LogEntry) bool {
		if !query.spans(day.DateOf(entry.At, time.UTC)) || log.Rules.JudgeLogEntry(entry.At, entry.HoldPlaced()).MustDestroy() {
			return true
		}
		log.Damaged = log.Damaged || entry.IsFault()
		other := query.Employee != "" && !entry.Concerns(person)
		if other && entry.State != ledger.LogIntact && !entry.Kind.IsImpersonal() {
			log.Unattributed++
		}
		return other
	})
	return log, nil
}

func (q *LogQuery) spans(date day.Date) bool {
	return (q.From == nil || *q.From <= date) && (q.To == nil || date <= *q.To)
}
