package main

import (
	"errors"
	"fmt"
	"io"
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
	PhonesExpireEarlier bool `json:"phonesExpireEarlier"`
}

func (a *app) policyCommand() *cobra.Command {
	return parentCommand("policy", "Show or change the retention policy", a.policyShowCommand(), a.policySetCommand())
}

func (a *app) policyShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "show",
		Short: "Show the policy in force",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			policy := pipeline.Settings{Policy: retention.Default()}
			err := a.withDB(command.Context(), pg.Open, func(db *pg.DB) error {
				rules, err := db.Rules(command.Context())
				if err == nil {
					policy = pipeline.SettingsOf(rules)
				}
				return err
			})
			if errors.Is(err, pg.ErrNoDatabase) {
				fmt.Fprintf(a.stderr, "There is %s yet. A new one starts with this policy.\n", err)
			} else if err != nil {
				return err
			}
			return show(a, policy, func(w io.Writer) { writePolicy(w, policy, policy) })
		},
	}
}

func (a *app) policySetCommand() *cobra.Command {
	var (
		given pipeline.Settings
		grace time.Duration
		yes   bool
	)
	command := &cobra.Command{
		Use:   "set",
		Short: "Change the policy",
		Long: `Set changes the policy for every host that uses the database, and records that
in the ledger. Without --yes it only shows the effect.

Fewer retention days give each stored day the expiry that an import would now
give it, for good. More retention days, and a new threshold, apply to later
imports only. A phone's document never outlives the expiry that it states.`,
		Example: `  crumbs policy set --retention-days 14
  crumbs policy set --retention-days 14 --yes
  crumbs policy set --organization "Northwind Field Services" --yes`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			changed := command.Flags().Changed
			edit := func(policy *pipeline.Settings) {
				if changed("retention-days") {
					policy.RetentionDays = given.RetentionDays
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
			return a.withDB(command.Context(), pg.Open, func(db *pg.DB) error {
				change, err := pipeline.ChangePolicy(command.Context(), db, edit, yes)
				if err != nil {
					return err
				}
				result := policyResult{!yes, change, change.After.OutlastsPhones()}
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
	confirmFlags(command, &yes, "make the change")
	command.MarkFlagsOneRequired("retention-days", "threshold-m", "grace", "log-days", "organization")
	return command
}

func (r policyResult) write(w io.Writer) {
	writePolicy(w, r.Before, r.After)
	if r.After.RetentionDays < r.Before.RetentionDays {
		fmt.Fprintln(w)
		countLine(w, "Stored days that expire sooner", r.PulledIn)
		countLine(w, "  expire at once, and go in the next purge", r.Expiring-r.Held)
		countLine(w, "  expire at once, but a hold keeps them", r.Held)
	}
	if r.After.LogDays < r.Before.LogDays {
		countLine(w, "Log entries that go in the next purge", int64(r.LogEntries))
	}
	switch {
	case r.Before == r.After:
		fmt.Fprintln(w, "That is already the policy.")
	case r.DryRun:
		fmt.Fprintln(w, "Nothing was changed. Add --yes to make the change.")
	default:
		fmt.Fprintln(w, "The policy was changed.")
	}
}

func writePolicy(w io.Writer, before, after pipeline.Settings) {
	line := func(name, was, is string) {
		if was != is {
			is = was + " -> " + is
		}
		fmt.Fprintf(w, "%-15s %s\n", name, is)
	}
	line("retention-days", fmt.Sprint(before.RetentionDays), fmt.Sprint(after.RetentionDays))
	line("threshold-m", fmt.Sprint(before.ThresholdM), fmt.Sprint(after.ThresholdM))
	line("grace", duration(before.GraceSeconds), duration(after.GraceSeconds))
	line("log-days", fmt.Sprint(before.LogDays), fmt.Sprint(after.LogDays))
	if before.Organization+after.Organization != "" {
		line("organization", strconv.Quote(before.Organization), strconv.Quote(after.Organization))
	}
	if after.OutlastsPhones() {
		fmt.Fprintf(w, "Phones' documents keep their own earlier expiry, normally %d days, and so does any day\nthat one is merged into. Other days, such as those from GPX alone, are kept for %d.\n",
			retention.PhoneDays, after.RetentionDays)
	}
}
