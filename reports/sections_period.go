package reports

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"crumbs/model/outcome"
)

func periodSections(p *Period) []section {
	sections := slices.Concat([]section{policySection(p)}, collectionSections(p), []section{balanceSection(p.Balance), delaySection(p), jobsSection(p)})
	if p.Sweeps.Count > 0 || len(p.OverdueFiles) > 0 {
		sections = append(sections, section{
			Title:  "Raw files in inboxes",
			Lead:   counted(p.Sweeps.Count, "sweep|sweeps") + " destroyed " + counted(p.FilesDestroyed, "file|files") + ".",
			Facts:  delayFacts("Expired files destroyed", p.FileDelay),
			Tables: overdueList(p.OverdueFiles),
		})
	}
	return append(sections, holdsSection(p.Holds), erasuresSection(p.Erasures), readsSection(p.Reads), inputsSection(&p.Inputs))
}

func policySection(p *Period) section {
	s := section{Title: "Policy", Lead: "The policy did not change in the period."}
	if changes := int64(len(p.Policies) - 1); changes > 0 {
		s.Lead = "The policy changed " + times(changes) + " in the period."
	}
	shown := slices.CompactFunc(slices.Clone(p.Policies), func(a, b PolicyVersion) bool {
		return a.RetentionDays == b.RetentionDays && a.GraceSeconds == b.GraceSeconds && a.ThresholdM == b.ThresholdM && a.LogDays == b.LogDays
	})
	if len(shown) < len(p.Policies) {
		s.Lead += " The changes that this table leaves out were to a group, a rule of collection or the organization's name."
	}
	s.Tables = list(shown, func(v PolicyVersion) []string {
		return []string{
			moment(v.Since), counted(int64(v.RetentionDays), "day|days"), duration(v.GraceSeconds),
			strconv.FormatFloat(v.ThresholdM, 'f', -1, 64) + " m", counted(int64(v.LogDays), "day|days"),
		}
	}, "In force from", "Retention", "Grace period", "Least move stored", "Log kept")
	return s
}

func balanceSection(b Balance) section {
	s := section{Title: "Balance of days", Facts: []fact{
		figure("At the start", b.Opening), figure("+ Stored", b.Stored), figure("- Purged", b.Purged),
		figure("- Erased", b.Erased), figure("= At the end", b.Closing),
	}}
	if b.Retracted > 0 {
		s.Facts = slices.Insert(s.Facts, len(s.Facts)-1, figure("- Retracted", b.Retracted))
	}
	if b.Emptied > 0 {
		s.Facts = slices.Insert(s.Facts, len(s.Facts)-1, figure("- Ruled out by stricter rules", b.Emptied))
	}
	if b.Adjusted != 0 {
		s.Facts = slices.Insert(s.Facts, len(s.Facts)-1, figure(either(b.Adjusted > 0, "+", "-")+" Settled in incidents or restores", max(b.Adjusted, -b.Adjusted)))
	}
	if b.PulledIn > 0 {
		s.Lead = "A shorter retention brought forward the expiry of " + counted(b.PulledIn, "day|days") + "."
	}
	if b.Reverted > 0 {
		s.Lead = strings.TrimSpace(s.Lead + " Retractions took the GPX points out of " + counted(b.Reverted, "day|days") + ", and left the phone's.")
	}
	return s
}

func delaySection(p *Period) section {
	s := section{Title: "Time from expiry to destruction", Lead: "No expired day was destroyed in the period.", Tables: overdueList(p.OverdueDays)}
	if p.Delay.Count > 0 {
		s.Lead = "The wait starts at expiry or, if later, when a hold was released or retention was shortened."
		label := "Expired days destroyed"
		if p.Balance.Erased > 0 {
			label = "Days destroyed"
			s.Lead += " An erased day counts here only if it had expired or was overdue."
		}
		s.Facts = delayFacts(label, p.Delay)
		s.Chart = "delays"
	}
	return s
}

