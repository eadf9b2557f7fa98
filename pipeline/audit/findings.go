package audit

import (
	"slices"

	"crumbs/model/day"
	"crumbs/model/ledger"
	"crumbs/model/retention"
	"crumbs/reports"
)

// findingList has one finding at most of each code, however long the history.
type findingList []reports.Finding

func findings(e *Evidence, h *history, now *reports.Now) []reports.Finding {
	list := findingList{}
	list.ofFaults(e, h)
	list.ofEvidence(e, h)
	list.ofOverdue(reports.DaysOverdue, h.OverdueDays)
	list.ofOverdue(reports.FilesOverdue, h.OverdueFiles)
	list.ofOverdue(reports.CopiesOverdue, h.OverdueCopies)
	list.flag(reports.MaybeOverdue, h.maybeOverdue)
	list.ofErasures(e)
	list.ofBackups(e, h)
	list.ofJobs(h)
	list.ofClock(e, h)
	list.ofExceptions(h)
	list.ofRemovals(e, h)
	list.ofPresent(e, now, h.graces)
	reports.SortFindings(list)
	return list
}

func (l *findingList) addIf(found bool, f reports.Finding) {
	if found {
		*l = append(*l, f)
	}
}

func (l *findingList) flag(code reports.Code, found bool) {
	l.addIf(found, reports.Finding{Code: code})
}

func (l *findingList) count(code reports.Code, n int64) {
	l.addIf(n > 0, reports.Finding{Code: code, Count: n})
}

// ofFaults fails every period that began before a fault was closed. Nothing
// shows since when the fault was there, or what else was changed with it.
func (l *findingList) ofFaults(e *Evidence, h *history) {
	closed, open := ledger.Incidents(e.Ledger)
	differences := h.sums.Faults(ledger.Actual{
		Database: e.Database, Policy: e.Policy, RulesDigest: e.RulesDigest, Days: e.Table.Total(), DaysSeal: e.Table.Seal,
	})
	open.Add(e.Now, slices.Concat(e.Faults, ledger.FaultsOf(e.Breaks), differences)...)
	closed = slices.DeleteFunc(closed, func(incident ledger.Incident) bool { return incident.ClosedAt.Before(h.start) })

	var all ledger.Incident
	for _, incident := range append(closed, open) {
		for _, fault := range incident.Faults {
			all.Add(fault.FoundAt, fault.Fault)
		}
	}
	for _, fault := range all.Faults {
		*l = append(*l, reports.Finding{Code: reports.CodeOf(fault.Code), Count: fault.Count, Expected: fault.Expected, Entry: fault.Entry})
	}
	l.count(reports.IncidentOpen, int64(len(open.Faults)))
	if n := len(closed); n > 0 && len(all.Faults) > 0 {
		span := reports.Span{From: stamp(all.Faults[0].FoundAt), To: stamp(closed[n-1].ClosedAt)}
		*l = append(*l, reports.Finding{Code: reports.IncidentClosed, Count: int64(n), Entry: closed[n-1].Entry, Span: span})
	}
}

func (l *findingList) ofEvidence(e *Evidence, h *history) {
	switch {
	case h.From > dateOf(e.Now):
		l.flag(reports.InTheFuture, true)
	case h.Covered == nil:
		l.flag(reports.BeforeCreation, true)
	case !h.hasEvidence():
		l.flag(reports.NoActivity, true)
	case h.Balance.Opening+h.Balance.Stored == 0:
		l.flag(reports.NothingStored, true)
	default:
		l.flag(reports.NoPurgeYet, !h.gaps.everDone)
	}
}

func (l *findingList) ofOverdue(code reports.Code, spans []reports.Span) {
	if len(spans) == 0 {
		return
	}
	f := reports.Finding{Code: code, Count: int64(len(spans)), Span: reports.Span{From: spans[0].From, To: spans[len(spans)-1].To}}
	for _, span := range spans {
		f.Seconds += span.Seconds()
	}
	*l = append(*l, f)
}

