// Package platform_test runs crumbs among the things that companies put around a
// database: poolers, TLS, subscribers, analysts and containers.
package platform_test

import (
	"os"
	"regexp"
	"slices"
	"testing"
	"time"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/pg/pgtest"
)

func TestMain(m *testing.M) { os.Exit(clitest.Main(m)) }

// at gives an installation with the database at a URL.
func at(t *testing.T, databaseURL string) *clitest.Crumbs {
	c := clitest.Private(t)
	c.URL = databaseURL
	return c
}

// asAdmin gives the same database as its superuser has it.
func asAdmin(c *clitest.Crumbs) *clitest.Crumbs {
	admin := *c
	admin.URL = pgtest.Admin(c.T, c.URL)
	return &admin
}

func want(t *testing.T, what string, got []string, wanted ...string) {
	t.Helper()
	if !slices.Equal(got, wanted) {
		t.Errorf("%s: got %q, want %q", what, got, wanted)
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting for %s", what)
		}
	}
}

// sqlBlocks gives the SQL examples of a page of the docs, so that tests run what readers copy.
func sqlBlocks(t *testing.T, page string) []string { return codeBlocks(t, page, "sql") }

func codeBlocks(t *testing.T, page, language string) (blocks []string) {
	t.Helper()
	text, err := os.ReadFile("../../../../docs/" + page)
	if err != nil {
		t.Fatal(err)
	}
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(string(text), -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}
