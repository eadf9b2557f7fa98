// Package gateway reads the changes of one keyspace of Couchbase Sync Gateway,
// through its public port. It only ever sends GET.
package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"

	"crumbs/importers/remote"
	"crumbs/model/redact"
)

// The variables that give a login which the URL lacks.
const (
	userVariable         = "CRUMBS_GATEWAY_USER"
	passwordVariable     = "CRUMBS_GATEWAY_PASSWORD"
	passwordFileVariable = "CRUMBS_GATEWAY_PASSWORD_FILE"
)

// schemes has those of the phones' own settings too.
var schemes = map[string]string{"http": "http", "https": "https", "ws": "http", "wss": "https"}

// IsURL reports whether a path that a user gave names a gateway.
func IsURL(path string) bool {
	scheme, _, found := strings.Cut(path, "://")
	return found && schemes[strings.ToLower(scheme)] != ""
}

// Gateway is a keyspace, with the login that its URL had.
type Gateway struct {
	keyspace url.URL // without the login
	login    *url.Userinfo
}

// Parse reads a keyspace's URL. Its errors do not quote it.
func Parse(address string) (*Gateway, error) {
	parsed, err := url.Parse(strings.TrimSpace(address))
	if err != nil || !IsURL(address) || parsed.Host == "" || strings.Contains(parsed.Path+parsed.RawQuery+parsed.Fragment, "@") {
		return nil, errors.New("the gateway's URL is malformed; if it holds a password with signs such as / # ? or %, give that in " + passwordVariable)
	}
	path := strings.TrimRight(parsed.Path, "/")
	if i := strings.LastIndex(path, "/"); i < 0 || strings.HasPrefix(path[i:], "/_") || parsed.RawQuery != "" {
		return nil, errors.New("a gateway's URL must end with the keyspace, as in https://sync.example.com:4984/mfs.field.tracking")
	}
	return &Gateway{url.URL{Scheme: schemes[parsed.Scheme], Host: strings.ToLower(parsed.Host), Path: path}, parsed.User}, nil
}

// String gives the URL without the login.
func (g *Gateway) String() string { return g.keyspace.String() }

// User is whose channels decide what the gateway shows. It is empty for the guest.
func (g *Gateway) User() string { return cmp.Or(g.login.Username(), os.Getenv(userVariable)) }

// password reads the file anew each time, since a mounted secret may change.
func (g *Gateway) password() (string, error) {
	password, _ := g.login.Password()
	password = cmp.Or(password, os.Getenv(passwordVariable))
	if path := os.Getenv(passwordFileVariable); password == "" && path != "" {
		text, err := os.ReadFile(path)
		if err != nil { // the path is left out, in case it is the password itself
			return "", fmt.Errorf("read the file that %s names: %w", passwordFileVariable, errors.Unwrap(err))
		}
		password = strings.TrimRight(strings.TrimPrefix(string(text), "\ufeff"), "\r\n")
	}
	if password != "" && g.User() == "" {
		return "", errors.New("there is a password for the gateway, but no user; give it in the URL or in " + userVariable)
	}
	return password, nil
}

// client follows no redirect, which could take the password elsewhere.
var client = http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// errForeignReply is read's error for a reply that is whole, but not a gateway's.
var errForeignReply = errors.New("not a reply of Sync Gateway")

// get calls read with the reply, and again if that breaks off.
func (g *Gateway) get(ctx context.Context, address *url.URL, read func(io.Reader) error) error {
	password, err := g.password()
	if err != nil {
		return err
	}
	return remote.Retry(ctx, remote.Attempts, func(ctx context.Context) (again bool, err error) {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
		if err != nil {
			return false, err
		}
		request.Header.Set("Accept", "application/json")
		if g.User() != "" {
			request.SetBasicAuth(g.User(), password)
		}
		reply, err := client.Do(request)
		if err != nil {
			return true, remote.Unanswered(g.place(), err)
		}
		defer reply.Body.Close()
		if reply.StatusCode != http.StatusOK {
			return remote.IsBusy(reply.StatusCode), g.refusal(reply.StatusCode)
		}
		if err := read(reply.Body); errors.Is(err, errForeignReply) {
			return false, &remote.Error{Place: g.place(), Cause: "the reply is not Sync Gateway's", Fix: "check the URL, and any proxy on the way"}
		} else if err != nil {
			return true, remote.Unanswered(g.place(), err)
		}
		return false, nil
	})
}

func (g *Gateway) place() string { return redact.Printable(g.String()) }

func (g *Gateway) refusal(status int) error {
	e := &remote.Error{Place: g.place(), Cause: fmt.Sprintf("the gateway answered with HTTP %d", status), Fix: "check that it is up, then try again"}
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		e.Cause = fmt.Sprintf("the gateway refused the login (HTTP %d)", status)
		e.Fix = "check the user and password in the URL, or in " + userVariable + " and " + passwordVariable + " or " + passwordFileVariable
	case status == http.StatusNotFound:
		e.Cause, e.Fix = "the gateway has no such keyspace", "end the URL with DATABASE.SCOPE.COLLECTION, as in /mfs.field.tracking"
	case status/100 == 3:
		e.Cause, e.Fix = "the server redirects to another address, which crumbs does not follow", "give the gateway's own URL"
	}
	return e
}
