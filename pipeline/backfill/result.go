package backfill

import (
	"encoding/json"

	"crumbs/model/outcome"
	"crumbs/pg"
	"crumbs/pipeline/ingest"
)

// details is the encrypted part of a batch's result.
type details struct {
	// Summary is JSON, which names reasons by their codes. Gob would store their
	// numbers, and those change when a reason is added.
	Summary []byte

	// The first release stored these instead.
	ExpiredDays *ingest.Span
	Problems    []ingest.Problem
}

// firstReleaseReasons are the reasons that a problem could have, by their numbers in the first release.
var firstReleaseReasons = map[outcome.Reason]outcome.Reason{
	25: outcome.CutShort, 26: outcome.Unreadable, 27: outcome.WrongFormat, 28: outcome.Damaged,
	29: outcome.Encrypted, 30: outcome.UnsupportedVersion, 31: outcome.OverLimit, 32: outcome.NoUsableFix,
	33: outcome.NoOwner, 34: outcome.OwnersDisagree, 35: outcome.IDMismatch, 36: outcome.BadEmployee,
	37: outcome.BadDay, 38: outcome.BadText, 39: outcome.SchemaViolation, 40: outcome.GivenUp,
}

// encodeResult leaves the tally in the clear, as the ledger will have it.
func (c *codec) encodeResult(summary ingest.Summary) (result pg.BatchResult, err error) {
	result.Tally, summary.Tally = summary.Tally, outcome.Tally{}
	text, err := json.Marshal(summary)
	if err == nil {
		result.Details, err = c.encrypt(details{Summary: text})
	}
	return result, err
}

func (c *codec) decodeResult(result pg.BatchResult) (ingest.Summary, error) {
	var d details
	err := c.decrypt(result.Details, &d)
	summary := ingest.Summary{ExpiredDays: d.ExpiredDays, Problems: d.Problems}
	for i, problem := range summary.Problems {
		summary.Problems[i].Reason = firstReleaseReasons[problem.Reason]
	}
	if err == nil && d.Summary != nil {
		err = json.Unmarshal(d.Summary, &summary)
	}
	summary.Tally = result.Tally
	return summary, err
}
