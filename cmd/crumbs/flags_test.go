package main

import (
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
)

// pflag's own numbers read 030 as 24.
func TestEveryNumberIsDecimal(t *testing.T) {
	numbers := 0
	for _, command := range commandsBelow(new(app).rootCommand()) {
		command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			if kind := flag.Value.Type(); !strings.Contains(kind, "int") && !strings.Contains(kind, "float") {
				return
			}
			numbers++
			if flag.Value.Set("030") != nil || flag.Value.String() != "30" || flag.Value.Set("0x1p4") == nil || flag.Value.Set("1_0") == nil {
				t.Errorf("%s --%s is not decimal; make it with numberFlag or daysFlag", command.CommandPath(), flag.Name)
			}
		})
	}
	if numbers == 0 {
		t.Error("found no flag that is a number")
	}
}

func TestALengthOfTimeNeedsItsUnitAndMayBeInDays(t *testing.T) {
	const refused = -1
	for text, want := range map[string]time.Duration{
		"0": 0, "10s": 10 * time.Second, "1h30m": 90 * time.Minute, "2d": 48 * time.Hour,
		"25": refused, "-1h": refused, "-1d": refused, "d": refused, "999999d": refused, "": refused,
	} {
		if got, err := parseDuration(text); (err != nil) != (want == refused) || err == nil && got != want {
			t.Errorf("%q gives %v and %v", text, got, err)
		}
	}
}
