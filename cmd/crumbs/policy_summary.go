package main

import (
	"fmt"
	"io"
	"strconv"

	"crumbs/model/retention"
	"crumbs/pipeline"
)

type policyResult struct {
	DryRun bool `json:"dryRun"`
	pipeline.PolicyChange
	PhonesExpireEarlier bool  `json:"phonesExpireEarlier"`
	DaysHeld            int64 `json:"daysHeld"` // keptByHold, as other commands call it
}

func (r policyResult) nothingToDo() bool { return r.IsEmpty() }

func (r policyResult) write(w io.Writer) {
	if r.Group != nil {
		writeGroupChange(w, &r.PolicyChange)
	} else {
		writePolicy(w, r.Before, r.After)
	}
	writeEffect(w, &r.Effect, r.After.RetentionDays < r.Before.RetentionDays, !r.After.CollectsLike(r.Before.Policy))
	if r.After.HomeRadiusM > r.Before.HomeRadiusM {
		fmt.Fprintln(w, "The radius protects only those whose home is in the roster; `crumbs roster show` lists them.")
	}
	if r.After.LogDays < r.Before.LogDays {
		countLine(w, "Log entries that go in the next purge", r.LogEntries)
	}
	if r.IsEmpty() {
		fmt.Fprintln(w, "That is already the policy.")
	} else if !r.DryRun {
		fmt.Fprintln(w, "The policy was changed.")
	}
}

func writePolicy(w io.Writer, before, after pipeline.Settings) {

	policyLine(w, "retention-days", fmt.Sprint(before.RetentionDays), fmt.Sprint(after.RetentionDays))
	policyLine(w, "threshold-m", fmt.Sprint(before.ThresholdM), fmt.Sprint(after.ThresholdM))
	policyLine(w, "grace", duration(before.GraceSeconds), duration(after.GraceSeconds))
	policyLine(w, "log-days", fmt.Sprint(before.LogDays), fmt.Sprint(after.LogDays))
	if none := (retention.Policy{}); !before.CollectsLike(none) || !after.CollectsLike(none) {
		writeCollection(w, &before.Policy, &after.Policy)
	}
	if before.Organization+after.Organization != "" {
		policyLine(w, "organization", strconv.Quote(before.Organization), strconv.Quote(after.Organization))
	}
	if after.OutlastsPhones() {
		fmt.Fprintf(w, "Phones' documents keep their own earlier expiry, normally %d days, and so does any day\nthat one is merged into. Other days, such as those from GPX alone, are kept for %d.\n",
			retention.PhoneDays, after.RetentionDays)
	}
}

func policyLine(w io.Writer, name, was, is string) {
	fmt.Fprintf(w, "%-15s %s\n", name, changeOf(was, is))
}

func writeCollection(w io.Writer, before, after *retention.Policy) {
	policyLine(w, "hours", before.Hours.String(), after.Hours.String())
	policyLine(w, "home-radius-m", fmt.Sprint(before.HomeRadiusM), fmt.Sprint(after.HomeRadiusM))
}

// shownPolicy lists, for each group, only the settings that differ from the default.
type shownPolicy struct {
	pipeline.Settings
	Groups []retention.Group `json:"groups,omitempty"`
}

func (p shownPolicy) write(w io.Writer) {
	writePolicy(w, p.Settings, p.Settings)
	for _, group := range p.Groups {
		fmt.Fprintf(w, "\nGroup %s (group %d in reports):\n", group.Name, group.Number)
		policy := group.Over(p.Policy)
		writeGroupPolicy(w, &policy, &policy)
	}
}

func writeGroupChange(w io.Writer, change *pipeline.PolicyChange) {
	fmt.Fprintf(w, "Group %s, with %s in the roster:\n", change.Group.Name, counted(change.Group.Members, "member"))
	writeGroupPolicy(w, &change.Before.Policy, &change.After.Policy)
	if change.Group.Members == 0 {
		fmt.Fprintln(w, "It applies to nobody until a roster with this group is loaded. Check the spelling with `crumbs roster show`.")
	}
	if change.After.OutlastsPhones() {
		fmt.Fprintf(w, "Phones' documents keep their own earlier expiry, normally %d days.\n", retention.PhoneDays)
	}
}

func writeGroupPolicy(w io.Writer, before, after *retention.Policy) {
	policyLine(w, "retention-days", fmt.Sprint(before.RetentionDays), fmt.Sprint(after.RetentionDays))
	writeCollection(w, before, after)
}

// writeEffect says what a new policy or roster does to the expiry of stored days, and to their points.
func writeEffect(w io.Writer, e *pipeline.Effect, expiry, points bool) {
	if expiry {
		fmt.Fprintln(w)
		countLine(w, "Stored days that expire sooner", e.PulledIn)
		countLine(w, "  expire at once, and go in the next purge", e.Expiring-e.Held)
		countLine(w, "  expire at once, but a hold keeps them", e.Held)
	}
	if removed := e.Removed; points || removed.Days+removed.HeldDays > 0 {
		fmt.Fprintln(w)
		countLine(w, "Stored points that the rules remove", removed.Points)
		countLine(w, "  days that lose points", removed.Days)
		countLine(w, "  of those, days that go altogether", removed.Emptied)
		if removed.HeldDays > 0 {
			fmt.Fprintf(w, "A hold keeps %s more, in %s, until the first purge after its release.\n",
				counted(removed.HeldPoints, "point"), counted(removed.HeldDays, "day"))
		}
		if removed.Days > 0 {
			fmt.Fprintln(w, "The next purge wipes those points from the disk, and destroys the inbox files with these employees' days.")
		}
	}
}
