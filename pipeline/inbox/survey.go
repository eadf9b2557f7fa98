package inbox

import (
	"cmp"
	"time"

	"crumbs/model/retention"
)

// Survey is the state of an inbox's files.
type Survey struct {
	retention.FileSummary
	// AwaitingRun counts the erased files that stay until a run has imported their other days.
	AwaitingRun int64
	// staying counts those, and whatever else is due but not for the next sweep to destroy.
	staying int64
}

// Survey changes nothing. The rules need not be the stored ones.
func (ib *Inbox) Survey(rules *retention.Rules) (Survey, error) {
	var survey Survey
	files := newSummaryBuilder(rules)
	sections, err := ib.sections()
	for _, s := range sections {
		if summary := ib.summaryOf(&s, rules, rules.Now.Add(-rules.Policy.Grace())); summary != nil {
			files.add(summary.Groups...)
			continue
		}
		err = cmp.Or(err, ib.load(&s, rules))
		files.addUploads(&s)
		survey.countSpared(&s, rules)
		// Nothing shows when these went, so they are overdue until a sweep has recorded that.
		for _, r := range s.missing {
			if g := r.group(rules); r.MarkedBySweep == 0 && rules.IsOverdue(rules.JudgeFiles(&g)) {
				g.Erased, g.UnknownSince = nil, time.Time{}
				files.add(g)
				survey.staying++
			}
		}
	}
	survey.FileSummary = files.FileSummary
	return survey, stepError("read", err)
}

func (v *Survey) countSpared(s *section, rules *retention.Rules) {
	for _, u := range s.uploads {
		if state := u.record.judge(rules); state.MustDestroy() && s.isSpared(u.record, state, rules) {
			if v.staying++; s.isWaiting() {
				v.AwaitingRun++
			}
		}
	}
}

// ToDestroy counts the files that a sweep would destroy.
func (v *Survey) ToDestroy(rules *retention.Rules) int64 {
	return v.count(rules, retention.State.MustDestroy) - v.staying
}

// Held counts the files that have expired or were erased, and that a hold keeps.
func (v *Survey) Held(rules *retention.Rules) int64 {
	return v.count(rules, func(s retention.State) bool { return s.Held && (s.Expired || s.Erased) })
}

func (v *Survey) count(rules *retention.Rules, wanted func(retention.State) bool) (n int64) {
	for i := range v.Groups {
		if wanted(rules.JudgeFiles(&v.Groups[i])) {
			n += v.Groups[i].Files
		}
	}
	return n
}
