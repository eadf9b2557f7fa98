package pipeline

import (
	"context"
	"time"

	"crumbs/model/retention"
	"crumbs/pg"
)

// A subscriber that is well confirms a change within a second or so.
const (
	subscriberPatience = 5 * time.Second
	subscriberPoll     = 50 * time.Millisecond
)

// surveySubscribers judges subscribers by their slots, which is all that can be seen of them.
func surveySubscribers(ctx context.Context, db *pg.DB, inv *Inventory) (holdings retention.Holdings, err error) {
	if len(inv.Rules.Erasures) == 0 {
		return holdings, nil
	}
	slots, err := db.Slots(ctx)
	if err != nil || slots.Count == 0 {
		return holdings, err
	}
	foreign, err := db.ForeignPublications(ctx)
	// A slot that is behind an erasure is behind the later ones too, so one count says which slots they are.
	behind := make([][]retention.Person, slots.Count)
	for person := range inv.Rules.Erasures {
		for slot := range min(slots.Behind[person], slots.Count) {
			behind[slot] = append(behind[slot], person)
		}
		// Through a foreign publication, a slot can pass an erasure without delivering it.
		holdings.Note(person, retention.Remains{Unknown: int64(len(foreign))})
	}
	for _, people := range behind {
		holdings.NoteShared(people, retention.Remains{Left: 1})
	}
	return holdings, err
}

// awaitSubscribers gives those that are connected a moment to follow an erasure.
// One that does not is no failure of the purge: the erasure stays unfinished.
func awaitSubscribers(ctx context.Context, db *pg.DB, _ *Purged) error {
	for deadline := time.Now().Add(subscriberPatience); ; time.Sleep(subscriberPoll) {
		if slots, err := db.Slots(ctx); err != nil || !slots.CatchingUp || time.Now().After(deadline) {
			return err
		}
	}
}
