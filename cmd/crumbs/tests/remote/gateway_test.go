package remote_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"crumbs/cmd/crumbs/clitest"
)

func (g *gateway) wantAsked(want string) {
	g.t.Helper()
	if got := g.takeAsked(); got != want {
		g.t.Errorf("documents were asked for since %q, want %q", got, want)
	}
}

func TestRecordedFeedIsReadOnceUntilARuleChanges(t *testing.T) {
	t.Parallel()
	c, g := clitest.External(t), newGateway(t)
	g.recorded = map[string]string{"0": "changes-page1", "3": "changes-page2", "7": "changes-empty"}
	all := counts{"stored": 5, "expired": 1, "not-tracking": 1}
	wantCounts(t, "a dry run", c.Import(0, g.URL, "--dry-run").Documents.Outcomes, all)
	first := c.Import(0, g.URL+"/")
	wantCounts(t, "documents", first.Documents.Outcomes, all)
	wantCounts(t, "files", first.Files.Outcomes, counts{"imported": 1})
	g.wantAsked("0 3 7 0 3 7")
	wantCounts(t, "a quiet night", c.Import(0, g.URL).Documents.Outcomes, counts{})
	g.wantAsked("7")

	c.Expect(0, "hold", "add", "E-1", "--case", "C-1")
	wantCounts(t, "under a hold", c.Import(0, g.URL, "--dry-run").Documents.Outcomes, counts{"stored": 1, "unchanged": 5, "not-tracking": 1})
	held := c.Expect(0, "import", g.URL)
	if g.wantAsked("0 3 7 0 3 7"); len(c.IDs()) != 6 {
		t.Errorf("stored: %v", c.IDs())
	}
	wantNoSecret(c, held.Output(), password, user+":")
}

func TestRecordedDeletionsAndCompoundSequences(t *testing.T) {
	t.Parallel()
	c, g := clitest.External(t), newGateway(t)
	g.recorded = map[string]string{"0": "changes-deleted-removed"}
	wantCounts(t, "documents", c.Import(0, g.URL).Documents.Outcomes, counts{"deleted": 2})
	g.wantAsked("0 13")
	// These two were recorded without their documents, which is a reason to ask again.
	g.change(func() { g.recorded = map[string]string{"13": "changes-compound", "14:6": "changes-compound-resume"} })
	c.Import(3, g.URL)
	g.wantAsked("13 14:6 14")
}

