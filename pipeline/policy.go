package pipeline

import (
	"cmp"
	"context"
	"reflect"

	"crumbs/model/ledger"
	"crumbs/model/retention"
	"crumbs/model/staff"
	"crumbs/pg"
	"crumbs/pipeline/operatorlog"
	"crumbs/pipeline/verify"
)

// Settings are what `policy set` changes. The name is text, so the ledger has only a keyed hash of it.
type Settings struct {
	retention.Policy
	Organization string `json:"organization"`
}

// SettingsOf gives those that are in force under the rules.
func SettingsOf(rules *retention.Rules) Settings { return Settings{rules.Policy, rules.Organization} }

// PolicyChange is the effect that a new policy has on stored days.
type PolicyChange struct {
	Before Settings `json:"before"`
	After  Settings `json:"after"`
	Effect
	// Group is set if Before and After are the policy of one group.
	Group *GroupChange `json:"group,omitempty"`
	// LogEntries are those of the operator log that expire at once.
	LogEntries int `json:"logEntriesExpireNow"`
}

// GroupChange names the group whose policy changes.
type GroupChange struct {
	retention.Group
	Members int `json:"members"` // in the roster

	changed bool
}

// IsEmpty reports whether that is already the policy.
func (c *PolicyChange) IsEmpty() bool {
	return c.Before == c.After && (c.Group == nil || !c.Group.changed)
}

// ChangePolicy works out the effect of an edit and, if apply is set, commits it
// together with what it does to stored days.
func ChangePolicy(ctx context.Context, db *pg.DB, edit func(*Settings), apply bool) (change PolicyChange, err error) {
	err = changeRules(ctx, db, apply, func(tx *pg.Tx) error {
		change = PolicyChange{Before: SettingsOf(tx.Rules), After: SettingsOf(tx.Rules)}
		edit(&change.After)
		if err := change.After.Check(); err != nil || change.IsEmpty() {
			return err
		}
		after := *tx.Rules
		after.Policy, after.Organization = change.After.Policy, change.After.Organization
		if change.After.LogDays < change.Before.LogDays {
			_, due, err := operatorlog.Expired(ctx, db, &after)
			if change.LogEntries = len(due); err != nil {
				return err
			}
		}
		whole, err := tx.WholeRoster(ctx)
		if err != nil {
			return err
		}
		return change.commit(ctx, tx, &after, whole.Entries, apply)
	})
	return change, err
}

// ChangeGroupPolicy is ChangePolicy for what one group has in place of the default.
func ChangeGroupPolicy(ctx context.Context, db *pg.DB, name string, edit func(*retention.GroupPolicy), apply bool) (change PolicyChange, err error) {
	err = changeRules(ctx, db, apply, func(tx *pg.Tx) error {
		before := tx.Rules.Group(name)
		group := before
		edit(&group.GroupPolicy)
		after := tx.Rules.WithGroup(group)
		change = PolicyChange{
			Before: Settings{Policy: before.Over(tx.Rules.Policy)}, After: Settings{Policy: group.Over(tx.Rules.Policy)},
			Group: &GroupChange{Group: after.Group(name), changed: !reflect.DeepEqual(before, group)},
		}
		whole, err := tx.WholeRoster(ctx)
		for _, entry := range whole.Entries {
			if staff.MatchKey(entry.Group) == staff.MatchKey(name) {
				change.Group.Members++
			}
		}
		if err = cmp.Or(err, change.After.Check()); err != nil || change.IsEmpty() {
			return err
		}
		return change.commit(ctx, tx, after, whole.Entries, apply)
	})
	return change, err
}

// changeRules runs a change of the policy or the roster, or its preview.
func changeRules(ctx context.Context, db *pg.DB, apply bool, change func(*pg.Tx) error) error {
	if apply {
		// Stricter terms destroy points, so every hold must be known.
		if err := cmp.Or(verify.RequireHolds(ctx, db), recordOverdue(ctx, db)); err != nil {
			return err
		}
	}
	return db.WithoutImports(ctx, change)
}

func (c *PolicyChange) commit(ctx context.Context, tx *pg.Tx, after *retention.Rules, entries []staff.Entry, apply bool) (err error) {
	event := ledger.Event{Kind: ledger.PolicyChanged, Policy: &after.Policy, Groups: after.GroupPolicies()}
	if c.After.RetentionDays < c.Before.RetentionDays || !c.After.CollectsLike(c.Before.Policy) {
		roster := staff.NewIndex(entries)
		c.Effect, event.Rows, err = tighten(ctx, tx, regime{tx.Rules, roster}, regime{after, roster}, apply)
	}
	if err != nil || !apply {
		return err
	}
	if err = cmp.Or(tx.SetPolicy(ctx, after.Policy), tx.SetGroups(ctx, after.Groups), tx.SetOrganization(ctx, after.Organization)); err == nil {
		_, err = tx.RecordChange(ctx, event)
	}
	return err
}
