package inbox

import (
	"bytes"
	"encoding/hex"
	"errors"
	"slices"
	"time"

	"crumbs/model/day"
	"crumbs/model/outcome"
	"crumbs/model/retention"
	"crumbs/pipeline/ingest"
)

// recordVersion is set when an upload is filed. Records without a version count
// a rejected document as nobody's, so their AllKnown is not used.
const recordVersion = 1

// hash is a retention.Person or retention.Token as it is written down.
type hash [16]byte

func (h hash) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, h[:]), nil }

func (h *hash) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(h)) {
		return errors.New("not a hash")
	}
	_, err := hex.Decode(h[:], text)
	return err
}

// record is what it takes to judge an upload without reading it. It holds no
// name and no employee id. Its times are by the database's clock, except HostArrived.
type record struct {
	Version int `json:"version,omitzero"`
	// Names are empty once the upload has gone.
	Names   []hash    `json:"names,omitempty"`
	Arrived time.Time `json:"arrived"`
	// HostArrived is the file system's time, kept until the upload is imported.
	HostArrived time.Time `json:"hostArrived,omitzero"`
	// AgeFrom is when its retention period began, if that is after Arrived: its folder
	// was moved in, or a clock has jumped.
	AgeFrom time.Time `json:"ageFrom,omitzero"`
	// RetentionDays is the shortest policy that it has lived under.
	RetentionDays int `json:"retentionDays"`

	contents

	// The rest is set once it has been imported.
	Read        time.Time `json:"read,omitzero"`
	FirstDay    day.Date  `json:"firstDay,omitzero"`
	FirstExpiry int64     `json:"firstExpiry,omitzero"`
	Retried     bool      `json:"retried,omitzero"`
	// KeptOut says that it has points which the rules of collection forbid. Judged is
	// when those rules were read, if they had ever been tightened.
	KeptOut bool      `json:"keptOut,omitzero"`
	Judged  time.Time `json:"judged,omitzero"`
	// Content recognizes a failed upload that is put back, under whatever name.
	Content hash `json:"content,omitzero"`

	// CutAt is when a shorter policy took effect. The file is not late for the time before.
	CutAt int64 `json:"cutAt,omitzero"`
	// MarkedBySweep is the number of the sweep that was about to destroy it.
	MarkedBySweep int64 `json:"doomedIn,omitzero"`
}

// contents is what reading an upload showed, in an import or for an erasure.
type contents struct {
	Stamp    uint64       `json:"stamp,omitzero"` // of the upload that was read
	Days     []personDays `json:"days,omitempty"`
	AllKnown bool         `json:"allKnown,omitzero"` // it holds no day but Days
	Erased   bool         `json:"erased,omitzero"`   // the reader met an erased day
	NoGPX    bool         `json:"noGPX,omitzero"`    // all its days are phones' documents
	// Identified is when a waiting upload was first read for an erasure, and
	// IdentifiedFor the erasuresDigest of the last time.
	Identified    time.Time `json:"identified,omitzero"`
	IdentifiedFor uint64    `json:"identifiedFor,omitzero"`
}

type personDays struct {
	Person hash       `json:"person"`
	Dates  []day.Date `json:"dates"`
	Erased bool       `json:"erased,omitzero"` // the reader met an erased day of this person
}

// addResult adds what an import found in one input of the upload.
func (r *record) addResult(result *ingest.Result, key *retention.Key) {
	dates := map[string][]day.Date{}
	for _, id := range result.Days {
		dates[id.Employee] = append(dates[id.Employee], id.Date)
		if r.FirstDay == 0 || id.Date < r.FirstDay {
			r.FirstDay = id.Date
		}
		// A rejected document has a date but no expiry.
		r.expireBy(id.Date.LatestExpiry(r.RetentionDays))
	}
	erased := map[string]bool{}
	for _, id := range result.ErasedDays {
		erased[id.Employee] = true
	}
	for employee, more := range dates {
		r.Days = append(r.Days, personDays{hash(key.Person(employee)), more, erased[employee]})
	}
	if !result.FirstExpiry.IsZero() {
		r.expireBy(result.FirstExpiry.Unix())
	}
	r.Erased = r.Erased || result.Documents[outcome.Erased] > 0
	r.KeptOut = r.KeptOut || result.Points.KeptOut()+result.Documents.KeptOut() > 0
}

// namesEveryDay reports whether result.Days is all that the input holds. A
// document that was rejected under its own id is accounted for; any other loss is not.
func namesEveryDay(result *ingest.Result) bool {
	unnamed := result.Files.Rejected() + result.Files[outcome.CutShort] + result.Documents.Rejected()
	if unnamed == 0 {
		return !result.NeedsAttention()
	}
	days := map[day.ID]bool{}
	for _, id := range result.Days {
		days[id] = true
	}
	for _, problem := range result.Problems {
		id, _ := day.ParseID(problem.Document)
		if days[id] && slices.Contains([]outcome.Reason{outcome.SchemaViolation, outcome.BadDay, outcome.BadText}, problem.Reason) {
			unnamed--
		}
	}
	return unnamed == 0
}

func (r *record) expireBy(second int64) {
	if r.FirstExpiry == 0 || second < r.FirstExpiry {
		r.FirstExpiry = second
	}
}

// mergeDays lists each person and date once, however often the upload was read.
func mergeDays(all []personDays) []personDays {
	slices.SortFunc(all, func(a, b personDays) int { return bytes.Compare(a.Person[:], b.Person[:]) })
	once := all[:0]
	for _, days := range all {
		if n := len(once); n > 0 && once[n-1].Person == days.Person {
			days.Dates, days.Erased = slices.Concat(once[n-1].Dates, days.Dates), days.Erased || once[n-1].Erased
			once = once[:n-1]
		}
		slices.Sort(days.Dates)
		once = append(once, personDays{days.Person, slices.Compact(days.Dates), days.Erased})
	}
	return once
}
