package release_test

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"crumbs/cmd/crumbs/clitest"
)

func TestTheFirstMigrationIsAsReleased(t *testing.T) {
	const released = "6f0cbd5a76cf2ec47abbdce540e7c5ede629602d2204c9ad0b8fed968a803cfe"
	sql, err := os.ReadFile("../../../../migrations/0001_tracking.up.sql")
	if err != nil {
		t.Fatal(err)
	}
	if fmt.Sprintf("%x", sha256.Sum256(sql)) != released {
		t.Error("databases that have run migration 0001 will not run it again; put the change in a new migration")
	}
}

func TestWhatTheReleaseStoredOpensWhole(t *testing.T) {
	for name, create := range map[string]func(*testing.T) *clitest.Crumbs{"private": clitest.Private, "external": clitest.External} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			in := install(create(t))
			in.checkEvidence() // before any command that writes
			in.checkDays()
			in.checkRules()
			in.checkRepeatedInput()
			in.checkSigningKey()
			in.checkDestruction()
			in.checkEvidence()
		})
	}
}

func (in *installation) checkEvidence() {
	in.Expect(0, "verify")
	in.Expect(0, "verify", "--receipt", in.receipt, "--employee", "E-erased").Says(in.T, "2 days destroyed")
	for _, name := range reportFiles {
		in.Expect(0, "verify", "--against", name).Says(in.T, "still holds entry")
		in.Expect(0, "verify", "--report", name, "--key", in.key.PublicKey).Says(in.T, in.key.KeyFingerprint)
	}
	if now := in.entries(); len(now) < len(in.ledger) || !slices.Equal(now[:len(in.ledger)], in.ledger) {
		in.T.Errorf("the ledger began\n%q\nand is now\n%q", in.ledger, now)
	}
	in.Expect(0, "status")
	in.Expect(0, "report")
}

func (in *installation) checkDays() {
	for line, got := range getAll(in.Crumbs) {
		if want := in.getOutput[line]; got != want {
			in.T.Errorf("get %s printed\n%.500s\nand now prints\n%.500s", line, want, got)
		}
	}
}

func (in *installation) checkRules() {
	if policy := clitest.JSON[struct{ RetentionDays int }](in.Crumbs, 0, "policy", "show"); policy.RetentionDays != 20 {
		in.T.Errorf("the policy keeps %d days, want 20", policy.RetentionDays)
	}
	if holds := in.Expect(0, "hold", "list").Stdout; !strings.Contains(holds, "E-held") || strings.Contains(holds, "E-freed") {
		in.T.Errorf("the holds in force are\n%s", holds)
	}
}

// checkRepeatedInput also shows that erased and purged days stay away.
func (in *installation) checkRepeatedInput() {
	in.WriteJSON("new.jsonl", clitest.Day("e-ERASED", 5, 5))
	for _, args := range append(slices.Clone(imports), []string{"held.jsonl", "new.jsonl"}) {
		if outcomes := in.Import(0, args...).Documents.Outcomes; outcomes["stored"]+outcomes["merged"] != 0 {
			in.T.Errorf("import %s gave %v", args, outcomes)
		}
	}
	in.Expect(0, "run")
	if got := in.Table(); !slices.Equal(got, in.stored) {
		in.T.Errorf("the table had\n%q\nand now has\n%q", in.stored, got)
	}
	if got := in.inboxFiles(); !maps.Equal(got, in.inbox) {
		in.T.Errorf("the inbox had\n%q\nand now has\n%q", slices.Sorted(maps.Keys(in.inbox)), slices.Sorted(maps.Keys(got)))
	}
}

func (in *installation) checkSigningKey() {
	if got := clitest.JSON[signed](in.Crumbs, 0, "report", "--out", "new.html"); got != in.key {
		in.T.Errorf("reports were signed with %v, and now are with %v", in.key, got)
	}
	in.Expect(0, "verify", "--report", "new.html", "--key", in.key.PublicKey)
}

// checkDestruction shows that the old rows and files still obey holds and erasure.
func (in *installation) checkDestruction() {
	in.Expect(0, "hold", "release", "--case", "open")
	in.Expect(0, "purge")
	in.Expect(1, "erase", "E-inbox", "--yes").Says(in.T, "could not be read or attributed") // ownerless.gpx
	if ids := in.IDs(); len(ids) != len(in.stored)-4 {
		in.T.Errorf("two held and two erased days should be gone, and the table has %q", ids)
	}
	for name := range in.inboxFiles() {
		if strings.HasPrefix(name, "inbox/done/") {
			in.T.Errorf("%s is still there", name)
		}
	}
}
