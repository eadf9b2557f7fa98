package operatorlog

import (
	"cmp"
	"context"
	"slices"
	"time"

	"crumbs/model/ledger"
	"crumbs/model/retention"
	"crumbs/pg"
)

// Named is a Log with employee ids in place of keyed hashes, as far as they are known.
type Named struct {
	LogDays      int          `json:"logDays"`
	Entries      []NamedEntry `json:"entries"`
	Unattributed int          `json:"unattributed"`
	Damaged      bool         `json:"damaged"`
}

// NamedEntry is one thing that an operator did.
type NamedEntry struct {
	Entry   int64       `json:"entry"` // in the ledger
	At      time.Time   `json:"at"`
	Kind    ledger.Kind `json:"kind"`
	Action  string      `json:"action"`
	Command string      `json:"command"`
	By      string      `json:"by"`
	Account string      `json:"account"`
	Reason  string      `json:"reason"`

	Everyone  bool     `json:"everyone"`
	Employees []string `json:"employees"`
	// Unnamed counts the other people concerned. Nothing is stored that gives their ids.
	Unnamed int             `json:"unnamed"`
	State   ledger.LogState `json:"state"`
}

// ReadNamed is Read for people to read. The log has only keyed hashes, so it
// names those whose id the query, a stored day or a hold gives.
func ReadNamed(ctx context.Context, db *pg.DB, query Query) (Named, error) {
	log, err := Read(ctx, db, query)
	if err != nil {
		return Named{}, err
	}
	names, err := log.knownIDs(ctx, db)
	named := Named{LogDays: log.Rules.Policy.LogDays, Entries: []NamedEntry{}, Unattributed: log.Unattributed, Damaged: log.Damaged}
	for i := range log.Entries {
		e := &log.Entries[i]
		entry := NamedEntry{
			Entry: e.Seq, At: e.At.Truncate(time.Second), Kind: e.Kind, Action: e.Action(), Command: e.Command,
			By: e.By, Account: e.Account, Reason: e.Reason, Everyone: e.Everyone, Employees: []string{}, State: e.State,
		}
		for _, person := range e.People {
			if id, ok := names[person]; ok {
				entry.Employees = append(entry.Employees, id)
			} else {
				entry.Unnamed++
			}
		}
		slices.Sort(entry.Employees)
		named.Entries = append(named.Entries, entry)
	}
	return named, err
}

// knownIDs names nobody else if one employee was asked about, as the answer may go to them.
func (l *Log) knownIDs(ctx context.Context, db *pg.DB) (map[retention.Person]string, error) {
	ids := l.asked
	if ids == nil {
		holds, unlisted := db.Holds(ctx)
		stored, err := db.EmployeeIDs(ctx, "")
		if err = cmp.Or(unlisted, err); err != nil {
			return nil, err
		}
		for _, hold := range holds {
			ids = append(ids, hold.Employee)
		}
		ids = append(ids, stored...)
	}
	names := map[retention.Person]string{}
	for _, id := range ids {
		names[l.Rules.Key.Person(id)] = id
	}
	return names, nil
}
