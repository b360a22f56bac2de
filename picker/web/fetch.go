package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/synch4go/synch/picker"
	"github.com/synch4go/synch/report"
)

const (
	retries = 4
	// The wait before a retry doubles from firstWait, unless the API names one. It never passes longestWait.
	firstWait    = 500 * time.Millisecond
	longestWait  = 2 * time.Minute
	maxRedirects = 10
)

// isOwn reports whether an address has the scheme, the host and the port of the source's.
func (a *api) isOwn(u *url.URL) bool {
	port := func(u *url.URL) string {
		if u.Port() != "" {
			return u.Port()
		}
		return map[string]string{"http": "80", "https": "443"}[u.Scheme]
	}
	return u.Scheme == a.url.Scheme && strings.EqualFold(u.Hostname(), a.url.Hostname()) && port(u) == port(a.url)
}

func (a *api) elsewhere(u *url.URL) *report.Fault {
	return report.New(report.APIElsewhere, "local", a.secrets.scrub(u.Scheme+"://"+u.Host))
}

// checkRedirect follows none to another origin, even without the headers: the query and the body may hold tokens too.
func (a *api) checkRedirect(request *http.Request, via []*http.Request) error {
	switch {
	case !a.isOwn(request.URL):
		return a.elsewhere(request.URL)
	case len(via) >= maxRedirects:
		return report.New(report.APIRepeats, "what", "redirect")
	case request.Method != via[len(via)-1].Method && request.Response.StatusCode != http.StatusSeeOther:
		return report.New(report.APIFailed, "local", "it redirects the POST in a way that drops its parameters")
	}
	return nil
}

func shouldRetry(ctx context.Context, response *http.Response, err error) (bool, error) {
	if _, final := errors.AsType[*report.Fault](err); final {
		return false, nil
	} else if err == nil && response.StatusCode == http.StatusRequestTimeout {
		return true, nil
	}
	return retryablehttp.DefaultRetryPolicy(ctx, response, err)
}

func backoff(least, most time.Duration, attempt int, response *http.Response) time.Duration {
	if wait := retryablehttp.DefaultBackoff(least, most, attempt, response); wait >= 0 && wait < most {
		return wait
	}
	return most
}

// answer is a response that has come whole, with a status of success.
type answer struct {
	status int
	header http.Header
	// url is where it came from, after redirects.
	url  *url.URL
	body []byte
}

func (a *api) fetch(ctx context.Context, at place, retries int) (got answer, fault *report.Fault) {
	request, err := a.request(ctx, at)
	if err != nil {
		return got, a.failure(err, 1)
	}
	// To read the body here makes one that breaks off count as a failed try.
	request.SetResponseHandler(func(response *http.Response) (err error) {
		if got.body, err = io.ReadAll(io.LimitReader(response.Body, picker.MaxRecord+1)); len(got.body) > picker.MaxRecord {
			return report.New(report.APITooLarge, "limit", report.Number(picker.MaxRecord>>20)+" MiB")
		}
		return err
	})
	tries := 0
	client := retryablehttp.Client{HTTPClient: a.client, RetryMax: retries, RetryWaitMin: firstWait, RetryWaitMax: longestWait,
		CheckRetry: shouldRetry, Backoff: backoff, ErrorHandler: retryablehttp.PassthroughErrorHandler,
		RequestLogHook: func(retryablehttp.Logger, *http.Request, int) { tries, got.body = tries+1, nil }}
	response, err := client.Do(request)
	if response != nil {
		defer response.Body.Close() //nolint:errcheck // it has been read, or is of no use
	}
	if err != nil {
		return got, a.failure(err, tries)
	}
	got.status, got.header, got.url = response.StatusCode, response.Header, response.Request.URL
	// 202 says that the result is not ready, so its body is not the records.
	if got.status/100 == 2 && got.status != http.StatusAccepted {
		return got, nil
	}
	status := strings.TrimSpace(fmt.Sprintf("status %d %s", got.status, http.StatusText(got.status)))
	if root, isJSON := parse(got.body); isJSON && a.says(root) != "" {
		status += ", and it says \"" + a.says(root) + "\""
	}
	if got.status == http.StatusUnauthorized || got.status == http.StatusForbidden {
		return got, report.New(report.APIDenied, "local", status)
	}
	return got, failed(status, tries)
}

func (a *api) failure(err error, tries int) *report.Fault {
	if fault, ok := errors.AsType[*report.Fault](err); ok {
		return fault
	} else if e, ok := errors.AsType[net.Error](err); ok && e.Timeout() {
		return failed("no whole answer came within the timeout of "+a.client.Timeout.String(), tries)
	} else if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return failed("its answer broke off", tries)
	} else if e, ok := errors.AsType[*url.Error](err); ok {
		err = e.Err // without the URL
	}
	return failed(a.secrets.scrub(err.Error()), tries)
}

func failed(why string, tries int) *report.Fault {
	fault := report.New(report.APIFailed, "local", why)
	if tries > 1 {
		fault = fault.With("count", report.Number(tries))
	}
	return fault
}
