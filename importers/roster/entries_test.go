package roster

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"crumbs/model/day"
	"crumbs/model/staff"
)

func TestEveryColumnIsReadAsHRSavesIt(t *testing.T) {
	start, _ := day.ParseDate("2021-03-04")
	end, _ := day.ParseDate("2026-11-25")
	want := []staff.Entry{{
		ID: "E-1", FormerIDs: []string{"X07", "T-9"}, Group: "DE", Start: start, End: end,
		Home: &day.Position{Lat: 48.137, Lon: -11.575}, Status: staff.Listed,
	}}
	const header = "Employee id;Name;Group;Start date;End date;Home latitude;Home longitude;Former ids\n"
	for _, text := range []string{
		header + "E-1;Ann;DE;2021-03-04;2026-11-25;48.137;-11.575;X07, T-9",
		header + "E-1;Ann; DE ;04.03.2021;25.11.26;48,137;−11,575;\"X07;T-9\"",
		header + "E-1;Ann;DE;04/03/2021;25/11/2026;48.137° N;11.575° W;X07 T-9",
		header + "E-1;Ann;DE;3/4/21;11/25/2026 12:00:00 AM;48.137;'-11.575;X07/T-9/e-1",
		header + "E-1;Ann;DE;04-Mar-21;\"Nov 25, 2026\";48.137;-11.575;X07|T-9",
		header + "E-1;Ann;DE;44259;20261125;48.137;-11.575;X07 and T-9",
		header + "E-1;Ann;DE;2021-03-04T00:00:00Z;n/a;0;0;X07\nE-1;Ann;de;;2026-11-25;48.137;-11.575;T-9\nE-1;;;;9999-12-31;;;",
		"Staff no,Name,GROUP,Hire date (YYYY-MM-DD),Termination date,Home lat,Home lng,Previous IDs\nE-1,Ann,DE,2021/3/4,2026-11-25,48.137,-11.575,\"X07,T-9\"",
	} {
		if file, err := parseFile(text); err != nil || !reflect.DeepEqual(file.Entries, want) || fmt.Sprint(file.Ignored) != "[Name]" {
			t.Errorf("%s\nis read as %+v, %v", text, file, err)
		}
	}
}

func TestABadRowIsNamedAndNoCellQuoted(t *testing.T) {
	const header = "Employee id,Start date,End date,Home latitude,Home longitude,Former ids\n"
	for rows, says := range map[string]string{
		"A,03/04/2021,,,,": "row 2: the start date is ambiguous",
		"A,03/04/2021,,,,\nB,25/04/2021,04/25/2022,,,": "row 2: the start date is ambiguous",
		"A,25/04/21,,,,":                  "row 2: the start date is not a date",
		"A,,2021-02-30,,,":                "row 2: the end date is not a date",
		"A,,31.12.99,,,":                  "row 2: the end date is ambiguous",
		"A,,12/31/99,,,":                  "row 2: the end date is ambiguous",
		"A,,1900-01-01,,,":                "row 2: the end date is before 1970",
		"A,2021-02-02,2021-02-01,,,":      "before the start date",
		"A,2021-02-02,,,,\nA,2022-02-02,": "row 3: the employee has another start date",
		"A,,,48.137,,":                    "only one of latitude and longitude",
		"A,,,48.137,481.37,":              "home longitude is not",
		"A,,,48°8'13.7,11.575,":           "home latitude is not",
		"A,,,48,12,":                      "whole degrees",
		",,,48.137,11.575,":               "row 2: the employee id is empty",
		"A,,,,,X\nB,,,,,x":                "row 3: an id in this row is also that of the employee in row 2",
		"A,,,,,B\nB,,,,,":                 "row 3: an id in this row is also that of the employee in row 2",
		"A,,,,,a@48.137":                  "former ids: the employee id looks like an email",
		"A,,,,,T 12":                      "unclear whether this is one id or several",
		"A,,,,,1.2E+11":                   "former ids: a spreadsheet has rewritten",
		"A,x,,,,\nB,,,,,\nC,y,,,,":        "row 4",
	} {
		if _, err := parseFile(header + rows); err == nil || !strings.Contains(err.Error(), says) || strings.Contains(err.Error(), "137") {
			t.Errorf("%q gives %v, want %q", rows, err, says)
		}
	}
	// Such a file served as --roster before these columns were read, and still does.
	if _, err := Parse(header + "A,03/04/2021,,48,,"); err != nil {
		t.Error(err)
	}
}
