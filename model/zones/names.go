package zones

import (
	"errors"
	"regexp"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // for hosts that have no zone files
)

var (
	errUnknown = errors.New("not an IANA time zone name such as America/Chicago or UTC")
	errNoRules = errors.New("this time zone abbreviation leaves daylight saving open; use a name such as America/New_York")
)

var locations sync.Map // of *time.Location, by name

// Load gives the zone with an IANA name in any letter case, and always the same
// pointer for it. It never gives the host's own zone. Errors do not quote name.
func Load(name string) (*time.Location, error) {
	name = spell(name)
	switch name {
	case "", "Local", "Localtime", "Posixrules", "Factory":
		return nil, errUnknown
	case "EST", "MST": // in the database, but as fixed offsets, which few who type them mean
		return nil, errNoRules
	}
	known, ok := locations.Load(name)
	if !ok {
		zone, err := time.LoadLocation(name)
		if err != nil {
			return nil, errUnknown
		}
		known, _ = locations.LoadOrStore(name, zone)
	}
	return known.(*time.Location), nil
}

var word = regexp.MustCompile(`[a-z]+`)

// irregular lists the words of IANA names that are not just capitalised.
var irregular = strings.Fields(`au es of BajaNorte BajaSur ComodRivadavia DeNoronha DumontDUrville EasterIsland McMurdo
	ACT CDT CET CHAT CST EDT EET EST GB GMT HST IN LHI MDT MET MST NSW NZ PDT PRC PST ROC ROK SU UCT US UTC WET`)

// spell gives a name the letter case of the zone database, which cannot be listed.
func spell(name string) string {
	name = strings.Join(strings.Fields(strings.ToLower(name)), "_")
	return word.ReplaceAllStringFunc(name, func(lower string) string {
		for _, spelling := range irregular {
			if strings.EqualFold(lower, spelling) {
				return spelling
			}
		}
		return strings.ToUpper(lower[:1]) + lower[1:]
	})
}
