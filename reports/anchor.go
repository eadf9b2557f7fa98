package reports

import (
	"errors"
	"regexp"
	"strconv"

	"crumbs/model/ledger"
)

// The anchor is read from the very figures that a reader of the report sees.
var anchorPatterns = [...]*regexp.Regexp{
	Text: regexp.MustCompile(`(?s)Database +(\w+)\s.*?Last ledger entry +(\d+)\s+Its hash\s+(\w+)`),
	HTML: regexp.MustCompile(`(?s)Database</dt><dd>(\w+)<.*?Last ledger entry</dt><dd>(\d+)<.*?Its hash</dt><dd>(\w+)<`),
	JSON: regexp.MustCompile(`(?s)"database":\s*"(\w+)".*?"ledgerHead":\s*\{\s*"seq":\s*(\d+),\s*"hash":\s*"(\w+)"`),
	CSV:  regexp.MustCompile(`(?s),database,hex:(\w+).*?ledgerHead,,seq,(\d+)\s+ledgerHead,,hash,hex:(\w+)`),
}

// Anchor reads back, from a report in any format, the database and the state of
// its ledger that the report was made from.
func Anchor(content []byte) (ledger.DatabaseID, ledger.Head, error) {
	for _, pattern := range anchorPatterns {
		match := pattern.FindSubmatch(content)
		if match == nil {
			continue
		}
		var database ledger.DatabaseID
		seq, err := strconv.ParseInt(string(match[2]), 10, 64)
		head := ledger.Head{Seq: seq}
		if errors.Join(err, database.UnmarshalText(match[1]), head.Hash.UnmarshalText(match[3])) == nil {
			return database, head, nil
		}
	}
	return ledger.DatabaseID{}, ledger.Head{}, errors.New("the file names no database and ledger entry; give a report just as `crumbs report` wrote it")
}
