package retention

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"crumbs/model/day"
	"crumbs/model/hours"
	"crumbs/model/staff"
	"crumbs/model/zones"
)

const maxGroupBytes = 100

// GroupPolicy is what a group has in place of the default. A nil field follows the default.
type GroupPolicy struct {
	// Number stands for the group in the ledger and in reports.
	Number        int         `json:"number"`
	RetentionDays *int        `json:"retentionDays,omitempty"`
	Hours         *hours.Week `json:"hours,omitempty"`
	HomeRadiusM   *float64    `json:"homeRadiusM,omitempty"`
}

// Over gives the group's policy, given the default.
func (g GroupPolicy) Over(policy Policy) Policy {
	if g.RetentionDays != nil {
		policy.RetentionDays = *g.RetentionDays
	}
	if g.Hours != nil {
		policy.Hours = *g.Hours
	}
	if g.HomeRadiusM != nil {
		policy.HomeRadiusM = *g.HomeRadiusM
	}
	return policy
}

// IsDefault reports whether the group follows the default in everything.
func (g GroupPolicy) IsDefault() bool { return g == GroupPolicy{Number: g.Number} }

// Group is a group of the roster that has, or once had, a policy of its own.
type Group struct {
	Name string `json:"name"`
	GroupPolicy
}

// CheckGroup says why text cannot name a group, without quoting it.
func CheckGroup(text string) error {
	if strings.TrimSpace(text) == "" || len(text) > maxGroupBytes || !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
		return fmt.Errorf("a group's name is one line of 1 to %d bytes in UTF-8", maxGroupBytes)
	}
	return nil
}

// Group gives the group of that name, in any letter case. It has no Number if it never had a policy.
func (r *Rules) Group(name string) Group {
	if name == "" || len(r.Groups) == 0 {
		return Group{Name: name}
	}
	key := staff.MatchKey(name)
	for _, group := range r.Groups {
		if staff.MatchKey(group.Name) == key {
			return group
		}
	}
	return Group{Name: name}
}

// WithGroup gives the rules as they will be with a group's new policy.
func (r *Rules) WithGroup(group Group) *Rules {
	after := *r
	after.Groups = slices.Clone(r.Groups)
	if i := slices.IndexFunc(r.Groups, func(g Group) bool { return g.Number == group.Number }); i >= 0 {
		after.Groups[i] = group
	} else if !group.IsDefault() {
		group.Number = len(r.Groups) + 1
		after.Groups = append(after.Groups, group)
	}
	return &after
}

// GroupPolicies lists the groups that differ from the default, without their names.
func (r *Rules) GroupPolicies() (policies []GroupPolicy) {
	for _, group := range r.Groups {
		if !group.IsDefault() {
			policies = append(policies, group.GroupPolicy)
		}
	}
	return policies
}

// RosterState sums up the stored roster. It is zero where there is none.
type RosterState struct {
	Entries    int
	HasDevices bool
	// Seal is a keyed hash of all entries.
	Seal int64
}

var errRosterZone = errors.New("the stored roster names a time zone that this version of crumbs lacks; upgrade crumbs")

// TermsOf gives an employee's terms. entry is nil if the roster has none for them.
func (r *Rules) TermsOf(employee string, entry *staff.Entry) (terms day.Terms, err error) {
	if entry == nil {
		entry = &staff.Entry{}
		if len(r.Erasures) > 0 {
			if erasure := r.Erasures[r.person(employee)]; erasure.Leaver {
				entry.End = erasure.Through
			}
		}
	}
	group := r.Group(entry.Group)
	policy := group.Over(r.Policy)
	terms = day.Terms{RetentionDays: policy.RetentionDays, Group: group.Number, Limits: day.Limits{Start: entry.Start, End: entry.End}}
	if !policy.Hours.IsZero() {
		if terms.Hours = group.Hours; terms.Hours == nil {
			terms.Hours = &r.Policy.Hours
		}
	}
	if entry.Home != nil {
		terms.Home, terms.HomeRadiusM = *entry.Home, policy.HomeRadiusM
	}
	if entry.Zone != "" {
		if terms.Zone, err = zones.Load(entry.Zone); err != nil {
			return terms, errRosterZone
		}
	}
	return terms, nil
}
