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

// employees are the ids that a GPX file's owner is compared with.
type employees struct {
	stored storedIDs

	mutex sync.Mutex
	// The same for this import's documents, and for the new ids of its GPX files.
	ofPhones, ofTrails map[string][]string
}

func newEmployees(from store) *employees {
	return &employees{stored: storedIDs{from: from}, ofPhones: map[string][]string{}, ofTrails: map[string][]string{}}
}

func noteID(byKey map[string][]string, key, id string) {
	if !slices.Contains(byKey[key], id) {
		byKey[key] = append(byKey[key], id)
	}
}

// admitOwner notes the owner of a GPX file, or gives an *outcome.Fault.
func (r *run) admitOwner(ctx context.Context, owner string) error {
	e, key := r.employees, day.SpellingKey(owner)
	stored, err := e.stored.withKey(ctx, key)
	if err != nil {
		return err
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	other, err := r.nearSpelling(ctx, owner, slices.Concat(stored, e.ofPhones[key], e.ofTrails[key]))
	switch {
	case err != nil:
		return err
	case other != "":
		return &outcome.Fault{
			Reason: outcome.OwnersDisagree, Fix: fixSpelling,
			Cause: fmt.Sprintf("its owner would be %s, but %s has days, and the two ids differ only by leading zeros",
				redact.Printable(owner), redact.Printable(other)),
		}
	case slices.Contains(stored, owner), slices.Contains(e.ofPhones[key], owner), slices.Contains(e.ofTrails[key], owner):
		return nil
	}
	if erased, err := r.nearSpelling(ctx, owner, r.erasedWithMoreZeros(owner)); err != nil {
		return err
	} else if erased != "" {
		return errOwnerErased
	}
	noteID(e.ofTrails, key, owner)
	return nil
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

// admitPhone notes the employee of a document. It gives a fault if a GPX file of
// this import could wait no longer, and has brought in a near spelling.
func (r *run) admitPhone(ctx context.Context, employee string) (*outcome.Fault, error) {
	e, key := r.employees, day.SpellingKey(employee)
	e.mutex.Lock()
	defer e.mutex.Unlock()
	other, err := r.nearSpelling(ctx, employee, e.ofTrails[key])
	if other == "" {
		noteID(e.ofPhones, key, employee)
		return nil, err
	}
	return &outcome.Fault{
		Reason: outcome.OwnersDisagree,
		Cause:  fmt.Sprintf("this import has filed GPX under %s, which differs from the document's id only by leading zeros", redact.Printable(other)),
		Fix:    "if they are one person, `crumbs retract` those days and correct the GPX files' owner; then import again",
	}, nil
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