// ofErasures counts those of any period that are not complete by now.
func (l *findingList) ofErasures(e *Evidence) {
	states := e.Copies.IncompleteErasures(e.Erasures)
	l.count(reports.ErasureUnfinished, states[retention.ErasureUnfinished])
	l.count(reports.ErasureHeld, states[retention.ErasureHeld])
	// An unfinished retraction no longer matters once purges have destroyed its dates. The
	// ledger does not say whose they are, so this allows for any group's retention and any hold.
	days := e.Policy.RetentionDays
	for i := range e.Ledger {
		if policy := e.Ledger[i].Policy; policy != nil {
			days = max(days, policy.RetentionDays)
			for _, group := range e.Ledger[i].Groups {
				days = max(days, group.Over(*policy).RetentionDays)
			}
		}
	}
	l.count(reports.RetractionUnfinished, countOf(ledger.UnfinishedRetractions(e.Ledger), func(order ledger.Entry) bool {
		return e.Table.Held > 0 || min(order.Retraction.To, dateOf(order.At)+day.MaxDaysAhead).LatestExpiry(days) > e.Now.Unix()
	}))
}

func (l *findingList) ofJobs(h *history) {
	l.addIf(h.gaps.tooLong > 0 && h.hasEvidence(),
		reports.Finding{Code: reports.PurgeGap, Count: h.gaps.tooLong, Seconds: h.gaps.worst.Seconds(), Span: h.gaps.worst})
	l.count(reports.PurgeFailed, h.Purges.Failed)
	l.count(reports.JobsFailed, h.Imports.Failed+h.Sweeps.Failed+h.Runs.Failed)
	l.count(reports.InputsRejected, h.Inputs.Files.Rejected()+h.Inputs.Documents.Rejected())
}

func (l *findingList) ofClock(e *Evidence, h *history) {
	l.count(reports.ClockTrusted, countOf(e.Ledger, func(entry ledger.Entry) bool {
		return entry.Kind == ledger.ClockTrusted && !entry.At.Before(h.start) && entry.At.Before(h.end)
	}))
}

// ofExceptions points out the lawful ways in which days were kept for longer.
func (l *findingList) ofExceptions(h *history) {
	var loosened int64
	for i := 1; i < len(h.Policies); i++ {
		before, after := h.Policies[i-1], h.Policies[i]
		loosened += oneIf(keepsLonger(before, after) || after.GraceSeconds > before.GraceSeconds)
	}
	l.count(reports.PolicyLoosened, loosened)
	l.count(reports.EveryoneHeld, countOf(h.Holds, func(h reports.Hold) bool { return h.Everyone }))
}

func (l *findingList) ofPresent(e *Evidence, now *reports.Now, graces graceChanges) {
	for code, s := range map[reports.Code]retention.Standing{reports.DaysOverdueNow: e.Table.Standing, reports.FilesOverdueNow: e.Inbox.Standing} {
		span := reports.Span{From: stamp(graces.correct(s.OverdueSince)), To: stamp(e.Now)}
		l.addIf(s.Overdue > 0, reports.Finding{Code: code, Count: s.Overdue, Span: span})
	}
	l.addIf(now.Holds > 0, reports.Finding{Code: reports.HoldsInForce, Count: now.Holds, Seconds: now.OldestHoldSeconds})
	l.addIf(e.Phones.Keeping > 0, reports.Finding{Code: reports.PhonesKeepExpired, Count: e.Phones.Keeping, Phones: e.Phones})
	l.count(reports.InboxUnseen, int64(e.InboxesUnseen))
	sources := e.Sources
	l.addIf(sources.Expired+sources.Erased > 0, reports.Finding{Code: reports.SourceKeepsExpired, Count: sources.Expired + sources.Erased, Erased: sources.Erased})
	l.count(reports.SourceUnread, sources.Unread)
	l.count(reports.SourceUnseen, sources.Unseen)
	l.flag(reports.WALArchived, e.Server.ArchivesWAL)
	l.count(reports.ReplicationSlots, int64(e.Server.ReplicationSlots))
	l.count(reports.StandbysWithoutSlot, int64(e.Server.StandbysWithoutSlot))
	l.flag(reports.StatementsLogged, e.Server.LogsStatements)
	l.flag(reports.ValuesLogged, e.Server.LogsValues)
	l.flag(reports.ObjectsUnchecked, e.ObjectsUnchecked)
}

func countOf[T any](items []T, counts func(T) bool) (n int64) {
	for _, item := range items {
		n += oneIf(counts(item))
	}
	return n
}

// keepsLonger reports whether the default or any group got more retention days.
func keepsLonger(before, after reports.PolicyVersion) bool {
	return after.RetentionDays > before.RetentionDays || slices.ContainsFunc(slices.Concat(before.Groups, after.Groups), func(g retention.GroupPolicy) bool {
		return after.Of(g.Number).RetentionDays > before.Of(g.Number).RetentionDays
	})
}

// ofRemovals points out files that an operator discarded, and places that one declared gone.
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
