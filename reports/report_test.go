package reports

import (
	"errors"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"crumbs/model/hours"
	"crumbs/model/ledger"
	"crumbs/model/outcome"
	"crumbs/model/retention"
)

func TestAReportCannotHoldText(t *testing.T) {
	var check func(path string, typ reflect.Type)
	check = func(path string, typ reflect.Type) {
		switch typ {
		case reflect.TypeFor[time.Time](), reflect.TypeFor[ledger.Hash](), reflect.TypeFor[ledger.DatabaseID](), reflect.TypeFor[outcome.Counts](),
			reflect.TypeFor[ledger.Fingerprint](), reflect.TypeFor[Version](), reflect.TypeFor[Organization](), reflect.TypeFor[hours.Week]():
			return
		}
		switch kind := typ.Kind(); {
		case kind == reflect.Struct:
			for field := range typ.Fields() {
				check(path+"."+field.Name, field.Type)
			}
		case kind == reflect.Pointer, kind == reflect.Slice && typ.Elem().Kind() == reflect.Struct:
			check(path, typ.Elem())
		case kind == reflect.Bool, kind >= reflect.Int && kind <= reflect.Uint64:
		case kind == reflect.Float64 && (strings.HasSuffix(path, ".ThresholdM") || strings.HasSuffix(path, ".HomeRadiusM")):
		default:
			t.Errorf("%s is a %s, which could hold text or a coordinate", path, typ)
		}
	}
	check("Report", reflect.TypeFor[Report]())
}

func TestEveryFindingIsWordedAndDocumented(t *testing.T) {
	manual, err := os.ReadFile("../docs/audits.md")
	if err != nil {
		t.Fatal(err)
	}
	seen := map[string]bool{}
	for code := range codeCount {
		f := word([]Finding{{Code: code, Count: 2}})[0]
		if f.Title == "" || f.Detail == "" || f.Action == "" || seen[code.String()] || strings.ContainsAny(f.Title+f.Detail+f.Action, "{}|") {
			t.Errorf("code %d is worded %+v", code, f)
		}
		if !strings.Contains(string(manual), "`"+code.String()+"`") {
			t.Errorf("docs/audits.md does not list %s", code)
		}
		seen[code.String()] = true
	}
}

func TestDuration(t *testing.T) {
	for seconds, want := range map[int64]string{
		0: "0 s", 59: "59 s", 119: "1 min", 25 * hour: "25 h", 25*hour + minute: "25 h 1 min",
		2 * oneDay: "2 days", 3*oneDay + 5*hour: "3 days 5 h", 1200*oneDay + hour: "1,200 days",
	} {
		if got := duration(seconds); got != want {
			t.Errorf("%d s: got %q, want %q", seconds, got, want)
		}
	}
}

func TestFormatNames(t *testing.T) {
	for name, want := range map[string]Format{"text": Text, "HTML": HTML, "Json": JSON, "csv": CSV} {
		if got, err := ParseFormat(name); err != nil || got != want {
			t.Errorf("ParseFormat(%q) = %s, %v", name, got, err)
		}
		if got, ok := FormatOf("audits.2026/q4." + name); !ok || got != want {
			t.Errorf("FormatOf(q4.%s) = %s, %v", name, got, ok)
		}
	}
	if _, err := ParseFormat("pdf"); err == nil {
		t.Error("pdf was taken for a format")
	}
	if _, ok := FormatOf("q4.html/report"); ok {
		t.Error("a folder's name was taken for the extension")
	}
}

func TestAnchorRefusesWhatIsNoReport(t *testing.T) {
	for _, content := range []string{"", "{}", "<html></html>", "Database  00\nLast ledger entry  7\nIts hash\n  00\n"} {
		if _, _, err := Anchor([]byte(content)); err == nil {
			t.Errorf("%q gave an anchor", content)
		}
	}
}

func TestWriteReportsAFailedWrite(t *testing.T) {
	file, err := os.Create(t.TempDir() + "/report")
	if err = errors.Join(err, file.Close()); err != nil {
		t.Fatal(err)
	}
	for format := range Format(len(writers)) {
		if err := Write(file, &Report{}, format); !errors.Is(err, os.ErrClosed) {
			t.Errorf("%s: got %v", format, err)
		}
	}
}

func TestAnAuditExtensionCountsAsStatementLogging(t *testing.T) {
	for _, row := range reachSection(false, retention.ServerInfo{LogsValues: true}).Tables[0].Rows {
		if row[0] == "Statement logging" && strings.HasPrefix(row[1], "On") {
			return
		}
	}
	t.Error("the report does not say that statements are logged")
}
