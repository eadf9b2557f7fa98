package ingest

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"hash/maphash"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"crumbs/importers/scratch"
	"crumbs/model/day"
	"crumbs/model/phones"
	"crumbs/model/retention"
	"crumbs/pg"
)

// dryRunStore reads the database, if there is one, and writes nothing to it. The
// rows that it would have written go to a temporary file, so that a day which
// comes up in several batches is merged and counted as in a real import.
type dryRunStore struct {
	db    *pg.DB
	space *scratch.Space
	seed  maphash.Seed

	mutex   sync.Mutex
	file    *os.File // nil until the first row
	size    int64
	offsets map[uint64]int64 // of each day's newest row, by hash of the id
}

// unwrittenRow is a row in the temporary file.
type unwrittenRow struct {
	ExpiresAt, Seal int64
	PointCount      int
	Basis           day.Basis
	Doc, MergeState []byte
}

func newDryRunStore(db *pg.DB, space *scratch.Space) *dryRunStore {
	return &dryRunStore{db: db, space: space, seed: maphash.MakeSeed(), offsets: map[uint64]int64{}}
}

func (s *dryRunStore) close() {
	if s.file != nil {
		_ = s.file.Close() // its content is of no more use
	}
}

func (s *dryRunStore) Rules(ctx context.Context) (*retention.Rules, error) {
	if s.db == nil {
		return &retention.Rules{Now: time.Now(), Policy: retention.Default()}, nil
	}
	return s.db.Rules(ctx)
}

func (s *dryRunStore) Recall(ctx context.Context, tokens []retention.Token) (map[retention.Token]pg.Known, error) {
	if s.db == nil {
		return nil, nil
	}
	return s.db.Recall(ctx, tokens)
}

func (s *dryRunStore) EmployeeIDs(ctx context.Context, digits string) ([]string, error) {
	if s.db == nil {
		return nil, nil
	}
	return s.db.EmployeeIDs(ctx, digits)
}

func (*dryRunStore) EnsurePartition(context.Context, day.Date) error { return nil }

func (*dryRunStore) Remember(context.Context, []pg.Known) error { return nil }

func (*dryRunStore) SavePhoneChecks(context.Context, []phones.Check) error { return nil }

func (s *dryRunStore) Write(ctx context.Context, batch pg.Batch, decide pg.Decide) error {
	preview := func(existing pg.Existing) (changes pg.Changes, err error) {
		if err = s.addUnwritten(batch.IDs, &existing); err == nil {
			changes, err = decide(existing)
		}
		if err == nil {
			err = s.save(slices.Concat(changes.Insert, changes.Update))
		}
		return changes, err
	}
	if s.db != nil {
		return s.db.Preview(ctx, batch, preview)
	}
	rules, _ := s.Rules(ctx)
	_, err := preview(pg.Existing{Rules: rules, Present: map[day.ID]pg.RowMeta{}, Load: func([]day.ID) ([]pg.StoredRow, error) { return nil, nil }})
	return err
}

// addUnwritten lays the rows of earlier batches over those in the database.
func (s *dryRunStore) addUnwritten(ids []day.ID, existing *pg.Existing) error {
	for _, id := range ids {
		if row, found, err := s.load(id); err != nil {
			return err
		} else if found {
			existing.Present[id] = row.RowMeta
		}
	}
	loadStored := existing.Load
	existing.Load = func(ids []day.ID) ([]pg.StoredRow, error) {
		var (
			rows   []pg.StoredRow
			stored []day.ID
		)
		for _, id := range ids {
			switch row, found, err := s.load(id); {
			case err != nil:
				return nil, err
			case found:
				rows = append(rows, row)
			default:
				stored = append(stored, id)
			}
		}
		more, err := loadStored(stored)
		return append(rows, more...), err
	}
	return nil
}

func (s *dryRunStore) load(id day.ID) (row pg.StoredRow, found bool, err error) {
	s.mutex.Lock()
	offset, found := s.offsets[maphash.Comparable(s.seed, id)]
	file, size := s.file, s.size
	s.mutex.Unlock()
	if !found {
		return row, false, nil
	}
	var saved unwrittenRow
	err = gob.NewDecoder(io.NewSectionReader(file, offset, size-offset)).Decode(&saved)
	meta := pg.RowMeta{ID: id, ExpiresAt: time.Unix(saved.ExpiresAt, 0), Seal: saved.Seal, Basis: saved.Basis}
	return pg.StoredRow{RowMeta: meta, Doc: saved.Doc, MergeState: saved.MergeState, PointCount: saved.PointCount}, true, err
}

func (s *dryRunStore) save(rows []pg.SealedRow) error {
	var (
		doc     []byte
		encoded bytes.Buffer
	)
	for _, row := range rows {
		doc = row.AppendJSON(doc[:0])
		encoded.Reset()
		err := gob.NewEncoder(&encoded).Encode(unwrittenRow{row.ExpiresAt, row.Seal, len(row.Points), row.Basis, doc, row.Remainder})
		if err == nil {
			err = s.append(row.ID, encoded.Bytes())
		}
		if err != nil {
			return fmt.Errorf("keep a dry run's days in a temporary folder (TMPDIR says where): %w", err)
		}
	}
	return nil
}

func (s *dryRunStore) append(id day.ID, encoded []byte) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.file == nil {
		dir, err := s.space.Dir()
		if err != nil {
			return err
		}
		if s.file, err = os.CreateTemp(dir, ""); err != nil {
			return err
		}
		_ = os.Remove(s.file.Name()) // so that not even a kill leaves it behind; failing that, the space removes it
	}
	s.offsets[maphash.Comparable(s.seed, id)] = s.size
	s.size += int64(len(encoded))
	_, err := s.file.Write(encoded)
	return err
}
