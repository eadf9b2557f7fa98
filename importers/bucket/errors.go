package bucket

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"regexp"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"crumbs/importers/remote"
	"crumbs/model/redact"
)

// retry makes a request until the server gives an answer that will not change.
func (c *Client) retry(ctx context.Context, request func(context.Context) error) error {
	return remote.Retry(ctx, c.attempts, func(ctx context.Context) (bool, error) {
		err := request(ctx)
		return mayPass(err), err
	})
}

func mayPass(err error) bool {
	if failed, ok := errors.AsType[*credentialsError](err); ok {
		return !errors.As(failed.cause, new(*fs.PathError)) && !errors.As(failed.cause, new(credentials.ErrorResponse))
	}
	reply := replyOf(err)
	return reply.StatusCode == 0 || remote.IsBusy(reply.StatusCode) || reply.Code == "RequestTimeout"
}

// call is retry with the error put into words.
func (c *Client) call(ctx context.Context, at Location, action string, request func(context.Context) error) error {
	return explain(ctx, at, action, c.retry(ctx, request))
}

func replyOf(err error) minio.ErrorResponse {
	reply, _ := errors.AsType[minio.ErrorResponse](err)
	return reply
}

var plainCode = regexp.MustCompile(`^[A-Za-z]{1,40}$`)

// inBrackets gives a server's code for an error. Its message is never shown, as it may quote a key.
func inBrackets(code string) string {
	if !plainCode.MatchString(code) {
		return ""
	}
	return " (" + code + ")"
}

// explain gives a *remote.Error. action is the permission that the request needs.
func explain(ctx context.Context, at Location, action string, err error) error {
	if err == nil {
		return nil
	} else if ctx.Err() != nil {
		return ctx.Err()
	}
	place := redact.Printable(at.String())
	if failed, ok := errors.AsType[*credentialsError](err); ok {
		return failed.explain(place)
	}
	reply := replyOf(err)
	e := &remote.Error{Place: place}
	switch code := reply.Code; {
	case reply.StatusCode == 0:
		return remote.Unanswered(place, err)
	case code == "NoSuchBucket":
		e.Cause, e.Fix = "there is no such bucket", "check its name and AWS_ENDPOINT_URL"
	case code == "InvalidAccessKeyId", code == "SignatureDoesNotMatch", code == "ExpiredToken", code == "InvalidToken", code == "InvalidTokenId":
		e.Cause, e.Fix = "the server refused the credentials"+inBrackets(code), "check the AWS variables or profile"
	case code == "RequestTimeTooSkewed":
		e.Cause, e.Fix = "this host's clock and the server's disagree", "set the clock right"
	case code == "AuthorizationHeaderMalformed", code == "InvalidRegion", reply.StatusCode == http.StatusMovedPermanently:
		e.Cause, e.Fix = "the bucket is in another region", "set AWS_REGION to the bucket's"
	case reply.StatusCode == http.StatusForbidden:
		e.Cause, e.Fix = "access was denied", "allow "+action+" for these credentials"
	default:
		e.Cause = fmt.Sprintf("the server answered %s with HTTP %d%s", action, reply.StatusCode, inBrackets(code))
		e.Fix = "check the server and AWS_ENDPOINT_URL, then try again"
	}
	return e
}

func (e *credentialsError) explain(place string) error {
	cause := e.Error()
	if file, ok := errors.AsType[*fs.PathError](e.cause); ok {
		cause += ": " + file.Error()
	} else if refusal, ok := errors.AsType[credentials.ErrorResponse](e.cause); ok {
		cause += ": the token service refused it" + inBrackets(refusal.STSError.Code)
	}
	return &remote.Error{Place: place, Cause: cause, Fix: "check those settings, and that their service is up"}
}
