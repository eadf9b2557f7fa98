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