func TestARefusalOrAnOutageLosesNoPlace(t *testing.T) {
	t.Parallel()
	c, g := clitest.External(t), newGateway(t)
	for i := range 1003 {
		g.add(clitest.Day(fmt.Sprint("E-", i), 2, 2))
	}
	for says, fail := range map[string]http.HandlerFunc{
		"refused the login":  func(w http.ResponseWriter, _ *http.Request) { replay(t, w, "no-auth") },
		"not Sync Gateway's": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>"+password) },
		"redirects":          func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/login", http.StatusFound) },
		"cut off":            func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"results":[{"seq":1003,"id":"a"}`) },
	} {
		g.change(func() { g.failAt, g.fail = "1000", fail })
		failed := c.Expect(1, "import", g.URL)
		failed.Says(t, says, g.withoutLogin())
		wantNoSecret(c, failed.Output(), password)
	}
	g.takeAsked()
	g.change(func() {
		g.fail = func(w http.ResponseWriter, _ *http.Request) {
			g.fail = nil
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	wantCounts(t, "documents", c.Import(0, g.URL).Documents.Outcomes, counts{"stored": 3})
	if g.wantAsked("1000 1000 1003"); len(c.IDs()) != 1003 {
		t.Errorf("%d days are stored", len(c.IDs()))
	}
}

func TestARejectedDocumentIsNamedUntilItIsPutRight(t *testing.T) {
	t.Parallel()
	c, g := clitest.External(t), newGateway(t)
	id, body := bodyOf(t, clitest.Day("E-2", 2, 5))
	g.put("site", `{"type":"FeatureCollection","features":[{"type":"Feature","geometry":{"type":"Point","coordinates":[1,2]}}]}`)
	g.add(clitest.Day("E-1", 2, 5))
	g.put(id, strings.Replace(body, `"employeeId":"E-2"`, `"employeeId":"E-7"`, 1))
	g.add(clitest.Day("E-3", 2, 5))
	wantCounts(t, "documents", c.Import(3, g.URL).Documents.Outcomes, counts{"stored": 2, "id-mismatch": 1, "not-tracking": 1})
	g.add(clitest.Day("E-4", 2, 5))
	later := c.Import(3, g.URL)
	if wantCounts(t, "later", later.Documents.Outcomes, counts{"stored": 1, "id-mismatch": 1}); later.Problems[0].Document != id {
		t.Errorf("problems: %+v", later.Problems)
	}
	g.put(id, body)
	wantCounts(t, "put right", c.Import(0, g.URL).Documents.Outcomes, counts{"stored": 1})
	g.takeAsked()
	c.Import(0, g.URL)
	g.wantAsked("6")
}

func TestAGatewayThatWasResetIsReadFromItsStart(t *testing.T) {
	t.Parallel()
	c, g := clitest.External(t), newGateway(t)
	g.add(clitest.Day("E-1", 2, 5), clitest.Day("E-2", 2, 5))
	c.Import(0, g.URL)
	g.change(func() { g.rows, g.newest = nil, 0 })
	g.add(clitest.Day("E-3", 2, 5))
	wantCounts(t, "documents", c.Import(0, g.URL).Documents.Outcomes, counts{"stored": 1})
}

func TestTheLoginComesFromTheURLAVariableOrAFile(t *testing.T) {
	t.Parallel()
	c, g := clitest.External(t), newGateway(t)
	bare := g.withoutLogin()
	c.Write("secret", []byte(password+"\r\n"))
	for _, test := range []struct {
		code      int
		url, says string
		env       []string
	}{
		{1, bare, "refused the login", nil},
		{1, strings.TrimSuffix(g.URL, ".field.tracking"), "no such keyspace", nil},
		{1, g.URL + "/_changes", "end with the keyspace", nil},
		{1, strings.Replace(g.URL, password, "1/"+password+" #", 1), "CRUMBS_GATEWAY_PASSWORD", nil},
		{1, bare, "no user", []string{"CRUMBS_GATEWAY_PASSWORD=" + password}},
		{1, bare, "no such file", []string{"CRUMBS_GATEWAY_USER=" + user, "CRUMBS_GATEWAY_PASSWORD_FILE=" + password}},
		{0, strings.Replace(g.URL, "http", "ws", 1), "Created", nil},
		{0, strings.Replace(g.URL, ":"+password, "", 1), "imported", []string{"CRUMBS_GATEWAY_PASSWORD=" + password}},
		{0, bare, "imported", []string{"CRUMBS_GATEWAY_USER=" + user, "CRUMBS_GATEWAY_PASSWORD_FILE=secret"}},
	} {
		c.Env = test.env
		result := c.Expect(test.code, "import", test.url)
		if result.Says(t, test.says); strings.Contains(result.Output(), password) {
			t.Errorf("the password was printed: %s", result.Output())
		}
	}
	c.Expect(2, "backfill", g.URL).Says(t, "crumbs import")
}

func TestARestoredGatewayThatHasPassedThePositionIsReadFromItsStart(t *testing.T) {
	t.Parallel()
	c, g := clitest.External(t), newGateway(t)
	g.add(clitest.Day("E-1", 2, 5), clitest.Day("E-2", 2, 5))
	c.Import(0, g.URL)
	g.add(clitest.Day("E-3", 2, 5), clitest.Day("E-1", 2, 6))
	c.Import(0, g.URL)
	g.add(clitest.Day("E-2", 2, 6))
	c.Import(0, g.URL)
	g.wantAsked("0 2 2 4 4 5") // rows that moved are no sign of a reset

	g.change(func() { g.rows, g.newest = nil, 2 })
	for i := range 5 {
		g.add(clitest.Day(fmt.Sprint("F-", i), 2, 5))
	}
	wantCounts(t, "documents", c.Import(0, g.URL).Documents.Outcomes, counts{"stored": 5})
	c.Import(0, g.URL)
	g.wantAsked("0 7 7")
}
