package platform_test

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"crumbs/cmd/crumbs/clitest"
)

// eachField visits the fields of a JSON text, at any depth.
func eachField(text json.RawMessage, visit func(name string, value json.RawMessage)) {
	var (
		object map[string]json.RawMessage
		list   []json.RawMessage
	)
	if json.Unmarshal(text, &object) == nil {
		for name, value := range object {
			visit(name, value)
			list = append(list, value)
		}
	} else if json.Unmarshal(text, &list) != nil {
		return
	}
	for _, value := range list {
		eachField(value, visit)
	}
}

func TestCommandsNameTheSameThingTheSameWay(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	// These are numbers of days in the sense of a length of time.
	lengths := []string{"retentionDays", "logDays", "silentDays"}
	check := func(exitCode int, args ...string) (result struct {
		DaysDestroyed, DaysHeld, FilesDestroyed *int
		Valid, Compliant                        *bool
		Receipt                                 string
	}) {
		t.Helper()
		text := clitest.JSON[json.RawMessage](c, exitCode, args...)
		eachField(text, func(name string, value json.RawMessage) {
			isTime := value[0] == '"' && json.Unmarshal(value, new(time.Time)) == nil
			isNumber := bytes.ContainsAny(value[:1], "0123456789")
			switch {
			case isTime && !strings.HasSuffix(name, "At") && !strings.HasSuffix(name, "Since") && name != "at" && name != "now":
				t.Errorf("crumbs %s: the time %s should end in At", args[0], name)
			case isNumber && strings.HasSuffix(name, "Days") && !slices.Contains(lengths, name):
				t.Errorf("crumbs %s: the count %s should start with days", args[0], name)
			case slices.Contains([]string{"employeeId", "first", "last", "databaseId"}, name):
				t.Errorf("crumbs %s: other commands have another name for %s", args[0], name)
			}
		})
		if err := json.Unmarshal(text, &result); err != nil {
			t.Fatal(err)
		}
		return result
	}
	is := func(what string, got *int, wanted int) {
		t.Helper()
		if got == nil || *got != wanted {
			t.Errorf("%s is missing, or not %d", what, wanted)
		}
	}

	check(0, "migrate")
	check(0, "run", "--inbox", "inbox")
	check(0, "import", c.WriteJSON("a.jsonl", clitest.Day("E-1", 2, 5), clitest.Day("E-1", 3, 5), clitest.Day("E-1", 20, 5), clitest.Day("E-2", 20, 5)))
	c.WritePhone("inbox/phone.cblite2", clitest.Day("E-3", 2, 5))
	c.Write("inbox/E-1/broken.gpx", []byte("<gpx><trk"))
	check(3, "run", "--inbox", "inbox", "--settle", "0s")
	check(0, "inbox", "list")
	check(0, "inbox", "discard", "inbox/failed", "--yes")
	is("the hold's daysHeld", check(0, "hold", "add", "E-1", "--case", "C-1", "--to", clitest.Ago(15).String()).DaysHeld, 1)
	is("the policy's daysHeld", check(0, "policy", "set", "--retention-days", "10", "--yes").DaysHeld, 1)
	purged := check(0, "purge")
	is("the purge's daysDestroyed", purged.DaysDestroyed, 1)
	is("the purge's filesDestroyed", purged.FilesDestroyed, 0)
	erased := check(0, "erase", "E-1", "--yes")
	receipt := check(0, "verify", "--receipt", erased.Receipt)
	is("the erasure's daysDestroyed", erased.DaysDestroyed, 2)
	is("the erasure's daysHeld", erased.DaysHeld, 1)
	is("the receipt's daysDestroyed", receipt.DaysDestroyed, 2)
	is("the receipt's daysHeld", receipt.DaysHeld, 1)

	for _, answer := range []*bool{
		receipt.Valid, check(0, "verify").Valid, check(0, "status").Compliant, check(0, "report", "--out", "audit.html").Compliant,
		clitest.JSON[struct{ Compliant *bool }](c, 0, "report").Compliant,
	} {
		if answer == nil || !*answer {
			t.Error("a check or a verdict has no valid or compliant that is true")
		}
	}
	for _, args := range [][]string{
		{"list"}, {"log"}, {"hold", "list"}, {"policy", "show"}, {"incident", "list"}, {"key", "show"}, {"key", "rotate"},
		{"export", "E-3", "--out", "e.zip"}, {"retract", "E-3", "--from", clitest.Ago(3).String(), "--to", clitest.Ago(1).String()}, {"backup", "backup"}, {"backup", "list"},
		{"roster", "load", c.Write("roster.csv", []byte("employee_id\nE-3\n"))}, {"hold", "release", "--case", "C-1"},
	} {
		check(0, args...)
	}
}
