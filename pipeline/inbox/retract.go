package inbox

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"crumbs/model/day"
	"crumbs/model/retention"
)

// Retraction chooses the uploads in done/ that brought an employee's days.
type Retraction struct {
	Person  retention.Person
	Dates   func(day.Date) bool
	GPXOnly bool
	DryRun  bool
}

func (t *Retraction) concerns(r *record) bool {
	if t.GPXOnly && r.NoGPX {
		return false
	}
	return slices.ContainsFunc(r.Days, func(days personDays) bool {
		return retention.Person(days.Person) == t.Person && slices.ContainsFunc(days.Dates, t.Dates)
	})
}

// Retract moves uploads from done/ to failed/, and describes them as they then lie.
func (ib *Inbox) Retract(rules *retention.Rules, retraction Retraction) (files []FileInfo, err error) {
	sections, err := ib.sections()
	for _, s := range sections {
		if !s.isDoneBatch() {
			continue
		}
		err = cmp.Or(err, ib.load(&s, rules))
		uploads := slices.DeleteFunc(slices.Clone(s.uploads), func(u *upload) bool { return !retraction.concerns(u.record) })
		if len(uploads) > 0 && !retraction.DryRun {
			var unmoved error
			uploads, unmoved = ib.moveToFailed(&s, uploads, rules)
			err = cmp.Or(err, unmoved)
		}
		for _, u := range uploads {
			files = append(files, ib.describe(u, rules))
		}
	}
	return files, stepError("move files in", err)
}

// moveToFailed keeps the uploads' times, so that none lives longer for having moved.
func (ib *Inbox) moveToFailed(from *section, uploads []*upload, rules *retention.Rules) (moved []*upload, err error) {
	to := &section{dir: path.Join(failedFolder, newBatchName(rules.Now))}
	for _, u := range uploads {
		r := *u.record
		r.Version, r.Names, r.Content = recordVersion, to.nameHashes(u, &rules.Key), ib.contentOf(u, &rules.Key)
		// GPX names no owner, and the one that it was filed under may be wrong. So it may be anyone's.
		r.AllKnown = r.AllKnown && r.NoGPX
		to.records = append(to.records, &r)
	}
	// Saving the old batch drops its summary, which would go on counting the files.
	if err := cmp.Or(ib.save(from), ib.save(to)); err != nil {
		return nil, err
	}
	records := to.records
	to.records = nil
	for i, u := range uploads {
		if unmoved := ib.moveUpload(u, to, retractionNote(records[i], rules)); unmoved != nil {
			err = cmp.Or(err, unmoved)
			continue
		}
		from.records = slices.DeleteFunc(from.records, func(r *record) bool { return r == u.record })
		u.section, u.record = to, records[i]
		moved, to.records = append(moved, u), append(to.records, records[i])
	}
	return moved, cmp.Or(err, ib.save(to), ib.save(from))
}

func retractionNote(r *record, rules *retention.Rules) []byte {
	return fmt.Appendf(nil, causePrefix+"%s.\n  Fix: %s.\n\n%s", faultRetracted.Cause, faultRetracted.Fix, noteEnding(r, rules))
}
