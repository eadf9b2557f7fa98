package ingest

import (
	"context"
	"strings"
	"sync"

	"crumbs/model/day"
)

// storedIDs finds the employee ids that have days. Many imports are of one person,
// so the first look-up fetches only similar ids. One for someone else fetches all.
type storedIDs struct {
	from store

	mutex  sync.Mutex
	byKey  map[string][]string // by day.SpellingKey; nil before the first look-up
	digits string              // byKey has only the ids that contain these
}

// withKey gives the ids that have this day.SpellingKey.
func (s *storedIDs) withKey(ctx context.Context, key string) ([]string, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var err error
	if s.byKey == nil {
		err = s.load(ctx, day.SharedDigits(key))
	} else if !strings.Contains(key, s.digits) {
		err = s.load(ctx, "")
	}
	if err != nil {
		return nil, err
	}
	return s.byKey[key], nil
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
