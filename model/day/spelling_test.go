package day_test

import (
	"strings"
	"testing"

	"crumbs/model/day"
)

func TestNearSpellingsDifferOnlyByLeadingZeros(t *testing.T) {
	for ids, want := range map[[2]string]bool{
		{"00417", "417"}: true, {"E-007", "e-7"}: true, {"E007", "E07"}: true, {"000", "0"}: true,
		{"417", "417"}: false, {"E-7", "e-7"}: false, {"4017", "417"}: false, {"4170", "417"}: false,
		{"1007", "107"}: false, {"0A", "A"}: false, {"E-7", "E7"}: false,
	} {
		if got := day.NearSpelling(ids[0], ids[1]); got != want {
			t.Errorf("%q: got %t", ids, got)
		}
	}
}

func TestSharedDigitsAreInEverySpelling(t *testing.T) {
	for _, c := range [][2]string{{"E-00417", "417"}, {"007-b-0120 ", "120"}, {"000", "0"}, {"Ann", ""}, {"１２", ""}} {
		id, want := c[0], c[1]
		if got := day.SharedDigits(day.SpellingKey(id)); got != want || !strings.Contains(id, got) {
			t.Errorf("%q: got %q, want %q", id, got, want)
		}
	}
}

func TestZerosCanBeTakenOutAndPutBack(t *testing.T) {
	for id, want := range map[string]string{"00417": "417", "E-007/0/010": "E-7/0/10", "000": "0", "Zoë": "Zoë", "1002": "1002"} {
		if bare, zeros := day.SplitZeros(id); bare != want || day.JoinZeros(bare, zeros) != id {
			t.Errorf("%s gives %s and %v, and those give %s", id, bare, zeros, day.JoinZeros(bare, zeros))
		}
	}
}
