package sources

import (
	"context"
	"errors"
	"slices"
	"time"

	"crumbs/model/ledger"
	"crumbs/model/retention"
	"crumbs/pg"
)

// Info is a source as it was last seen.
type Info struct {
	Source string    `json:"source"`
	Kind   Kind      `json:"kind"`
	ReadAt time.Time `json:"readAt,omitzero"`
	retention.SourceStanding
}

func describe(rules *retention.Rules, record retention.Source) Info {
	return Info{record.Name, kindOf(record.Name), record.ReadAt.UTC().Truncate(time.Second), rules.JudgeSources(record)}
}

// Fix says what makes a source of this kind drop its days on time.
func (k Kind) Fix() string {
	return map[Kind]string{
		Folder:  "remove the files, or have a scheduled job remove them once they expire",
		Bucket:  "remove the objects, or add a lifecycle rule that expires them and their old versions",
		Gateway: "delete the documents, and call expiry(doc.expiresAt) in the sync function",
	}[k]
}

// List describes every source on record.
func List(ctx context.Context, db *pg.DB) ([]Info, error) {
	rules, err := db.Rules(ctx)
	if err != nil {
		return nil, err
	}
	records, err := db.Sources(ctx)
	all := []Info{}
	for _, record := range records {
		all = append(all, describe(rules, record))
	}
	return all, err
}

// Holding is a source that holds someone's days, or may.
type Holding struct {
	Source string    `json:"source"`
	Kind   Kind      `json:"kind"`
	ReadAt time.Time `json:"readAt,omitzero"`
	Days   int64     `json:"days"`
	// Uncertain says that there may be more: part of it was not read, or not lately.
	Uncertain bool   `json:"uncertain"`
	Fix       string `json:"fix"`
}

// HoldingsOf gives the sources that hold a person's days, or may. ids are all of that
// person's.
func HoldingsOf(rules *retention.Rules, records []retention.Source, ids ...retention.Person) []Holding {
	holdings := []Holding{}
	for _, record := range records {
		var days int64
		for _, id := range ids {
			days += record.Days.Of(id)
		}
		record.Days = nil // the others' days are of no interest
		if info := describe(rules, record); days+info.Unread+info.Unseen > 0 {
			holdings = append(holdings, Holding{info.Source, info.Kind, info.ReadAt, days, info.Unread+info.Unseen > 0, info.Kind.Fix()})
		}
	}
	return holdings
}

// Forget stops watching a source, until a run reads it again.
func Forget(ctx context.Context, db *pg.DB, source Source, dryRun bool) (Info, error) {
	all, err := List(ctx, db)
	i := slices.IndexFunc(all, func(info Info) bool { return info.Source == source.Name })
	switch {
	case err != nil:
		return Info{}, err
	case i < 0:
		return Info{}, errors.New("no source of that name is on record; `crumbs source list` shows them")
	case dryRun:
		return all[i], nil
	}
	return all[i], db.ForgetSource(ctx, source.Name, ledger.Event{
		Kind: ledger.SourceForgotten, Place: retention.Sources, Totals: &ledger.Totals{Left: all[i].Days},
	})
}

// LastRuns gives for each source the end of its last run without failures, or the epoch.
func LastRuns(ctx context.Context, db *pg.DB, sources []Source) (ends []time.Time, err error) {
	records, err := db.Sources(ctx)
	for _, source := range sources {
		end := time.Unix(0, 0)
		if i := slices.IndexFunc(records, func(r retention.Source) bool { return r.Name == source.Name }); i >= 0 {
			end = records[i].RanAt
		}
		ends = append(ends, end)
	}
	return ends, err
}
