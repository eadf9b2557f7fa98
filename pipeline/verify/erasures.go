package verify

import (
	"context"
	"slices"

	"crumbs/model/day"
	"crumbs/model/ledger"
	"crumbs/model/redact"
	"crumbs/model/retention"
	"crumbs/pg"
)

// findEditedErasures checks the notes that say how far each erasure has come and which days it
// hides. No seal covers them, since every purge rewrites them, so they are compared with the
// table. It plans no repair: recording the fault reopens the erasures at once.
func (c *check) findEditedErasures(ctx context.Context) error {
	return c.db.Snapshot(ctx, func(view *pg.View) error {
		rules, held := view.Rules, map[retention.Person]int64{}
		return view.EachSpelling(ctx, func(stored *pg.Spelling) {
			person := rules.Key.Person(stored.Employee)
			erasure, isErased := rules.Erasures[person]
			if !isErased && stored.HiddenThrough == "" || slices.Contains(c.toReopen, stored.Employee) {
				return
			}
			settled := !erasure.Due && erasure.HeldDays != nil
			for _, text := range stored.Dates {
				date, _ := day.ParseDate(text)
				_, erased := rules.ErasedSince(person, date)
				if erased {
					held[person]++
				}
				var wrong string
				switch hidden := text <= stored.HiddenThrough; {
				case !erased && hidden:
					wrong = "are hidden as erased, and no erasure covers them"
				case !erased || !settled:
					continue
				case !rules.JudgePerson(person, date, rules.Now).Held || held[person] > *erasure.HeldDays:
					wrong = "are still stored, and their erasure was marked as done by hand"
				case !hidden:
					wrong = "are erased, and were made visible to readers by hand"
				default:
					continue
				}
				c.found(ledger.RulesDiffer, "days of %s %s", redact.Printable(stored.Employee), wrong)
				c.toReopen = append(c.toReopen, stored.Employee)
				return
			}
		})
	})
}
