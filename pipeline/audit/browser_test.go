package audit_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"crumbs/reports"
	"crumbs/reports/browsertest"
)

func TestThePageInChromium(t *testing.T) {
	pages := http.NewServeMux()
	pages.Handle("/", http.FileServer(http.Dir("testdata")))
	query := url.Values{}
	for name, r := range samples(t) {
		page := render(t, r, reports.HTML)
		pages.HandleFunc("/report/"+name, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(page) })
		query.Add("report", name)
	}
	server := httptest.NewServer(pages)
	defer server.Close()

	type look struct {
		Verdict        string
		Charts, Alarms int
		Active         int // elements that could run or fetch something
	}
	var seen []struct {
		Name   string
		Width  int
		Faults []string
		look
	}
	if err := json.Unmarshal(browsertest.Result(t, server.URL+"/measure.html?"+query.Encode()), &seen); err != nil {
		t.Fatal(err)
	}
	want := map[string]look{
		"week":     {Verdict: "Compliant", Charts: 3},
		"year":     {Verdict: "Compliant", Charts: 3},
		"troubled": {Verdict: "Not compliant", Charts: 3, Alarms: 2},
		"first":    {Verdict: "Compliant", Charts: 2},
		"empty":    {Verdict: "No evidence"},
		"future":   {Verdict: "No evidence"},
		"tampered": {Verdict: "Not compliant", Charts: 1},
	}
	if len(seen) != 2*len(want) {
		t.Fatalf("measured %d pages, want %d", len(seen), 2*len(want))
	}
	for _, page := range seen {
		if page.look != want[page.Name] || len(page.Faults) > 0 {
			t.Errorf("%s at %d px: got %+v with faults %q, want %+v", page.Name, page.Width, page.look, page.Faults, want[page.Name])
		}
	}
}
