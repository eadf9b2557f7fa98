package zones

import (
	_ "embed"
	"errors"
	"strings"
	"sync"
	"time"
)

var (
	errUnknown = errors.New("not a time zone name such as America/Chicago, Central Standard Time or UTC")
	errNoRules = errors.New("this time zone abbreviation leaves daylight saving open; use a name such as America/New_York")
)

//go:embed windows.tsv
var windowsNames string

// loaders holds a function for each name of a zone, under the name's key.
var loaders = sync.OnceValue(func() map[string]func() (*time.Location, error) {
	byKey := map[string]func() (*time.Location, error){}
	for _, file := range rules().File {
		byKey[key(file.Name)] = sync.OnceValues(func() (*time.Location, error) { return readRules(file.Name) })
	}
	delete(byKey, key("Factory")) // stands for a zone that was never set
	for line := range strings.Lines(windowsNames) {
		names := strings.Split(line, "\t")
		for _, name := range names[1:] {
			if byKey[key(name)] == nil {
				byKey[key(name)] = byKey[key(names[0])]
			}
		}
	}
	return byKey
})

// Load gives the zone with an IANA or Windows name in any letter case, and always
// the same pointer for it. It never gives the host's own zone. Errors do not quote name.
func Load(name string) (*time.Location, error) {
	name = key(name)
	if strings.HasPrefix(name, "(utc") || strings.HasPrefix(name, "(gmt") {
		_, name, _ = strings.Cut(name, ")_") // as in "(UTC-06:00) Central Time (US & Canada)"
	}
	switch load := loaders()[name]; {
	case name == "est", name == "mst": // in the database, but as fixed offsets, which few who type them mean
		return nil, errNoRules
	case load == nil:
		return nil, errUnknown
	default:
		return load()
	}
}

// key is the same for every way to type a name.
func key(name string) string { return strings.Join(strings.Fields(strings.ToLower(name)), "_") }
