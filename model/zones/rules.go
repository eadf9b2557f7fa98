package zones

import (
	"archive/zip"
	_ "embed"
	"io/fs"
	"strings"
	"sync"
	"time"
)

// packedRules is the IANA time zone database, as scripts/refresh-zones packs it.
// The host's copy is never read: two hosts must put a fix on the same day.
//
//go:embed rules.zip
var packedRules string

var rules = sync.OnceValue(func() *zip.Reader {
	archive, err := zip.NewReader(strings.NewReader(packedRules), int64(len(packedRules)))
	if err != nil {
		panic("the embedded time zone rules are no zip archive")
	}
	return archive
})

// RulesVersion names the release of the IANA database in use, such as 2026f.
func RulesVersion() string { return rules().Comment }

func readRules(name string) (*time.Location, error) {
	if name == "UTC" {
		return time.UTC, nil
	}
	data, err := fs.ReadFile(rules(), name)
	if err != nil {
		return nil, err
	}
	return time.LoadLocationFromTZData(name, data)
}
