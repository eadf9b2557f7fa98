package ingest

import (
	"context"
	"maps"
	"slices"
	"sync"

	"crumbs/model/day"
	"crumbs/model/phones"
	"crumbs/model/retention"
	"crumbs/pg"
)

// store is the database, or what stands in for it in a dry run.
type store interface {
	Rules(ctx context.Context) (*retention.Rules, error)
	EmployeeIDs(ctx context.Context, digits string) ([]string, error)
	EnsurePartition(ctx context.Context, date day.Date) error
	Write(ctx context.Context, batch pg.Batch, decide pg.Decide) error
	Recall(ctx context.Context, tokens []retention.Token) (map[retention.Token]pg.Known, error)
	Remember(ctx context.Context, inputs []pg.Known) error
	SavePhoneChecks(ctx context.Context, checks []phones.Check) error
}

// databaseStore is the store of a real import. It notes the dates in which rows were replaced.
type databaseStore struct {
	*pg.DB
	mutex  sync.Mutex
	merged map[day.Date]bool
}

func newDatabaseStore(db *pg.DB) *databaseStore {
	return &databaseStore{DB: db, merged: map[day.Date]bool{}}
}

func (s *databaseStore) Write(ctx context.Context, batch pg.Batch, decide pg.Decide) error {
	return s.DB.Write(ctx, batch, func(existing pg.Existing) (pg.Changes, error) {
		changes, err := decide(existing)
		if len(changes.Update) > 0 {
			s.mutex.Lock()
			defer s.mutex.Unlock()
			s.merged[batch.IDs[0].Date] = true
		}
		return changes, err
	})
}

// reclaim comes after the last write.
func (s *databaseStore) reclaim(ctx context.Context) error {
	if len(s.merged) == 0 {
		return nil
	}
	return s.Reclaim(ctx, slices.Sorted(maps.Keys(s.merged)))
}
