package inbox

import (
	"fmt"
	"slices"
	"time"

	"crumbs/model/retention"
)

// An upload that had stalled can go on after it was moved to done/. A sweep
// looks at each file of a batch once more, this long after it was filed.
const recheckAfter = 12 * time.Hour

// summaryBuilder puts files that stand alike and expire in the same minute into one group.
type summaryBuilder struct {
	retention.FileSummary
	rules *retention.Rules
	index map[groupKey]int
}

type groupKey struct {
	minute                    int64
	erasedAndHolds            string
	unknown, expired, overdue bool
}

func newSummaryBuilder(rules *retention.Rules) *summaryBuilder {
	return &summaryBuilder{retention.FileSummary{At: rules.Now}, rules, map[groupKey]int{}}
}

func (b *summaryBuilder) add(groups ...retention.FileGroup) {
	for _, g := range groups {
		state := b.rules.JudgeFiles(&g)
		key := groupKey{minute: g.Expires.Unix() / 60, unknown: !g.UnknownSince.IsZero(), expired: state.Expired, overdue: b.rules.IsOverdue(state)}
		if state.Erased || len(g.Holds) > 0 {
			key.erasedAndHolds = fmt.Sprint(g.ErasedAt.Unix()/60, g.Erased, g.Holds)
		}
		i, found := b.index[key]
		if !found {
			b.index[key], b.Groups = len(b.Groups), append(b.Groups, g)
			continue
		}
		into := &b.Groups[i]
		into.Files += g.Files
		into.Expires, into.ErasedAt = retention.Earlier(into.Expires, g.Expires), retention.Earlier(into.ErasedAt, g.ErasedAt)
		into.UnknownSince, into.LastHold = retention.Earlier(into.UnknownSince, g.UnknownSince), min(into.LastHold, g.LastHold)
	}
}

func (b *summaryBuilder) addUploads(s *section) {
	for _, u := range s.uploads {
		b.add(u.record.group(b.rules))
	}
	if s.isWaiting() {
		b.Waiting += int64(len(s.uploads))
	} else if s.isFailed() {
		b.Failed += int64(len(s.uploads))
	}
}

// batchSummary lets commands pass over a batch in done/ without listing its
// files. Most of an inbox is such batches.
type batchSummary struct {
	retention.FileSummary
	// Erasures and Holds are digests of the rules under which it was made.
	Erasures uint64 `json:"erasures"`
	Holds    int64  `json:"holds"`
	// Changed is the ctime of the batch's folder.
	Changed time.Time `json:"changed"`
	// RecheckAt is zero once the batch has had its second look.
	RecheckAt time.Time `json:"recheckAt,omitzero"`
}

// erasuresDigest changes with every erasure, and is not zero.
func erasuresDigest(rules *retention.Rules) uint64 {
	return uint64((&retention.Rules{Key: rules.Key, Erasures: rules.Erasures}).Digest()) | 1
}

func holdsDigest(rules *retention.Rules) int64 {
	return (&retention.Rules{Key: rules.Key, Holds: rules.Holds}).Digest()
}

// summarize gives nil unless the section is a batch in done/ whose files are all as they were imported.
func (ib *Inbox) summarize(s *section, rules *retention.Rules) *batchSummary {
	if !s.isDoneBatch() || len(s.uploads) == 0 || slices.ContainsFunc(s.uploads, (*upload).needsImport) {
		return nil
	}
	files := newSummaryBuilder(rules)
	files.addUploads(s)
	summary := &batchSummary{FileSummary: files.FileSummary, Erasures: erasuresDigest(rules), Holds: holdsDigest(rules), Changed: ib.folderChanged(s)}
	if at := s.uploads[0].record.Read.Add(recheckAfter); at.After(rules.Now) {
		summary.RecheckAt = at
	}
	return summary
}

func (ib *Inbox) folderChanged(s *section) (changed time.Time) {
	if folder, _ := ib.list(".", s.dir); len(folder) == 1 { // an error shows when the batch is loaded
		changed = folder[0].changed()
	}
	return changed
}

// summaryOf gives the summary of a batch, if it is still true under the rules
// and no file was due by the given time. Otherwise the batch has to be loaded.
//
// A file that was put into one of the batch's subfolders by hand goes unnoticed
// until then. It came after the batch and after every erasure so far, so it
// cannot be overdue or belong to an erasure that counts as complete.
func (ib *Inbox) summaryOf(s *section, rules *retention.Rules, dueBy time.Time) *batchSummary {
	if !s.isDoneBatch() {
		return nil
	}
	var summary *batchSummary
	for first := range ib.eachLine(s) {
		summary = first.Summary
		break
	}
	if summary == nil || summary.At.After(rules.Now.Add(clockSlack)) || !summary.Changed.Equal(ib.folderChanged(s)) ||
		summary.Erasures != erasuresDigest(rules) || len(rules.CutsSince(summary.At))+len(rules.TighteningsSince(summary.At)) > 0 {
		return nil
	}
	sameHolds := summary.Holds == holdsDigest(rules)
	for i := range summary.Groups {
		// Holds make no difference to a file that has neither expired nor been erased.
		state := rules.JudgeFiles(&summary.Groups[i])
		if state.MustDestroy() && !state.Due.After(dueBy) || !sameHolds && (state.Expired || state.Erased) {
			return nil
		}
	}
	return summary
}

func (s *batchSummary) files() (n int64) {
	for _, g := range s.Groups {
		n += g.Files
	}
	return n
}
