package ingest

import (
	"context"
	"hash/maphash"
	"sync"
	"time"

	"crumbs/model/day"
	"crumbs/model/retention"
	"crumbs/pg"
)

// store is the database, or what stands in for it in a dry run.
type store interface {
	Rules(ctx context.Context) (*retention.Rules, error)
	EmployeeIDs(ctx context.Context) ([]string, error)
	Write(ctx context.Context, batch pg.Batch, decide pg.Decide) error
	Recall(ctx context.Context, tokens []retention.Token) (map[retention.Token]pg.Known, error)
	Remember(ctx context.Context, inputs []pg.Known) error
}

// dryRunStore reads the database, if there is one, and writes nothing. It keeps
// only the seals of the days that it would have written, so that a day which
// comes up in several batches is counted as stored once.
type dryRunStore struct {
	db    *pg.DB
	seed  maphash.Seed
	mutex sync.Mutex
	seals map[uint64]int64 // by hash of the id
}

func newDryRunStore(db *pg.DB) *dryRunStore {
	return &dryRunStore{db: db, seed: maphash.MakeSeed(), seals: map[uint64]int64{}}
}

func (r *dryRunStore) Rules(ctx context.Context) (*retention.Rules, error) {
	if r.db == nil {
		return &retention.Rules{Now: time.Now(), Policy: retention.Default()}, nil
	}
	return r.db.Rules(ctx)
}

func (r *dryRunStore) Recall(ctx context.Context, tokens []retention.Token) (map[retention.Token]pg.Known, error) {
	if r.db == nil {
		return nil, nil
	}
	return r.db.Recall(ctx, tokens)
}

func (r *dryRunStore) EmployeeIDs(ctx context.Context) ([]string, error) {
	if r.db == nil {
		return nil, nil
	}
	return r.db.EmployeeIDs(ctx)
}

func (r *dryRunStore) Remember(context.Context, []pg.Known) error { return nil }

func (r *dryRunStore) Write(ctx context.Context, batch pg.Batch, decide pg.Decide) error {
	preview := func(existing pg.Existing) (pg.Changes, error) {
		r.addUnwritten(batch.IDs, &existing)
		changes, err := decide(existing)
		r.mutex.Lock()
		defer r.mutex.Unlock()
		for _, row := range append(changes.Insert, changes.Update...) {
			r.seals[maphash.Comparable(r.seed, row.ID)] = row.Seal
		}
		return changes, err
	}
	if r.db != nil {
		return r.db.Preview(ctx, batch, preview)
	}
	rules, _ := r.Rules(ctx)
	_, err := preview(pg.Existing{Rules: rules, Present: map[day.ID]pg.RowMeta{}, Load: func([]day.ID) ([]pg.StoredRow, error) { return nil, nil }})
	return err
}

func (r *dryRunStore) addUnwritten(ids []day.ID, existing *pg.Existing) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, id := range ids {
		if seal, ok := r.seals[maphash.Comparable(r.seed, id)]; ok {
			existing.Present[id] = pg.RowMeta{ID: id, Seal: seal, ExpiresAt: existing.Rules.Now.Add(time.Hour)}
		}
	}
}
