// Package remote_test drives the built program against buckets and gateways on loopback.
package remote_test

import (
	"bytes"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/minio/minio-go/v7"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/importers/bucket/buckettest"
)

func TestMain(m *testing.M) {
	code := clitest.Main(m)
	buckettest.StopShared()
	os.Exit(code)
}

type counts = map[string]int64

func wantCounts(t *testing.T, what string, got, want counts) {
	t.Helper()
	if !maps.Equal(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantNoSecret looks through what was printed and through every table.
func wantNoSecret(c *clitest.Crumbs, printed string, secrets ...string) {
	c.T.Helper()
	stored := c.SQL(`SELECT query_to_xml(format('SELECT t::text FROM %I.%I t', schemaname, tablename), false, false, '')
		FROM pg_tables WHERE schemaname LIKE 'crumbs%'`)
	for _, secret := range secrets {
		if strings.Contains(printed+strings.Join(stored, ""), secret) {
			c.T.Errorf("%q was printed or stored; the output was:\n%s", secret, printed)
		}
	}
}

// site is an installation with a bucket, which it reaches through a proxy that
// the test can watch and break.
type site struct {
	*clitest.Crumbs
	server *buckettest.Server
	bucket string
	proxy  string

	mutex     sync.Mutex
	requests  []*http.Request
	intercept func(http.ResponseWriter, *http.Request) (answered bool)
}

func newSite(t *testing.T) *site { return newSiteWith(t, minio.MakeBucketOptions{}) }

func newSiteWith(t *testing.T, options minio.MakeBucketOptions) *site {
	s := &site{}
	s.server, s.bucket = buckettest.NewBucket(t, options)
	s.Crumbs = clitest.External(t)
	target, err := url.Parse(s.server.URL)
	must(t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mutex.Lock()
		s.requests = append(s.requests, r.Clone(t.Context()))
		intercept := s.intercept
		s.mutex.Unlock()
		if intercept == nil || !intercept(w, r) {
			forward.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(proxy.Close)
	s.proxy, s.Env = proxy.URL, buckettest.Env(proxy.URL)
	return s
}

func (s *site) url(key string) string { return "s3://" + s.bucket + "/" + key }

// upload copies a file or folder of the working folder to the same key.
func (s *site) upload(name string) string {
	s.T.Helper()
	must(s.T, s.server.Upload(s.T.Context(), filepath.Join(s.Dir, name), s.bucket, name))
	return s.url(name)
}

func (s *site) put(key string, content []byte) {
	s.T.Helper()
	_, err := s.server.Admin.Client.PutObject(s.T.Context(), s.bucket, key, bytes.NewReader(content), int64(len(content)), minio.PutObjectOptions{})
	must(s.T, err)
}

func (s *site) setIntercept(intercept func(http.ResponseWriter, *http.Request) bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.intercept = intercept
}

// takeRequests gives those of a kind since the last call.
func (s *site) takeRequests(wanted func(*http.Request) bool) []*http.Request {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	all := s.requests
	s.requests = nil
	return slices.DeleteFunc(all, func(r *http.Request) bool { return !wanted(r) })
}

func isDownload(r *http.Request) bool { return r.Method == http.MethodGet && r.URL.RawQuery == "" }
