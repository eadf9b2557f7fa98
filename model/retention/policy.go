// Package retention decides what may be stored and what must go. It does no
// I/O, and is told the time.
package retention

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"crumbs/model/hours"
)

const (
	maxRetentionDays = 3650
	maxThresholdM    = 100_000
	maxHomeRadiusM   = 100_000
	maxGrace         = 30 * 24 * time.Hour
)

// PhoneDays is how long the phone app keeps a day.
const PhoneDays = 30

// Policy is the one set of limits that every host obeys.
type Policy struct {
	RetentionDays int     `json:"retentionDays"`
	ThresholdM    float64 `json:"thresholdM"`
	// GraceSeconds is how long a day may await its purge before it is overdue.
	GraceSeconds int64 `json:"graceSeconds"`
	// LogDays is how long the operator log keeps an entry.
	LogDays int `json:"logDays"`
	// Hours and HomeRadiusM are the rules of collection. Their zero values keep nothing out.
	Hours       hours.Week `json:"hours,omitzero"`
	HomeRadiusM float64    `json:"homeRadiusM,omitzero"`
}

// UnmarshalJSON gives the default to a policy that was recorded before there was a log.
func (p *Policy) UnmarshalJSON(text []byte) error {
	type fields Policy
	p.LogDays = Default().LogDays
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	return decoder.Decode((*fields)(p))
}

// Default is the policy of a new database.
func Default() Policy {
	return Policy{RetentionDays: 30, ThresholdM: 100, GraceSeconds: 25 * 60 * 60, LogDays: 365}
}

// Grace is GraceSeconds as a duration.
func (p Policy) Grace() time.Duration { return time.Duration(p.GraceSeconds) * time.Second }

// Check says which value is out of bounds.
func (p Policy) Check() error {
	switch {
	case p.RetentionDays < 1 || p.RetentionDays > maxRetentionDays:
		return fmt.Errorf("retention-days must be from 1 to %d", maxRetentionDays)
	case !(p.ThresholdM > 0 && p.ThresholdM <= maxThresholdM):
		return fmt.Errorf("threshold-m must be above 0 and at most %d", maxThresholdM)
	case p.GraceSeconds < 1 || p.Grace() > maxGrace:
		return errors.New("grace must be from 1s to 720h")
	case !(p.HomeRadiusM >= 0 && p.HomeRadiusM <= maxHomeRadiusM):
		return fmt.Errorf("home-radius-m must be from 0 to %d", maxHomeRadiusM)
	case p.LogDays < 1 || p.LogDays > maxRetentionDays:
		return fmt.Errorf("log-days must be from 1 to %d", maxRetentionDays)
	}
	return nil
}

// OutlastsPhones reports whether the policy keeps days for longer than phones do.
// It cannot lengthen the life of a document that states its own expiry.
func (p Policy) OutlastsPhones() bool { return p.RetentionDays > PhoneDays }

// CollectsLike reports whether the two have the same rules of collection.
func (p Policy) CollectsLike(other Policy) bool {
	return p.Hours == other.Hours && p.HomeRadiusM == other.HomeRadiusM
}
