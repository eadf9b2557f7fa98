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

// store is the database, or a dry run's rehearsal of it.
type store interface {
	Rules(ctx context.Context) (*retention.Rules, error)
	Write(ctx context.Context, batch pg.Batch, decide pg.Decide) error
	Recall(ctx context.Context, tokens []retention.Token) (map[retention.Token]pg.Known, error)
	Remember(ctx context.Context, inputs []pg.Known) error
}

// rehearsal reads the database, if there is one, and writes nothing. It keeps
// only the seals of the days that it would have written, so that a day which
// comes up in several batches is counted as stored once.
type rehearsal struct {
	db    *pg.DB
	seed  maphash.Seed
	mutex sync.Mutex
	seals map[uint64]int64 // by hash of the id
}

func newRehearsal(db *pg.DB) *rehearsal {
	return &rehearsal{db: db, seed: maphash.MakeSeed(), seals: map[uint64]int64{}}
}

func (r *rehearsal) Rules(ctx context.Context) (*retention.Rules, error) {
	if r.db == nil {
		return &retention.Rules{Now: time.Now(), Policy: retention.Default()}, nil
	}
	return r.db.Rules(ctx)
}

func (r *rehearsal) Recall(ctx context.Context, tokens []retention.Token) (map[retention.Token]pg.Known, error) {
	if r.db == nil {
		return nil, nil
	}
	return r.db.Recall(ctx, tokens)
}

func (r *rehearsal) Remember(context.Context, []pg.Known) error { return nil }

func (r *rehearsal) Write(ctx context.Context, batch pg.Batch, decide pg.Decide) error {
	rehearse := func(before pg.Existing) (pg.Changes, error) {
		r.addRehearsed(batch.IDs, &before)
		changes, err := decide(before)
		r.mutex.Lock()
		defer r.mutex.Unlock()
		for _, row := range append(changes.Insert, changes.Update...) {
			r.seals[maphash.Comparable(r.seed, row.ID)] = row.Seal
		}
		return changes, err
	}
	if r.db != nil {
		return r.db.Preview(ctx, batch, rehearse)
	}
	rules, _ := r.Rules(ctx)
	_, err := rehearse(pg.Existing{Rules: rules, Present: map[day.ID]pg.RowMeta{}, Load: func([]day.ID) ([]pg.StoredRow, error) { return nil, nil }})
	return err
}

func (r *rehearsal) addRehearsed(ids []day.ID, before *pg.Existing) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, id := range ids {
		if seal, ok := r.seals[maphash.Comparable(r.seed, id)]; ok {
			before.Present[id] = pg.RowMeta{ID: id, Seal: seal, ExpiresAt: before.Rules.Now.Add(time.Hour)}
		}
	}
}
