package reports

import (
	"fmt"
	"slices"

	"crumbs/model/retention"
)

func nowSections(n *Now) []section {
	sections := []section{{
		Title: "Stored days",
		Lead: fmt.Sprintf("The policy keeps a day for %s, with a grace period of %s. The database holds %s with %s; %s reached the cap on points.",
			counted(int64(n.Policy.RetentionDays), "day|days"), duration(n.Policy.GraceSeconds),
			counted(n.Days.Total, "day|days"), counted(n.Points, "point|points"), counted(n.Capped, "day|days")),
		Facts: standingFacts(n.Days),
	}}
	if n.Policy.OutlastsPhones() {
		sections[0].Lead += fmt.Sprintf(" Phones' documents keep their own earlier expiry, normally %d days.", retention.PhoneDays)
	}
	if n.DaysAwaitingTrim > 0 {
		sections[0].Lead += " In " + counted(int64(n.DaysAwaitingTrim), "day|days") + ", a hold has kept points that the rules of collection forbid."
	}
	if len(n.Groups) > 0 {
		sections = append(sections, groupsSection(n.Groups))
	}
	if n.Days.Total > 0 {
		sections = append(sections, agesSection(n.Ages))
	}
	if n.Files.Total > 0 {
		sections = append(sections, section{
			Title: "Raw files in inboxes",
			Lead:  fmt.Sprintf("Inboxes keep %s, of which %s could not be imported.", counted(n.Files.Total, "file|files"), number(n.FailedFiles)),
			Facts: standingFacts(n.Files),
		})
	}
	if n.Phones.Checked > 0 {
		sections = append(sections, phonesSection(n.Phones))
	}
	if len(n.Backups) > 0 {
		sections = append(sections, backupsSection(n.Backups))
	}
	return append(sections, reachSection(len(n.Backups) > 0, n.Server))
}

func phonesSection(p Phones) section {
	return section{
		Title: "Expired days on phones",
		Lead: "crumbs read the database of " + counted(p.Checked, "phone|phones") + ". A phone destroys days only while its app runs, " +
			"so those that expired after its last write prove nothing.",
		Facts: []fact{
			breaches("Phones that keep expired days", p.Keeping), breaches("Days with no expiry set", p.NoExpiry),
			breaches("Expired before the last write", p.KeptExpired), figure("Expired since", p.ExpiredSince),
		},
	}
}

func standingFacts(s Standing) []fact {
	return []fact{
		figure("Not yet expired", s.Live), figure("Expired, within grace", s.Awaiting),
		figure("Expired, kept by a hold", s.Held), breaches("Overdue", s.Overdue),
	}
}

func agesSection(ages []AgeBucket) section {
	s := section{Title: "Stored days by age"}
	if len(ages) == 0 {
		s.Lead = fmt.Sprintf("Not shown: the stored days belong to fewer than %d people, so a breakdown could single someone out.", retention.MinPeople)
		return s
	}
	s.Lead = fmt.Sprintf("Ages are grouped so that each figure covers at least %d people.", retention.MinPeople)
	s.Chart = "ages"
	s.Tables = list(ages, func(b AgeBucket) []string { return []string{b.label(), number(b.Days)} }, "Age in days", "Stored days")
	s.Tables[0].Figures, s.Tables[0].Charted = true, true
	return s
}

func (b AgeBucket) label() string {
	if b.Under == 0 {
		return fmt.Sprintf("%d and older", b.From)
	}
	return fmt.Sprintf("%d to %d", b.From, b.Under-1)
}

func backupsSection(backups []Backup) section {
	ofBuckets := either(slices.ContainsFunc(backups, func(b Backup) bool { return b.InBucket }),
		" Days that leave a backup in a bucket are no longer retrievable; only its provider knows when their bytes are gone.", "")
	row := func(b Backup) []string {
		age := either(b.RefreshedAt.IsZero(), "none yet", duration(b.AgeSeconds))
		return []string{age, number(b.Days), number(b.Overdue), either(b.Encrypted, "yes", "no"), b.State.Describe()}
	}
	return section{
		Title:  "Backups",
		Lead:   "crumbs manages " + counted(int64(len(backups)), "backup|backups") + ". Purges, erasures and holds reach them as they do the table." + ofBuckets,
		Tables: list(backups, row, "Age", "Days", "Overdue", "Encrypted", "State"),
	}
}

func reachSection(hasBackups bool, s retention.ServerInfo) section {
	lead := "crumbs does not run this PostgreSQL %d server. It destroys days in the tables, indexes and statistics, and cannot reach the server's other files."
	wal := "Keeps copies until the server " + either(s.RecyclesWAL, "overwrites", "removes") + " them" + either(s.KeepsWAL, "; set to keep extra log.", ".")
	if s.Private {
		lead = "crumbs runs this PostgreSQL %d server, and destroys days in every file of it."
		wal = "Cleared by crumbs after it destroys days."
	}
	return section{
		Title: "What crumbs cannot vouch for",
		Lead:  fmt.Sprintf(lead, s.MajorVersion),
		Tables: []table{{Head: []string{"Where copies could be", "State"}, Rows: [][]string{
			{"Write-ahead log", wal},
			{"Archive of that log", either(s.ArchivesWAL, "On: it keeps copies.", "Off.")},
			{"Replication slots", either(s.ReplicationSlots > 0, number(int64(s.ReplicationSlots))+": their readers may keep copies.", "None.")},
			{"Statement logging", either(s.LogsStatements || s.LogsValues, "On: the server's log may keep copies.", "Off.")},
			{"Backups and disk snapshots", either(hasBackups,
				"crumbs' own are listed above. For any other, ask for separate evidence.", "Unknown to crumbs. Ask for separate evidence.")},
			{"Phones", "Known only from the databases that they exported."},
			{"Exported files", "Unknown to crumbs, outside its inboxes."},
		}}},
	}
}
