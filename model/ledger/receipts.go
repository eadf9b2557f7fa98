package ledger

import (
	"slices"
	"sort"

	"crumbs/model/retention"
)

// Receipt is an entry that stands for an erasure.
type Receipt struct {
	Entry
	// People has each id of the person who was erased. For an erasure without a
	// number it may have several people, one of whom it was.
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
		// An erasure without a number has its receipt at its end, which follows one of these.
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

// peopleOf tells whom orders without a number were for. Such an order replaced
// the person's earlier erasure, and recorded the XOR of the digests of both.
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
