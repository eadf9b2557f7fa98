package audit

import (
	"crumbs/model/ledger"
	"crumbs/model/retention"
	"crumbs/reports"
)

func backups(e *Evidence) []reports.Backup {
	all := make([]reports.Backup, len(e.Backups))
	for i, b := range e.Backups {
		all[i] = reports.Backup{State: b.State, Encrypted: b.Encrypted, InBucket: b.InBucket, Days: b.Days, Overdue: b.Overdue}
		if !b.RefreshedAt.IsZero() {
			all[i].RefreshedAt, all[i].AgeSeconds = stamp(b.RefreshedAt), e.Now.Unix()-b.RefreshedAt.Unix()
		}
	}
	return all
}

// ofBackups also reports a restore, in each period whose ledger entries it may have lost.
func (l *findingList) ofBackups(e *Evidence, h *history) {
	l.count(reports.BackupTrouble, countOf(e.Backups, func(b retention.BackupInfo) bool { return b.State != retention.BackupOK }))
	var (
		left     int64
		restored reports.Finding
	)
	for i := range e.Ledger {
		switch entry := &e.Ledger[i]; {
		case entry.Restore != nil && !entry.Restore.TakeOver: // in any period, since a drill stays one
			restored = restoreFinding(reports.Drill, entry)
		case entry.At.Before(h.start):
		case entry.Kind == ledger.BackupForgotten && entry.Totals != nil && entry.At.Before(h.end):
			left += entry.Totals.Left
		case entry.Restore != nil && entry.Restore.DaysAt.Before(h.end):
			restored = restoreFinding(reports.Restored, entry)
		}
	}
	l.count(reports.BackupLeft, left)
	l.addIf(restored.Entry != 0, restored)
}

func restoreFinding(code reports.Code, entry *ledger.Entry) reports.Finding {
	span := reports.Span{From: stamp(entry.Restore.DaysAt), To: stamp(entry.At)}
	return reports.Finding{Code: code, Count: max(0, -entry.Rows.Adjusted), Entry: entry.Seq, Span: span}
}
