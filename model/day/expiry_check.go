package day

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// OwnExpiries are those that the phones' documents stated.
func (b Basis) OwnExpiries() (expiries []int64) {
	for _, part := range b.parts() {
		text, _, _ := strings.Cut(part, "@")
		if own, err := strconv.ParseInt(text, 10, 64); err == nil {
			expiries = append(expiries, own)
		}
	}
	return expiries
}

// IsExplained reports whether the basis gives a reason for a day of the date to
// expire this early: its phone said so, or it lived under so short a policy.
func (e Expiry) IsExplained(date Date) bool {
	days := e.Basis.Days()
	return days != math.MaxInt && e.At >= date.EarliestExpiry(days) || slices.Contains(e.Basis.OwnExpiries(), e.At)
}

// FollowsFromBasis reports whether some part gives exactly this expiry. It passes
// over parts that need the zone of a position, which is slow to find.
func (e Expiry) FollowsFromBasis(date Date) bool {
	days := e.Basis.Days()
	return days != math.MaxInt && slices.ContainsFunc(e.Basis.parts(), func(part string) bool {
		if strings.Contains(part, ",") {
			return strings.HasPrefix(part, strconv.FormatInt(e.At, 10)+"@")
		}
		at, ok := expiryOfPart(date, days, part)
		return ok && at == e.At
	})
}

// OutlivesBasis reports whether a phone's own expiry, or the midnight of a part's
// zone, comes before the expiry.
func (e Expiry) OutlivesBasis(date Date) bool {
	if slices.ContainsFunc(e.Basis.OwnExpiries(), func(own int64) bool { return own < e.At }) {
		return true
	}
	return e.Basis.Days() != math.MaxInt && slices.ContainsFunc(e.Basis.parts(), func(part string) bool {
		if strings.ContainsAny(part, "@,") { // finding a position's zone is slow
			return false
		}
		at, ok := expiryOfPart(date, e.Basis.Days(), part)
		return ok && at < e.At
	})
}
