package staff

import (
	"slices"

	"crumbs/model/day"
)

// Index finds entries by the day.Fold of any of their ids.
type Index map[string]*Entry

// NewIndex points into entries.
func NewIndex(entries []Entry) Index {
	index := make(Index, len(entries))
	for i := range entries {
		for _, id := range entries[i].IDs() {
			index[day.Fold(id)] = &entries[i]
		}
	}
	return index
}

// Find gives the entry with the id, or nil.
func (x Index) Find(id string) *Entry { return x[day.Fold(id)] }

// Update gives the entries of a new file, and the stored entries of the people who
// are missing from it. Where the two disagree about an id, the file is right.
func Update(stored, file []Entry) (listed, missing []Entry) {
	listed = slices.Clone(file)
	inFile := NewIndex(listed)
	unclaimed := func(ids ...[]string) []string {
		return slices.DeleteFunc(slices.Concat(ids...), func(id string) bool { return inFile.Find(id) != nil })
	}
	for _, old := range stored {
		switch now := inFile.Find(old.ID); {
		case now == nil:
			// An email or a device may pass to someone else, and no rule needs them.
			old.FormerIDs, old.EarlierIDs, old.Emails, old.Devices = unclaimed(old.FormerIDs), unclaimed(old.EarlierIDs), nil, nil
			if old.Status == Listed {
				old.Status = Unlisted
			}
			missing = append(missing, old)
		case day.Fold(now.ID) != day.Fold(old.ID):
			now.EarlierIDs = append(now.EarlierIDs, unclaimed(old.FormerIDs, old.EarlierIDs)...)
		// Taking a former id away corrects a mistake, so the ids that came with it go too.
		case !slices.ContainsFunc(old.FormerIDs, func(id string) bool { return inFile.Find(id) != now }):
			now.EarlierIDs = append(now.EarlierIDs, unclaimed(old.EarlierIDs)...)
		}
	}
	return listed, missing
}
