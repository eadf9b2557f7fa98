package reports

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"crumbs/model/ledger"
)

// An anchor names the database and the ledger entry that a report was made from.
// Every format writes it after all other content, and only the last one in a file
// counts, so no text within a report can stand in for it.
const anchorVersion = "1"

// anchor puts gap before the hash, so that text can break the line there.
func anchor(r *Report, gap string) string {
	return fmt.Sprintf("crumbs-anchor-v%s %s %d%s%s", anchorVersion, r.Database, r.LedgerHead.Seq, gap, r.LedgerHead.Hash)
}

var (
	lastAnchor   = regexp.MustCompile(`(?s)\A.*crumbs-anchor-v(\d+)(.*)`)
	anchorFields = regexp.MustCompile(`\A (\w+) (\d+)\s+(\w+)`)

	// The first release wrote no anchor, and none of its users' text either. Its
	// reports give the same three values in these words.
	firstReleaseFields = []*regexp.Regexp{
		regexp.MustCompile(`(?s)Database +(\w+)\s.*?Last ledger entry +(\d+)\s+Its hash\s+(\w+)`),
		regexp.MustCompile(`(?s)Database</dt><dd>(\w+)<.*?Last ledger entry</dt><dd>(\d+)<.*?Its hash</dt><dd>(\w+)<`),
		regexp.MustCompile(`(?s)"database":\s*"(\w+)".*?"ledgerHead":\s*\{\s*"seq":\s*(\d+),\s*"hash":\s*"(\w+)"`),
		regexp.MustCompile(`(?s),database,hex:(\w+).*?ledgerHead,,seq,(\d+)\s+ledgerHead,,hash,hex:(\w+)`),
	}
)

// Anchor reads back, from a report in any format, the database and the state of
// its ledger that the report was made from.
func Anchor(content []byte) (ledger.DatabaseID, ledger.Head, error) {
	patterns := firstReleaseFields
	if match := lastAnchor.FindSubmatch(content); match != nil {
		if string(match[1]) != anchorVersion {
			return ledger.DatabaseID{}, ledger.Head{}, fmt.Errorf("the report cannot be read: %w", ledger.ErrUnknown)
		}
		patterns, content = []*regexp.Regexp{anchorFields}, match[2]
	}
	for _, pattern := range patterns {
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

var reportStart = regexp.MustCompile(`\A(?:[A-Z ]+: location data retention, ` +
	`|<!DOCTYPE html>(?s:.*)<title>[^<]*: location data retention, ` +
	`|\{\s*"report": "crumbs-retention-audit"` +
	`|section,item,figure,value\s+,,report,crumbs-retention-audit)`)

// IsReport says whether a file that starts with these bytes is a report, of any
// format and release. The first kilobyte is enough.
func IsReport(start []byte) bool { return reportStart.Match(start) }
