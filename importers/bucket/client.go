package bucket

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"crumbs/importers/remote"
)

// Client talks to one server. It is safe for concurrent use.
type Client struct {
	api      minio.Core
	endpoint string
	attempts int
}

// Default gives the process's client. It is made at the first call, so that a
// command which names no bucket pays nothing for it.
var Default = sync.OnceValues(NewClient)

// NewClient reads the AWS variables and files. It sends nothing yet.
func NewClient() (*Client, error) {
	p, err := loadProfile()
	if err != nil {
		return nil, err
	}
	endpoint, err := url.Parse(p.endpoint("S3"))
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" || endpoint.User != nil || strings.Trim(endpoint.Path, "/") != "" {
		return nil, errEndpoint
	}
	provider, name, err := p.provider()
	if err != nil {
		return nil, err
	}
	transport, err := minio.DefaultTransport(false)
	if err != nil {
		return nil, err
	}
	transport.MaxIdleConnsPerHost = 64
	if transport.TLSClientConfig, err = trusting(p.get("ca_bundle", "AWS_CA_BUNDLE")); err != nil {
		return nil, err
	}
	c := &Client{endpoint: endpoint.Host, attempts: remote.Attempts}
	if text := p.get("max_attempts", "AWS_MAX_ATTEMPTS"); text != "" {
		if c.attempts, err = strconv.Atoi(text); err != nil || c.attempts < 1 {
			return nil, errors.New("AWS_MAX_ATTEMPTS must be a whole number from 1 up")
		}
	}
	// The library would not retry a reply that breaks off, so all retrying is ours.
	c.api.Client, err = minio.New(endpoint.Host, &minio.Options{
		Creds: credentials.New(namedProvider{provider, name}), Secure: endpoint.Scheme == "https",
		Region: p.region(), Transport: transport, MaxRetries: 1,
	})
	if err != nil {
		return nil, errEndpoint
	}
	return c, nil
}

var errEndpoint = errors.New("AWS_ENDPOINT_URL must be http:// or https:// and a host, with no login, bucket or path")

func trusting(bundle string) (*tls.Config, error) {
	if bundle == "" {
		return nil, nil
	}
	pem, err := os.ReadFile(bundle)
	if err != nil {
		return nil, fmt.Errorf("read AWS_CA_BUNDLE: %w", err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(pem) {
		return nil, errors.New("AWS_CA_BUNDLE holds no certificate in PEM")
	}
	return &tls.Config{RootCAs: roots}, nil
}

// namedProvider marks a provider's errors, whose text may quote a token.
type namedProvider struct {
	credentials.Provider
	name string
}

func (p namedProvider) RetrieveWithCredContext(cc *credentials.CredContext) (credentials.Value, error) {
	value, err := p.Provider.RetrieveWithCredContext(cc)
	if err != nil {
		return value, &credentialsError{p.name, err}
	}
	return value, nil
}

type credentialsError struct {
	provider string
	cause    error
}

func (e *credentialsError) Error() string { return "no credentials came from " + e.provider }

// Open gives the location that a URL names, and the Default client.
func Open(url string) (*Client, Location, error) {
	at, err := Parse(url)
	if err != nil {
		return nil, at, err
	}
	client, err := Default()
	return client, at, err
}
