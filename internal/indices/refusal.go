package indices

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A Cause is a server's account of an error.
type Cause struct {
	Type     string  `json:"type"`
	Reason   string  `json:"reason"`
	CausedBy *Cause  `json:"caused_by"`
	Roots    []Cause `json:"root_cause"`
}

// UnmarshalJSONFrom also takes a bare string, as proxies and old servers send.
func (c *Cause) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() == '"' {
		return json.UnmarshalDecode(dec, &c.Reason)
	}
	type plain Cause
	return json.UnmarshalDecode(dec, (*plain)(c))
}

func (c *Cause) Error() string {
	text := strings.Trim(c.Type+": "+c.Reason, ": ")
	inner := c.CausedBy
	if inner == nil && len(c.Roots) > 0 {
		inner = &c.Roots[0]
	}
	if inner != nil && !strings.Contains(text, inner.Error()) {
		text += ": " + inner.Error()
	}
	return text
}

// A Refusal is an answer with a status of failure.
type Refusal struct {
	Status int
	Cause  Cause
}

func newRefusal(status int, body []byte) *Refusal {
	var answer struct {
		Error Cause `json:"error"`
	}
	if json.Unmarshal(body, &answer, jsontext.AllowInvalidUTF8(true)) != nil {
		answer.Error.Reason = strings.Join(strings.Fields(string(body[:min(len(body), 200)])), " ")
	}
	return &Refusal{status, answer.Error}
}

func (r *Refusal) Error() string {
	text := fmt.Sprintf("%d %s", r.Status, http.StatusText(r.Status))
	if cause := r.Cause.Error(); cause != "" {
		text += ": " + cause
	}
	if r.Status == http.StatusUnauthorized {
		text += "; check the user and password, or the API key"
	}
	return text
}

// Status returns the status of a Refusal, or 0 for any other error.
func Status(err error) int {
	refusal, _ := errors.AsType[*Refusal](err)
	return cmp.Or(refusal, &Refusal{}).Status
}

// Transient reports whether a request that failed so may do better in a moment.
func Transient(err error) bool {
	switch Status(err) {
	case http.StatusTooManyRequests:
		return !TooManyScrolls(err)
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	case 0:
		_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
		_, notTLS := errors.AsType[tls.RecordHeaderError](err)
		return !untrusted && !notTLS
	}
	return false
}

// busy reports a request that was turned away for want of threads or memory; should a
// scroll have moved on even so, its count tells. A full disk has the same status, and won't pass.
func busy(err error) bool {
	return Status(err) == http.StatusTooManyRequests && !strings.Contains(err.Error(), "cluster_block_exception") && !TooManyScrolls(err)
}

// TooManyScrolls reports a scroll that was not opened because a node has all that it allows.
func TooManyScrolls(err error) bool {
	return Status(err) != 0 && strings.Contains(err.Error(), "too many scroll contexts")
}

// unsent reports whether a request failed before a server could have acted on it.
func unsent(err error) bool {
	failure, ok := errors.AsType[*net.OpError](err)
	// A node that is short of memory turns a request away at the door, under this name.
	return ok && failure.Op == "dial" || Status(err) == http.StatusTooManyRequests && strings.Contains(err.Error(), "data for [<http_request>]")
}
