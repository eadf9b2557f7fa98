package export_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/model/day"
	"crumbs/reports/browsertest"
)

func TestThePagesInChromium(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	long := strings.Repeat("Long-<id>", 20)
	docs := []day.Document{clitest.Day(long, 2, 700)}
	for age := 1; age <= 30; age++ {
		docs = append(docs, clitest.Day("E-30", age, []int{600, 1, 2, 40, day.MaxPoints, 0}[age%6]))
	}
	c.Expect(0, "migrate")
	c.Expect(0, "hold", "add", "--everyone", "--case", long)
	c.Import(0, c.WriteJSON("days.jsonl", docs...))
	c.Expect(0, "get", long, "--by", strings.Repeat("W", 100), "--reason", "<img src=x>"+strings.Repeat("W", 400))

	type look struct{ Days, Routes, Scales, Active int }
	want := map[string]look{long: {1, 1, 1, 0}, "E-30": {30, 25, 25, 0}, "Nobody": {}, "--case=" + long: {}}
	pages, query := http.NewServeMux(), url.Values{}
	pages.Handle("/", http.FileServer(http.Dir("testdata")))
	var order []look
	for subject, look := range want {
		_, files := export(c, 0, subject, "--with-reasons")
		path := fmt.Sprint("/page/", len(order))
		pages.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, files["index.html"]) })
		query.Add("page", path)
		order = append(order, look, look)
	}
	server := httptest.NewServer(pages)
	defer server.Close()

	var seen []struct {
		Width  int
		Faults []string
		look
	}
	must(t, json.Unmarshal(browsertest.Result(t, server.URL+"/measure.html?"+query.Encode()), &seen))
	if len(seen) != len(order) {
		t.Fatalf("measured %d pages, want %d", len(seen), len(order))
	}
	for i, page := range seen {
		if page.look != order[i] || len(page.Faults) > 0 {
			t.Errorf("at %d px: got %+v with faults %q, want %+v", page.Width, page.look, page.Faults, order[i])
		}
	}
}
