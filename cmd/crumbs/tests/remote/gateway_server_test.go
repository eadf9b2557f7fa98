package remote_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/model/day"
	"crumbs/pipeline/sample"
)

const (
	keyspace = "/mfs.field.tracking"
	user     = "reader"
	password = "testpass1"
)

// recordedOn is the day on which Sync Gateway 4.2 gave the replies in testdata.
var recordedOn, _ = day.ParseDate("2027-01-04")

var (
	dateText   = regexp.MustCompile(`202[67]-\d\d-\d\d`)
	secondText = regexp.MustCompile(`\b1[78]\d{8}\b`)
)

// replay sends a recorded reply, with its days as old as they were then.
func replay(t *testing.T, w http.ResponseWriter, name string) {
	text, err := os.ReadFile("testdata/" + name + ".txt")
	if err != nil {
		t.Error(err)
	}
	_, body, _ := strings.Cut(string(text), "\n")
	body, status, _ := strings.Cut(body, "# HTTP ")
	shift := today - recordedOn
	body = dateText.ReplaceAllStringFunc(body, func(text string) string {
		date, _ := day.ParseDate(text)
		return (date + shift).String()
	})
	body = secondText.ReplaceAllStringFunc(body, func(text string) string {
		second, _ := strconv.ParseInt(text, 10, 64)
		return fmt.Sprint(second + int64(shift)*86400)
	})
	code, _ := strconv.Atoi(strings.TrimSpace(status))
	w.WriteHeader(code)
	fmt.Fprint(w, body)
}

var today = clitest.Ago(0)

// gateway stands in for Sync Gateway. It serves recorded replies by the sequence
// that is asked for or, where it has none, documents in the same form.
type gateway struct {
	t   *testing.T
	URL string // of the keyspace, with the login

	mutex    sync.Mutex
	recorded map[string]string
	rows     []feedRow
	newest   int
	asked    []string // each sequence from which documents were asked for
	failAt   string   // the sequence at which fail answers
	fail     http.HandlerFunc
}

type feedRow struct {
	seq      int
	id, body string
}

func newGateway(t *testing.T) *gateway {
	g := &gateway{t: t}
	server := httptest.NewServer(g)
	t.Cleanup(server.Close)
	g.URL = strings.Replace(server.URL, "//", "//"+user+":"+password+"@", 1) + keyspace
	return g
}

func (g *gateway) withoutLogin() string { return strings.Replace(g.URL, user+":"+password+"@", "", 1) }

func (g *gateway) change(work func()) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	work()
}

func bodyOf(t *testing.T, doc day.Document) (id, body string) {
	var line bytes.Buffer
	must(t, sample.WriteJSONLines(&line, slices.Values([]day.Document{doc})))
	var envelope struct {
		ID string `json:"_id"`
	}
	must(t, json.Unmarshal(line.Bytes(), &envelope))
	return envelope.ID, strings.TrimSpace(line.String())
}

func (g *gateway) add(docs ...day.Document) {
	for _, doc := range docs {
		g.put(bodyOf(g.t, doc))
	}
}

// put moves a document to the end of the feed. An empty body deletes it.
func (g *gateway) put(id, body string) {
	g.change(func() {
		g.newest++
		g.rows = append(slices.DeleteFunc(g.rows, func(row feedRow) bool { return row.id == id }), feedRow{g.newest, id, body})
	})
}

func (g *gateway) takeAsked() (asked string) {
	g.change(func() { asked, g.asked = strings.Join(g.asked, " "), nil })
	return asked
}

func (g *gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	since := r.FormValue("since")
	if r.Method != http.MethodGet {
		g.t.Errorf("the gateway was sent %s", r.Method)
	} else if r.FormValue("include_docs") == "true" {
		g.asked = append(g.asked, since)
	}
	switch name, secret, _ := r.BasicAuth(); {
	case name != user || secret != password:
		replay(g.t, w, "no-auth")
	case r.URL.Path == "/mfs/" && g.recorded == nil:
		fmt.Fprintf(w, `{"db_name":"mfs","update_seq":%d}`, g.newest)
	case r.URL.Path != keyspace+"/_changes":
		replay(g.t, w, "wrong-keyspace")
	case g.fail != nil && since == g.failAt:
		g.fail(w, r)
	case g.recorded[since] != "":
		replay(g.t, w, g.recorded[since])
	default:
		g.writeChanges(w, r)
	}
}

func (g *gateway) writeChanges(w http.ResponseWriter, r *http.Request) {
	last, _ := strconv.Atoi(r.FormValue("since"))
	limit, _ := strconv.Atoi(r.FormValue("limit"))
	var lines []string
	for _, row := range g.rows {
		if row.seq <= last || len(lines) == limit {
			continue
		}
		more := ""
		if row.body == "" {
			more = `"deleted":true,`
		} else if r.FormValue("include_docs") == "true" {
			more = `"doc":` + row.body + ","
		}
		last = row.seq
		lines = append(lines, fmt.Sprintf(`{"seq":%d,"id":%q,%s"changes":[{"rev":"%[1]d-a"}]}`, row.seq, row.id, more))
	}
	fmt.Fprintf(w, "{\"results\":[\n%s\n],\n\"last_seq\":\"%d\"}\n", strings.Join(lines, "\n,"), last)
}
