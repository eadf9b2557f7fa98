package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"crumbs/model/oplog"
	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline"
)

type policyResult struct {
	DryRun bool `json:"dryRun"`
	pipeline.PolicyChange
	PhonesExpireEarlier bool  `json:"phonesExpireEarlier"`
	DaysHeld            int64 `json:"daysHeld"` // keptByHold, as other commands call it
}

func (a *app) policyCommand() *cobra.Command {
	return parentCommand("policy", "Show or change the retention policy", a.policyShowCommand(), a.policySetCommand())
}

func (a *app) policyShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "show",
		Short: "Show the policy in force, and that of each group",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			policy := shownPolicy{Settings: pipeline.Settings{Policy: retention.Default()}}
			err := a.withDB(command.Context(), pg.Open, func(db *pg.DB) error {
				rules, err := db.Rules(command.Context())
				if err == nil {
					policy = shownPolicy{pipeline.SettingsOf(rules), slices.DeleteFunc(rules.Groups, retention.Group.IsDefault)}
				}
				return err
			})
			if errors.Is(err, pg.ErrNoDatabase) {
				fmt.Fprintf(a.stderr, "There is %s yet. A new one starts with this policy.\n", err)
			} else if err != nil {
				return err
			}
			return show(a, policy, policy.write)
		},
	}
}

func (a *app) policySetCommand() *cobra.Command {
	var (
		given pipeline.Settings
		grace time.Duration
		group groupFlags
		yes   bool
	)
	command := &cobra.Command{
		Use:   "set",
		Short: "Change the policy",
		Long: `Set changes the policy for every host that uses the database, and records that
in the ledger. Without --yes it only shows the effect.

Fewer retention days give each stored day the expiry that an import would now
give it, for good. More retention days, and a new threshold, apply to later
imports only. A phone's document never outlives the expiry that it states.

--hours and --home-radius-m are rules of collection: a point that breaks one is not
stored, and is removed from the days that are, unless a hold keeps it. Hours are in
local time; the start counts and the end does not. Homes come from the roster.

With --group, retention and the rules of collection apply to that group of the
roster in place of the default.`,
		Example: `  crumbs policy set --retention-days 14
  crumbs policy set --retention-days 14 --yes
  crumbs policy set --hours "Mon-Fri 07:00-12:00,12:45-18:00; Sat 08:00-13:00"
  crumbs policy set --group DE --retention-days 14 --home-radius-m 300
  crumbs policy set --organization "Northwind Field Services" --yes`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			changed := command.Flags().Changed
			edit := func(policy *pipeline.Settings) {
				if changed("retention-days") {
					policy.RetentionDays = given.RetentionDays
				}
				if changed("hours") {
					policy.Hours = given.Hours
				}
				if changed("home-radius-m") {
					policy.HomeRadiusM = given.HomeRadiusM
				}
				if changed("threshold-m") {
					policy.ThresholdM = given.ThresholdM
				}
				if changed("log-days") {
					policy.LogDays = given.LogDays
				}
				if changed("organization") {
					policy.Organization = given.Organization
				}
				if changed("grace") {
					policy.GraceSeconds = int64(grace / time.Second)
				}
			}
			var err error
			if given.Organization, err = oplog.Line(given.Organization, oplog.MaxName); err != nil {
				return usagef("--organization %s", err)
			}
			trial := pipeline.Settings{Policy: retention.Default()}
			if edit(&trial); trial.Check() != nil {
				return wrongUsage(trial.Check())
			}
			if group.reset && group.name == "" {
				return usagef("--reset needs --group")
			}
			return a.withDB(command.Context(), pg.Open, func(db *pg.DB) (err error) {
				var change pipeline.PolicyChange
				if group.name == "" {
					change, err = pipeline.ChangePolicy(command.Context(), db, edit, yes)
				} else {
					change, err = pipeline.ChangeGroupPolicy(command.Context(), db, group.name, group.edit(command, &given.Policy), yes)
				}
				if err != nil {
					return err
				}
				result := policyResult{!yes, change, change.After.OutlastsPhones(), change.Held}
				return show(a, result, result.write)
			})
		},
	}
	flags := command.Flags()
	numberFlag(flags, &given.RetentionDays, "retention-days", 0, "`N` calendar days that a day is kept")
	numberFlag(flags, &given.ThresholdM, "threshold-m", 0, "least move between stored GPX points, in `METRES`")
	flags.DurationVar(&grace, "grace", 0, "`TIME` that an expired day may await its purge, such as 25h")
	numberFlag(flags, &given.LogDays, "log-days", 0, "`N` days that \"crumbs log\" keeps an entry")
	flags.StringVar(&given.Organization, "organization", "", "the company's `NAME`, for reports; an empty one removes it")
	flags.Func("hours", "working `HOURS`, outside which no point is stored, or \"any\"", func(text string) error { return given.Hours.UnmarshalText([]byte(text)) })
	numberFlag(flags, &given.HomeRadiusM, "home-radius-m", 0, "`METRES` around an employee's home in which no point is stored; 0 for none")
	group.add(command)
	confirmFlags(command, &yes, "make the change")
	command.MarkFlagsOneRequired("retention-days", "threshold-m", "grace", "log-days", "organization", "hours", "home-radius-m", "reset")
	return command
}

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
		countLine(w, "Log entries that go in the next purge", int64(r.LogEntries))
	}
	switch {
	case r.IsEmpty():
		fmt.Fprintln(w, "That is already the policy.")
	case r.DryRun:
		fmt.Fprintln(w, "Nothing was changed. Add --yes to make the change.")
	default:
		fmt.Fprintln(w, "The policy was changed.")
	}
}

func writePolicy(w io.Writer, before, after pipeline.Settings) {
	line := func(name, was, is string) { policyLine(w, name, was, is) }
	line("retention-days", fmt.Sprint(before.RetentionDays), fmt.Sprint(after.RetentionDays))
	line("threshold-m", fmt.Sprint(before.ThresholdM), fmt.Sprint(after.ThresholdM))
	line("grace", duration(before.GraceSeconds), duration(after.GraceSeconds))
	line("log-days", fmt.Sprint(before.LogDays), fmt.Sprint(after.LogDays))
	if none := (retention.Policy{}); !before.CollectsLike(none) || !after.CollectsLike(none) {
		writeCollection(w, &before.Policy, &after.Policy)
	}
	if before.Organization+after.Organization != "" {
		line("organization", strconv.Quote(before.Organization), strconv.Quote(after.Organization))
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
