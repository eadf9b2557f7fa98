package ingest

import (
	"context"
	"strings"
	"sync"

	"crumbs/model/day"
)

// storedIDs finds the employee ids that have days. The first look-up asks the database
// only for similar ids, as many imports are of one person. Any other asks for all.
type storedIDs struct {
	from store

	mutex  sync.Mutex
	byKey  map[string][]string // by day.SpellingKey; nil before the first look-up
	digits string              // byKey has the ids in which these are
}

// withKey gives the ids that have this day.SpellingKey.
func (s *storedIDs) withKey(ctx context.Context, key string) (ids []string, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.byKey == nil {
		err = s.load(ctx, day.SharedDigits(key))
	} else if !strings.Contains(key, s.digits) {
		err = s.load(ctx, "")
	}
	return s.byKey[key], err
}

func (s *storedIDs) load(ctx context.Context, digits string) error {
	ids, err := s.from.EmployeeIDs(ctx, digits)
	if err != nil {
		return err
	}
	s.byKey, s.digits = make(map[string][]string, len(ids)), digits
	for _, id := range ids {
		key := day.SpellingKey(id)
		s.byKey[key] = append(s.byKey[key], id)
	}
	return nil
}