func delayFacts(label string, d Delay) []fact {
	if d.Count == 0 {
		return nil
	}
	return []fact{
		figure(label, d.Count),
		{Label: "Typical wait", Value: duration(d.TypicalSeconds)},
		{Label: "Longest wait", Value: duration(d.WorstSeconds), Alarm: d.Late > 0},
		breaches("Destroyed late", d.Late),
	}
}

func overdueList(spans []Span) []table {
	return list(spans, func(s Span) []string {
		return []string{moment(s.From), moment(s.To), duration(s.Seconds())}
	}, "Overdue from", "To", "For")
}

func jobsSection(p *Period) section {
	s := section{Title: "Runs", Chart: "calendar", Facts: []fact{
		figure("Purges", p.Purges.Count), figure("Imports", p.Imports.Count), figure("Nightly runs", p.Runs.Count),
		figure("Failed jobs", p.Purges.Failed+p.Imports.Failed+p.Sweeps.Failed+p.Runs.Failed),
	}}
	if p.LongestPurgeGapSeconds > 0 {
		s.Facts = append(s.Facts, fact{Label: "Longest purge gap", Value: duration(p.LongestPurgeGapSeconds)})
	}
	return s
}

func holdsSection(holds []Hold) section {
	s := section{Title: "Holds", Lead: "No hold was in force in the period."}
	if len(holds) > 0 {
		s.Lead = counted(int64(len(holds)), "hold|holds was|were") + " in force in the period."
	}
	// By their end, so that a shortened list keeps those that are still in force.
	end := func(h Hold) int64 {
		if h.ReleasedAt.IsZero() {
			return math.MaxInt64
		}
		return h.ReleasedAt.Unix()
	}
	holds = slices.SortedStableFunc(slices.Values(holds), func(a, b Hold) int { return cmp.Compare(end(a), end(b)) })
	s.Tables = list(holds, func(h Hold) []string {
		return []string{
			serial(h.Number), either(h.Everyone, "everyone", "one employee"), moment(h.PlacedAt),
			either(h.ReleasedAt.IsZero(), "still in force", moment(h.ReleasedAt)),
		}
	}, "Hold", "Covers", "Placed", "Released")
	return s
}

func erasuresSection(erasures []Erasure) section {
	s := section{Title: "Erasures", Lead: "No employee's days were erased in the period."}
	if len(erasures) > 0 {
		s.Lead = counted(int64(len(erasures)), "erasure|erasures") + " of an employee's days. The receipt of each names its ledger entry."
	}
	s.Tables = list(erasures, func(e Erasure) []string {
		return []string{moment(e.At), serial(e.Entry), e.State.String()}
	}, "When", "Ledger entry", "State now")
	return s
}

func readsSection(r Reads) section {
	s := section{Title: "Reads", Lead: "Nobody read stored days through crumbs. Reads made directly in SQL are not recorded."}
	if r.Count+r.Psql > 0 {
		s.Lead = "Times that stored days were read through crumbs. Reads made directly in SQL are not recorded."
		s.Facts = []fact{figure("Reads", r.Count), figure("Of all of someone's days", r.All), figure("With held days", r.IncludeHeld)}
	}
	if r.Psql > 0 {
		s.Lead += " A session of crumbs psql can read every stored day, and what it read is not known."
		s.Facts = append(s.Facts, figure("Sessions of crumbs psql", r.Psql))
	}
	return s
}

func inputsSection(t *outcome.Tally) section {
	s := section{Title: "What became of the input", Tables: slices.Concat(
		outcomes("Files", &t.Files), outcomes("Documents", &t.Documents), outcomes("Points", &t.Points), outcomes("Repairs", &t.Repairs),
	)}
	if len(s.Tables) == 0 {
		s.Lead = "No import read any input in the period."
	}
	return s
}

func outcomes(what string, counts *outcome.Counts) []table {
	if counts.Total() == 0 {
		return nil
	}
	t := table{Head: []string{what, number(counts.Total())}, Figures: true}
	for reason, n := range counts.All() {
		t.Rows = append(t.Rows, []string{either(reason.Rejects(), "rejected: ", "") + reason.Label(), number(n)})
	}
	return []table{t}
}
