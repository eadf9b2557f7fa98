package officer_test

import (
	"path/filepath"
	"slices"
	"testing"
	"time"

	"filippo.io/age"

	"crumbs/cmd/crumbs/clitest"
)

func TestBackupsAreLoggedAndKeepNoMoreThanTheDatabase(t *testing.T) {
	t.Parallel()
	c := clitest.ExternalWithClock(t)
	identity, err := age.GenerateHybridIdentity()
	if err != nil {
		t.Fatal(err)
	}
	c.Import(0, writePhone(c, "a", "A", noExpiry, 2), writePhone(c, "b", "B", noExpiry, 2))
	c.Expect(0, "policy", "set", "--log-days", "5", "--organization", "Northwind", "--yes", "--reason", "expires")
	c.Expect(0, "backup", "./copy", "--reason", "first")
	c.Expect(0, "backup", "copy")
	c.Expect(0, "backup", "copy", "--reason", "before the upgrade")
	for range 2 {
		c.Expect(0, "backup", "copy", "--encrypt-to", identity.Recipient().String())
	}
	var kinds []string
	for _, entry := range readLog(c, "--employee", "A") {
		kinds = append(kinds, entry.Kind)
	}
	if !slices.Equal(kinds, []string{"backup-added", "backup-refreshed", "backup-rekeyed"}) {
		t.Errorf("got %q", kinds)
	}

	c.Clock.SetOffset(3 * 24 * time.Hour)
	c.Expect(0, "erase", "A", "--yes", "--reason", "stays")
	c.Clock.SetOffset(6 * 24 * time.Hour)
	c.Expect(0, "purge")
	drill := clitest.ExternalWithClock(t)
	drill.Clock.SetOffset(6 * 24 * time.Hour)
	drill.Expect(0, "restore", filepath.Join(c.Dir, "copy"), "--identity", drill.Write("key", []byte(identity.String())), "--reason", "drill")
	drill.Expect(0, "verify")
	got := drill.SQL(`SELECT DISTINCT reason FROM crumbs.log WHERE reason <> '' ORDER BY 1`)
	if !slices.Equal(got, []string{"drill", "stays"}) || len(drill.SQL(`SELECT id FROM crumbs.phones`)) != 1 {
		t.Errorf("the backup had the reasons %q, and these phones: %v", got, drill.SQL(`SELECT id FROM crumbs.phones`))
	}
}
