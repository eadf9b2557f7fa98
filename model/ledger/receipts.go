package ledger

import (
	"slices"
	"sort"

	"crumbs/model/retention"
)

// Receipt is an entry that stands for an erasure.
type Receipt struct {
	Entry
	// People has each id of the person who was erased. If the ledger does not show whom an
	// unnumbered erasure was for, it has everyone who may have been meant.
	People []retention.Person
}

// Receipts finds the erasures in a whole ledger, and whom they concern.
func Receipts(entries []Entry, rules *retention.Rules) (receipts []Receipt) {
	byNumber := map[int64][]retention.Person{}
	for person, latest := range rules.Erasures {
		for _, erasure := range latest.All() {
			byNumber[erasure.Number] = append(byNumber[erasure.Number], person)
		}
	}
	var (
		placeOf = map[int64]int{}
		// The first release gave erasures no number, and its receipts name the entry at an erasure's
		// end. orders are the unnumbered orders that such an end can belong to.
		orders []Entry
		ended  bool
	)
	for _, entry := range entries {
		switch {
		case entry.Kind == ErasureOrdered && entry.Erasure != 0:
			placeOf[entry.Erasure] = len(receipts)
			receipts = append(receipts, Receipt{entry, byNumber[entry.Erasure]})
		case entry.Kind == ErasureOrdered && ended:
			orders, ended = []Entry{entry}, false
		case entry.Kind == ErasureOrdered:
			orders = append(orders, entry)
		case entry.Kind == Erasure && entry.Erasure == 0:
			receipts, ended = append(receipts, Receipt{entry, peopleOf(orders, entries, rules)}), true
		case entry.Kind == Erasure:
			if i, ordered := placeOf[entry.Erasure]; ordered {
				receipts[i].Totals = entry.Totals
			}
		}
	}
	return receipts
}

// peopleOf works out whom unnumbered orders were for, from the digests that they recorded. An
// order for someone who had been erased before recorded the XOR of the old and the new
// erasure's digests.
func peopleOf(orders, entries []Entry, rules *retention.Rules) (people []retention.Person) {
	byDigest := map[int64]retention.Person{}
	var unnumbered []retention.Person
	for person, latest := range rules.Erasures {
		first := latest.All()[0]
		if first.Number != 0 {
			continue
		}
		digest := rules.Key.ErasureDigest(person, first)
		byDigest[digest], unnumbered = person, append(unnumbered, person)
		later := sort.Search(len(entries), func(i int) bool { return !entries[i].At.Before(first.At) })
		if i := slices.IndexFunc(entries[later:], func(e Entry) bool { return e.Kind == ErasureOrdered }); i >= 0 {
			recorded := entries[later+i].RulesDigest
			byDigest[recorded], byDigest[recorded^digest] = person, person
		}
	}
	for _, order := range orders {
		person, known := byDigest[order.RulesDigest]
		if !known {
			return unnumbered
		} else if !slices.Contains(people, person) {
			people = append(people, person)
		}
	}
	return people
}
