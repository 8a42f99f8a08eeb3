package indices

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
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
		// Message is what Amazon's gateway sends in its place.
		Message string `json:"message,case:ignore"`
	}
	if err := json.Unmarshal(body, &answer, jsontext.AllowInvalidUTF8(true)); err != nil {
		// It may be a proxy's page of HTML. Its start, on one line, has to do.
		start := string(body[:min(len(body), 200)])
		answer.Error.Reason = strings.Join(strings.Fields(start), " ")
	}
	if answer.Error.Error() == "" {
		answer.Error.Reason, _, _ = strings.Cut(answer.Message, "\n")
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

// Status returns the HTTP status of a Refusal, or 0 for any other error.
func Status(err error) int {
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal.Status
	}
	return 0
}

// connectionFailed reports whether a request or its answer was lost on the way.
func connectionFailed(err error) bool {
	_, network := errors.AsType[net.Error](err)
	cutShort := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	return network || cutShort || errors.Is(err, errTimeout) || errors.Is(err, context.Canceled)
}

// worthRepeating reports whether Do should send a failed request again at once.
func worthRepeating(err error) bool {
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
	return shardAway(err)
}

// hasCause reports whether the type of a server's error, or of one behind it, has one of these in it.
func hasCause(err error, types ...string) bool {
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal.Cause.has(types)
	}
	cause, _ := errors.AsType[*Cause](err)
	return cause.has(types)
}

func (c *Cause) has(types []string) bool {
	if c == nil {
		return false
	}
	named := slices.ContainsFunc(types, func(part string) bool { return strings.Contains(c.Type, part) })
	return named || c.CausedBy.has(types) || slices.ContainsFunc(c.Roots, func(root Cause) bool { return root.has(types) })
}

// A transportError came while a request was sent or its answer received, not while that was parsed.
type transportError struct{ error }

func (e transportError) Unwrap() error { return e.error }

// unreachable reports a cluster that is down or starting, as it shows directly or through a gateway.
func unreachable(err error) bool {
	switch Status(err) {
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	case 0:
		if _, ok := errors.AsType[transportError](err); !ok {
			return false
		}
		if failure, ok := errors.AsType[*net.OpError](err); ok {
			isTLSAlert := failure.Op == "remote error" || failure.Op == "local error"
			return !isTLSAlert
		}
		return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	}
	return false
}

// errShardsMissing is the reason of shards that have neither answered nor failed.
var errShardsMissing = errors.New("is the index red?")

// shardAway reports a shard that is not assigned, is recovering, or is on a node that has just left.
func shardAway(err error) bool {
	// A search names no shard's error where the shard has no copy to ask.
	searchFoundNoCopy := Status(err) == http.StatusServiceUnavailable && hasCause(err, "search_phase_execution")
	return searchFoundNoCopy || errors.Is(err, errShardsMissing) || hasCause(err,
		"no_shard_available", "unavailable_shards", "shard_not_found", "illegal_index_shard_state",
		"node_closed", "node_not_connected", "node_disconnected", "connect_transport")
}

// serverBusy reports a request that was turned away for want of threads or memory.
// Even a scroll request may then be repeated: should that skip a page, the final
// count of hits shows it. A full disk gives the same status, but waiting won't help.
func serverBusy(err error) bool {
	if Status(err) != http.StatusTooManyRequests {
		return false
	}
	diskFull := strings.Contains(err.Error(), "cluster_block_exception")
	return !diskFull && !TooManyScrolls(err)
}

// TooManyScrolls reports a scroll that was not opened because a node has all that it allows.
func TooManyScrolls(err error) bool {
	return Status(err) != 0 && strings.Contains(err.Error(), "too many scroll contexts")
}

// neverAccepted reports whether a request failed before a server could have acted on it.
func neverAccepted(err error) bool {
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" {
		return true
	}
	// A circuit breaker names the data <http_request> when it trips before the request is read.
	return Status(err) == http.StatusTooManyRequests && strings.Contains(err.Error(), "data for [<http_request>]")
}

// Transient reports whether a request has failed for a reason that may go away, so
// that a caller with more patience than Do may try its work again.
func Transient(err error) bool {
	status := Status(err)
	return status == http.StatusTooManyRequests || status >= http.StatusInternalServerError || connectionFailed(err)
}
