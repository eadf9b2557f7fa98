package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"crumbs/model/oplog"
	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline"
)

func (a *app) policyCommand() *cobra.Command {
	return parentCommand("policy", "Show or change what is stored, and for how long", a.policyShowCommand(), a.policySetCommand())
}

func (a *app) policyShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "show",
		Short: "Show the policy in force, and that of each group",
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
			return a.show(policy)
		},
	}
}

// policyFlags have a value only where the command line gave one.
type policyFlags struct {
	pipeline.Settings
	grace   time.Duration
	group   string
	reset   bool
	changed func(flag string) bool
}

// These settings cannot differ by group.
var everyonesSettings = []string{"threshold-m", "grace", "log-days", "organization"}

func (a *app) policySetCommand() *cobra.Command {
	var f policyFlags
	command := &cobra.Command{
		Use:   "set",
		Short: "Change the policy",
		Long: `Set changes the policy for every host that uses the database. Settings that you
leave out stay as they are.

A shorter retention also applies to the days that are stored, and cannot be
undone. A longer one, or a new threshold, applies to later imports only. A day
from a phone is never kept past the expiry that the phone gave it.

--hours and --home-radius-m are the rules of collection. A point that breaks one
is not stored, and is removed from stored days unless a hold keeps it. Hours are
in the employee's local time, and homes come from the roster.`,
		Example: `  crumbs policy set --retention-days 14
  crumbs policy set --retention-days 14 --yes
  crumbs policy set --hours "Mon-Fri 07:00-12:00,12:45-18:00; Sat 08:00-13:00"
  crumbs policy set --group DE --retention-days 14 --home-radius-m 300
  crumbs policy set --organization "Northwind Field Services" --yes`,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := f.check(command); err != nil {
				return err
			}
			return a.showJob(command.Context(), func(ctx context.Context, db *pg.DB) (result, error) {
				change, err := f.change(ctx, db, !a.isPreview())
				return policyResult{a.isPreview(), change, change.After.OutlastsPhones(), change.Held}, err
			})
		},
	}
	flags := command.Flags()
	f.changed = flags.Changed
	daysFlag(flags, &f.RetentionDays, "retention-days", "keep each day for `N` days")
	flags.Func("hours", "store points only in these working `HOURS`; \"any\" for no limit", func(text string) error { return f.Hours.UnmarshalText([]byte(text)) })
	numberFlag(flags, &f.HomeRadiusM, "home-radius-m", "store no point within so many `METRES` of the employee's home; 0 for no limit")
	flags.Func("group", "change only the three settings above, for the roster's group of this `NAME`", func(text string) error {
		f.group = strings.TrimSpace(text)
		return retention.CheckGroup(text)
	})
	flags.BoolVar(&f.reset, "reset", false, "with --group, first drop the group's own settings")
	numberFlag(flags, &f.ThresholdM, "threshold-m", "store a GPX point only after a move of so many `METRES`")
	durationFlag(flags, &f.grace, "grace", "`TIME` that an expired day may wait for its purge before it is overdue, such as 25h")
	daysFlag(flags, &f.LogDays, "log-days", "keep each entry of \"crumbs log\" for `N` days")
	flags.StringVar(&f.Organization, "organization", "", "the company's `NAME`, for reports; an empty one removes it")
	return command
}

// check finds what is wrong without a database.
func (f *policyFlags) check(command *cobra.Command) (err error) {
	if len(typed(command, append([]string{"retention-days", "hours", "home-radius-m", "reset"}, everyonesSettings...)...)) == 0 {
		return usagef("policy set needs a setting to change, such as --retention-days N")
	} else if shared := typed(command, everyonesSettings...); f.group != "" && len(shared) > 0 {
		return usagef("%s cannot differ by group; leave out --group", listed(shared, "and"))
	}
	if f.Organization, err = oplog.Line(f.Organization, oplog.MaxName); err != nil {
		return usagef("--organization %s", err)
	}
	trial := pipeline.Settings{Policy: retention.Default()}
	f.edit(&trial)
	return cmp.Or(wrongUsage(trial.Check()), onlyWith(command, "reset", "group"))
}

func (f *policyFlags) change(ctx context.Context, db *pg.DB, apply bool) (pipeline.PolicyChange, error) {
	if f.group != "" {
		return pipeline.ChangeGroupPolicy(ctx, db, f.group, f.editGroup, apply)
	}
	return pipeline.ChangePolicy(ctx, db, f.edit, apply)
}

func (f *policyFlags) edit(policy *pipeline.Settings) {
	setIf(f.changed("retention-days"), &policy.RetentionDays, f.RetentionDays)
	setIf(f.changed("hours"), &policy.Hours, f.Hours)
	setIf(f.changed("home-radius-m"), &policy.HomeRadiusM, f.HomeRadiusM)
	setIf(f.changed("threshold-m"), &policy.ThresholdM, f.ThresholdM)
	setIf(f.changed("grace"), &policy.GraceSeconds, int64(f.grace/time.Second))
	setIf(f.changed("log-days"), &policy.LogDays, f.LogDays)
	setIf(f.changed("organization"), &policy.Organization, f.Organization)
}

func (f *policyFlags) editGroup(group *retention.GroupPolicy) {
	setIf(f.reset, group, retention.GroupPolicy{Number: group.Number})
	setIf(f.changed("retention-days"), &group.RetentionDays, &f.RetentionDays)
	setIf(f.changed("hours"), &group.Hours, &f.Hours)
	setIf(f.changed("home-radius-m"), &group.HomeRadiusM, &f.HomeRadiusM)
}

func setIf[T any](condition bool, into *T, value T) {
	if condition {
		*into = value
	}
}
