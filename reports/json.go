package reports

import (
	"encoding/json"
	"io"
)

// jsonVersion rises when a field goes or changes its meaning, not when one is added.
const jsonVersion = 1

func writeJSON(w io.Writer, r *Report) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(struct {
		Kind      string   `json:"report"`
		Version   int      `json:"version"`
		Verdict   Verdict  `json:"verdict"`
		Compliant bool     `json:"compliant"`
		Findings  []worded `json:"findings"`
		*Report
		Anchor string `json:"anchor"` // must stay last
	}{"crumbs-retention-audit", jsonVersion, r.Verdict, r.Compliant(), word(r.Findings), r, anchor(r, " ")})
}
