package zones

import (
	"archive/zip"
	"go/build"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestEveryIANANameLoadsInAnyCase(t *testing.T) {
	database, err := zip.OpenReader(filepath.Join(build.Default.GOROOT, "lib", "time", "zoneinfo.zip"))
	if err != nil {
		t.Skip("this Go installation has no zoneinfo.zip")
	}
	defer database.Close()
	for _, file := range database.File {
		if name := file.Name; name != "EST" && name != "MST" && name != "Factory" {
			lower, err := Load(strings.ToLower(name))
			if upper, _ := Load(strings.ToUpper(name)); err != nil || lower.String() != name || upper != lower {
				t.Errorf("%s: got %v and %v, %v", name, lower, upper, err)
			}
		}
	}
}

func TestNamesAsPeopleTypeThem(t *testing.T) {
	if zone, err := Load(" america/new york "); err != nil || zone.String() != "America/New_York" {
		t.Errorf("got %v, %v", zone, err)
	}
	if zone, err := Load("utc"); zone != time.UTC {
		t.Errorf("got %v, %v", zone, err)
	}
}

func TestNamesOfNoOneZoneAreRefused(t *testing.T) {
	for _, name := range []string{"", "Local", "local", "localtime", "EST", "CST", "UTC+2", "America", "Mars/Olympus", "../UTC", "jo@example.com"} {
		if zone, err := Load(name); err == nil || strings.Contains(err.Error(), "example.com") {
			t.Errorf("Load(%q) = %v, %v", name, zone, err)
		}
	}
}
