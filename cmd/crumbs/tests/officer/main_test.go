package officer_test

import (
	"os"
	"testing"

	"crumbs/cmd/crumbs/clitest"
)

func TestMain(m *testing.M) { os.Exit(clitest.Main(m)) }

type finding struct {
	Code   string
	Count  int64
	Phones phoneTotals
}

type phoneTotals struct{ Checked, KeepExpired, DaysWithNoExpiry, DaysExpiredBeforeLastWrite, DaysExpiredSince int64 }

type report struct {
	Organization string
	Findings     []finding
	Period       struct {
		Reads struct{ Count, PsqlSessions int64 }
	}
	Now struct{ Phones phoneTotals }
}

// finding gives the zero value if the report has none of that code.
func (r *report) finding(code string) finding {
	for _, f := range r.Findings {
		if f.Code == code {
			return f
		}
	}
	return finding{}
}
