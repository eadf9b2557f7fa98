package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"crumbs/model/retention"
	"crumbs/pipeline"
)

// groupFlags make `policy set` change one group.
type groupFlags struct {
	name  string
	reset bool
}

func (f *groupFlags) add(command *cobra.Command) {
	command.Flags().Func("group", "`NAME` of the roster's group whose policy to change", func(text string) error {
		f.name = strings.TrimSpace(text)
		return retention.CheckGroup(text)
	})
	command.Flags().BoolVar(&f.reset, "reset", false, "have the group follow the default in all that is not given beside this")
	for _, forEveryone := range []string{"threshold-m", "grace", "log-days", "organization"} {
		command.MarkFlagsMutuallyExclusive("group", forEveryone)
	}
}

func (f *groupFlags) edit(command *cobra.Command, given *retention.Policy) func(*retention.GroupPolicy) {
	changed := command.Flags().Changed
	return func(group *retention.GroupPolicy) {
		if f.reset {
			*group = retention.GroupPolicy{Number: group.Number}
		}
		if changed("retention-days") {
			group.RetentionDays = &given.RetentionDays
		}
		if changed("hours") {
			group.Hours = &given.Hours
		}
		if changed("home-radius-m") {
			group.HomeRadiusM = &given.HomeRadiusM
		}
	}
}

// shownPolicy has each group with only what it has in place of the default.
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
