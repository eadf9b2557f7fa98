package audit

import (
	"crumbs/model/ledger"
	"crumbs/reports"
)

// ofRemovals points out where an operator's word took the place of the rules, or of evidence.
func (l *findingList) ofRemovals(e *Evidence, h *history) {
	var discarded, held, inboxes, folders int64
	for i := range e.Ledger {
		entry := &e.Ledger[i]
		if entry.Totals == nil || entry.At.Before(h.start) || !entry.At.Before(h.end) {
			continue
		}
		switch entry.Kind {
		case ledger.InboxDiscard:
			discarded, held = discarded+entry.Totals.Destroyed-entry.Totals.Left, held+entry.Totals.Held
		case ledger.InboxForgotten:
			inboxes++
		case ledger.TempFilesForgotten:
			folders += entry.Totals.Left
		default:
		}
	}
	l.count(reports.FilesDiscarded, discarded)
	l.count(reports.HeldFilesDiscarded, held)
	l.count(reports.InboxForgotten, inboxes)
	l.count(reports.TempFilesForgotten, folders)
}
