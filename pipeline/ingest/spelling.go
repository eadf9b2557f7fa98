package ingest

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"crumbs/model/day"
	"crumbs/model/outcome"
	"crumbs/model/redact"
)

// Spreadsheets drop leading zeros. The checks here keep one person from becoming
// two, of whom a hold or an erasure would find one.

var errOwnerErased = &outcome.Fault{
	Reason: outcome.OwnersDisagree, Cause: "its owner has no days, and differs only by leading zeros from an employee who was erased",
	Fix: fixSpelling,
}

const fixSpelling = "correct the id in the roster, the folder's name or --employee; if they are two people, list both in the roster"

// Spelling is an id that an import has let in: that of a document, or the new owner of a GPX file.
type Spelling struct {
	ID        string
	FromPhone bool
}

// Spellings are those of one import, which may be made of many calls of Run.
type Spellings struct {
	// Share, if set, reaches the spellings of all processes that work on the import. It adds
	// one if exactly `known` have its day.SpellingKey, and gives all that then have it.
	Share func(ctx context.Context, add Spelling, known int) ([]Spelling, error)

	mutex sync.Mutex
	byKey map[string][]Spelling
}

// admit notes a spelling unless judge gives an error. judge sees those with the
// same key, and is asked again whenever another process has added to them.
func (s *Spellings) admit(ctx context.Context, spelling Spelling, judge func(met []Spelling) (note bool, err error)) error {
	key := day.SpellingKey(spelling.ID)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.byKey == nil {
		s.byKey = map[string][]Spelling{}
	}
	for {
		met := s.byKey[key]
		if note, err := judge(met); err != nil || !note || slices.ContainsFunc(met, spelling.equals) {
			return err
		}
		if s.Share == nil {
			s.byKey[key] = append(met, spelling)
			return nil
		}
		all, err := s.Share(ctx, spelling, len(met))
		if err != nil {
			return err
		}
		s.byKey[key] = all
	}
}

func (s Spelling) equals(other Spelling) bool {
	return s == other || s.FromPhone == other.FromPhone && day.Fold(s.ID) == day.Fold(other.ID)
}

func idsOf(spellings []Spelling, fromPhone bool) (ids []string) {
	for _, s := range spellings {
		if s.FromPhone == fromPhone {
			ids = append(ids, s.ID)
		}
	}
	return ids
}

// admitOwner notes the owner of a GPX file, or gives an *outcome.Fault.
func (r *run) admitOwner(ctx context.Context, owner string) error {
	stored, err := r.stored.withKey(ctx, day.SpellingKey(owner))
	if err != nil {
		return err
	}
	return r.Spellings.admit(ctx, Spelling{ID: owner}, func(met []Spelling) (isNew bool, err error) {
		others := slices.Concat(stored, idsOf(met, true), idsOf(met, false))
		switch other, err := r.nearSpelling(ctx, owner, others); {
		case err != nil:
			return false, err
		case other != "":
			return false, &outcome.Fault{
				Reason: outcome.OwnersDisagree, Fix: fixSpelling,
				Cause: fmt.Sprintf("its owner would be %s, but %s has days, and the two ids differ only by leading zeros",
					redact.Printable(owner), redact.Printable(other)),
			}
		case slices.Contains(others, owner):
			return false, nil
		}
		erased, err := r.nearSpelling(ctx, owner, r.erasedWithMoreZeros(owner))
		if erased != "" {
			return false, errOwnerErased
		}
		return true, err
	})
}

// erasedWithMoreZeros has to try each spelling, as only a keyed hash is left of an erased id.
func (r *run) erasedWithMoreZeros(id string) []string {
	if len(r.rules.Erasures) == 0 {
		return nil
	}
	return slices.DeleteFunc(day.WithMoreZeros(id), func(padded string) bool {
		_, erased := r.rules.Erasures[r.rules.Key.Person(padded)]
		return !erased
	})
}

// admitPhone notes the employee of a document. It gives an *outcome.Fault if a GPX
// file of this import has already brought in a near spelling.
func (r *run) admitPhone(ctx context.Context, employee string) error {
	return r.Spellings.admit(ctx, Spelling{ID: employee, FromPhone: true}, func(met []Spelling) (bool, error) {
		other, err := r.nearSpelling(ctx, employee, idsOf(met, false))
		if other == "" {
			return true, err
		}
		return false, &outcome.Fault{
			Reason: outcome.OwnersDisagree,
			Cause:  fmt.Sprintf("this import has filed GPX under %s, which differs from the document's id only by leading zeros", redact.Printable(other)),
			Fix:    "if they are one person, `crumbs retract` those days and correct the GPX files' owner; then import again",
		}
	})
}

// nearSpelling gives one of the others that may be the same person as id, or "".
func (r *run) nearSpelling(ctx context.Context, id string, others []string) (string, error) {
	for _, other := range others {
		if !day.NearSpelling(id, other) {
			continue
		}
		if listed, err := r.listsAll(ctx, id, other); err != nil {
			return "", err
		} else if !listed {
			return other, nil
		}
	}
	return "", nil
}

// listsAll reports whether each id is in --roster or in the stored roster.
func (r *run) listsAll(ctx context.Context, ids ...string) (bool, error) {
	for _, id := range ids {
		if entry, err := r.staff.Entry(ctx, id); entry == nil && !r.Roster.Lists(id) || err != nil {
			return false, err
		}
	}
	return true, nil
}
