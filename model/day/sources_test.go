package day

import (
	"reflect"
	"strconv"
	"testing"
)

func TestAPhonesPartComesBackFromAMergeWhateverWasCutSince(t *testing.T) {
	const date = Date(20000)
	at := date.midnight()
	own := strconv.FormatInt(at+20*secondsPerDay, 10)
	for _, word := range []string{own + "@America/Chicago", "@America/Chicago", "@Pacific/Auckland"} {
		for _, days := range []int{30, 25, 7} {
			part := func(word string) *Part {
				expiry, _ := expiryOfPart(date, 30, word)
				return &Part{ID: ID{date, "E-1"}, ExpiresAt: expiry, Basis: newBasis(30, word), thresholdM: 100}
			}
			phone, gpx := part(word), part("Asia/Tokyo")
			phone.fromDevice, phone.device, phone.thresholdM = true, []Point{{at, 1, 1}, {at + 9, 2, 2}}, 152
			gpx.gpx = []Point{{at, 3, 3}, {at + 1, 1, 1}, {at + 5, 4, 4}}
			merged := Merge(phone, gpx)
			merged.Shorten(days)
			phone.Shorten(days)
			row := merged.Row()
			stored, err := row.Part()
			if err != nil {
				t.Fatal(err)
			}
			if back, rest := stored.Split(); !reflect.DeepEqual(back.Row(), phone.Row()) || rest.Len() != 2 {
				t.Errorf("%s under %d days: got %+v, want %+v", word, days, back.Row(), phone.Row())
			}
		}
	}
}
