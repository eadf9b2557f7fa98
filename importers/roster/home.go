package roster

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"crumbs/model/day"
)

// parseHome gives the zero Position for no home, which some systems write as 0 and 0.
func parseHome(latitude, longitude string) (home day.Position, err error) {
	if latitude == "" && longitude == "" {
		return home, nil
	} else if latitude == "" || longitude == "" {
		return home, errors.New("the home has only one of latitude and longitude; give both, or neither")
	}
	var ok bool
	if home.Lat, ok = parseDegrees(latitude, "N", "S", 90); !ok {
		return home, notDegrees("latitude", 90)
	}
	if home.Lon, ok = parseDegrees(longitude, "E", "W", 180); !ok {
		return home, notDegrees("longitude", 180)
	}
	rounded := func(degrees float64) bool { return degrees == math.Round(degrees) }
	if home != (day.Position{}) && rounded(home.Lat) && rounded(home.Lon) {
		return home, errors.New("the home is given in whole degrees, which is up to 80 km off; have the spreadsheet show the decimals, and save it again")
	}
	return home, nil
}

func notDegrees(name string, limit int) error {
	return fmt.Errorf("the home %s is not a decimal number of degrees from -%d to %d", name, limit, limit)
}

var degreeMarks = strings.NewReplacer(",", ".", "−", "-", "–", "-", "°", "", "\xb0", "", " ", "", "\u00a0", "")

func parseDegrees(text, positive, negative string, limit float64) (float64, bool) {
	text = degreeMarks.Replace(strings.TrimPrefix(text, "'"))
	if bare := strings.Trim(text, negative); bare != text {
		text = "-" + bare
	} else if bare := strings.Trim(text, positive); bare != text {
		text = "+" + bare
	}
	degrees, err := strconv.ParseFloat(text, 64)
	return degrees, err == nil && math.Abs(degrees) <= limit
}
