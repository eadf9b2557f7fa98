package remote_test

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/importers/bucket/buckettest"
)

var noKeys = []string{"AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY="}

func (s *site) with(env ...string) *clitest.Crumbs {
	other := *s.Crumbs
	other.Env = slices.Concat(s.Env, env)
	return &other
}

func TestWrongSettingsAreNamedAndCreateNoDatabase(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	good := s.upload(s.WriteJSON("a.jsonl", clitest.Day("E-1", 2, 5)))
	s.Write("broken", []byte("[default\naws_secret_access_key wrong-secret"))
	for _, test := range []struct {
		path, says string
		env        []string
	}{
		{good, "no credentials", noKeys},
		{good, "only one of", noKeys[:1]},
		{good, "refused the credentials", []string{"AWS_SECRET_ACCESS_KEY=wrong-secret"}},
		{good, "names a profile", []string{"AWS_PROFILE=absent"}},
		{good, "not a file of [profiles]", []string{"AWS_CONFIG_FILE=broken"}},
		{good, "AWS_ENDPOINT_URL must be", []string{"AWS_ENDPOINT_URL=" + strings.TrimPrefix(s.proxy, "http://")}},
		{"s3://absent-bucket/a", "no such bucket", nil},
		{s.url("a"), "holds no object", nil},
		{"s3://", "s3://BUCKET/PREFIX", nil},
		{"s3://key:wrong-secret@" + s.bucket, "holds no key", nil},
	} {
		result := s.with(test.env...).Expect(1, "import", test.path)
		if result.Says(t, test.says); strings.Contains(result.Output(), "wrong-secret") || strings.Contains(result.Output(), "Created") {
			t.Errorf("%s: %s", test.says, result.Output())
		}
	}
}

func TestAProfileAndAPrivateAuthority(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	path := s.upload(s.WriteJSON("a.jsonl", clitest.Day("E-1", 2, 5)))
	target, err := url.Parse(s.server.URL)
	must(t, err)
	secure := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(target))
	defer secure.Close()
	s.Write("ca.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}))
	s.Write("config", []byte("[profile fleet]\r\nca_bundle = ca.pem\r\ns3 =\r\n  addressing_style = path\r\n"))
	s.Write("credentials", fmt.Appendf(nil, "[fleet]\naws_access_key_id=%s\naws_secret_access_key = %s\n", buckettest.AccessKey, buckettest.SecretKey))
	s.Env = slices.Concat(s.Env, noKeys, []string{"AWS_ENDPOINT_URL=" + secure.URL, "AWS_PROFILE=fleet", "AWS_SHARED_CREDENTIALS_FILE=credentials"})
	s.with("AWS_MAX_ATTEMPTS=1").Expect(1, "import", path).Says(t, "certificate is not trusted")
	wantCounts(t, "documents", s.with("AWS_CONFIG_FILE=config").Import(0, path).Documents.Outcomes, counts{"stored": 1})
}

func TestWebIdentity(t *testing.T) {
	t.Parallel()
	const role, token = "arn:aws:iam::123456789012:role/reader", "token-of-the-pod"
	s := newSite(t)
	path := s.upload(s.WriteJSON("a.jsonl", clitest.Day("E-1", 2, 5)))
	sts := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		const space = `xmlns="https://sts.amazonaws.com/doc/2011-06-15/"`
		if r.FormValue("Action") != "AssumeRoleWithWebIdentity" || r.FormValue("RoleArn") != role || r.FormValue("WebIdentityToken") != token {
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprintf(w, `<ErrorResponse %s><Error><Code>InvalidIdentityToken</Code><Message>%s</Message></Error></ErrorResponse>`, space, r.FormValue("WebIdentityToken"))
			return
		}
		fmt.Fprintf(w, `<AssumeRoleWithWebIdentityResponse %s><AssumeRoleWithWebIdentityResult><Credentials><AccessKeyId>%s</AccessKeyId>
			<SecretAccessKey>%s</SecretAccessKey><Expiration>%s</Expiration></Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>`,
			space, buckettest.AccessKey, buckettest.SecretKey, time.Now().Add(time.Hour).UTC().Format(time.RFC3339))
	}))
	defer sts.Close()
	s.Env = slices.Concat(s.Env, noKeys, []string{"AWS_ENDPOINT_URL_STS=" + sts.URL, "AWS_ROLE_ARN=" + role, "AWS_WEB_IDENTITY_TOKEN_FILE=token"})

	s.Expect(1, "import", path).Says(t, "web identity", "no such file")
	s.Write("token", []byte("stale-"+token))
	refused := s.Expect(1, "import", path)
	refused.Says(t, "InvalidIdentityToken")
	s.Write("token", []byte(token))
	wantCounts(t, "documents", s.Import(0, path).Documents.Outcomes, counts{"stored": 1})
	wantNoSecret(s.Crumbs, refused.Output(), token, buckettest.SecretKey)
}
