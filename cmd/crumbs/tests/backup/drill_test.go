package backup_test

import (
	"strings"
	"testing"

	"crumbs/cmd/crumbs/clitest"
)

func TestADrillDoesNotSpeakForProduction(t *testing.T) {
	t.Parallel()
	s := newSite(clitest.External(t), false)
	earlier := clitest.JSON[struct{ Receipt string }](s.Crumbs, 0, "erase", bert, "--yes").Receipt
	drill, _ := s.restore(0)
	drill.Expect(0, "verify", "--receipt", earlier)

	drill.Expect(0, "hold", "add", "E-other", "--case", "C-1").Says(t, "this database is a drill")
	drill.Expect(1, "erase", anna, "--yes").Says(t, "Destroyed 3 stored days", "UNFINISHED", "this drill was restored from")
	report := drill.Expect(0, "report")
	report.Says(t, "This report is of a drill")
	if strings.Contains(report.Stdout, "earlier database was destroyed") {
		t.Errorf("the report asks for the destruction of production:\n%s", report.Stdout)
	}

	successor, _ := s.restore(0, "--take-over")
	for _, args := range [][]string{{"erase", anna, "--yes"}, {"report"}} {
		if said := successor.Expect(0, args...).Output(); strings.Contains(said, "a drill") {
			t.Errorf("a database that took over says:\n%s", said)
		}
	}
}

func TestARestoreThatLacksARetractionShowsNothing(t *testing.T) {
	t.Parallel()
	s := newSite(clitest.External(t), false)
	s.Expect(0, "run", "--inbox", "inbox", "--backup", s.place)
	date := clitest.Ago(2).String()
	retract := []string{"retract", anna, "--from", date, "--to", date, "--yes"}
	remount := s.unmount()
	s.Expect(1, retract...)
	remount()

	successor, _ := s.restore(4, "--take-over")
	successor.Expect(1, "get", anna).Says(t, "rolled back", "retraction")
	successor.Expect(0, "incident", "close", "--ref", "R-1", "--yes")
	successor.Expect(0, retract...).Says(t, "destroyed", "finished")
}
