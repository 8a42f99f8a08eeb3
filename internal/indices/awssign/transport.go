package awssign

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

// Options are what the user has said about signing. Each may be empty.
type Options struct {
	Scope
	// Profile names one in the SDK's files, which then outranks keys in the environment.
	Profile string
}

// ErrNoRegion says that nothing names the region.
var ErrNoRegion = errors.New("the AWS region is unknown")

// A Transport signs each request as it leaves: after compression, for the node
// that was chosen, and anew for each try.
type Transport struct {
	Scope Scope

	keys   *keyring
	signer *v4.Signer
	next   http.RoundTripper
}

// NewTransport finds the credentials. What the options leave of the scope
// comes from the name of the host, and then from the SDK's settings.
func NewTransport(ctx context.Context, options Options, host string, next http.RoundTripper) (*Transport, error) {
	ofHost := ScopeOfHost(host)
	keys := &keyring{profile: options.Profile, region: cmp.Or(options.Region, ofHost.Region)}
	usualRegion, err := keys.load(ctx)
	if err != nil {
		return nil, err
	}
	scope := Scope{Region: cmp.Or(keys.region, usualRegion), Service: cmp.Or(options.Service, ofHost.Service, Managed)}
	if scope.Region == "" {
		return nil, ErrNoRegion
	}
	if _, err := keys.current(ctx); err != nil {
		return nil, err
	}
	return &Transport{Scope: scope, keys: keys, signer: v4.NewSigner(), next: next}, nil
}

// RoundTrip sends a request once more if its credentials have expired and there are new ones.
// That is safe even for a scroll, since a request with such a signature never reaches the cluster.
func (t *Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	body, err := takeBody(request)
	if err != nil {
		return nil, err
	}
	keys, err := t.keys.current(request.Context())
	if err != nil {
		return nil, err
	}
	response, err := t.send(request, body, keys)
	if err != nil || !saysExpired(response) {
		return response, err
	}
	fresh, found := t.keys.replace(request.Context(), keys)
	if !found {
		return response, nil
	}
	_ = response.Body.Close() // it has been read
	return t.send(request, body, fresh)
}

func (t *Transport) send(request *http.Request, body []byte, keys aws.Credentials) (*http.Response, error) {
	signed := request.Clone(request.Context())
	if len(body) > 0 {
		signed.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
		signed.Body, signed.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	} else {
		signed.Body, signed.GetBody, signed.ContentLength = nil, nil, 0
	}
	sum := sha256.Sum256(body)
	hash := hex.EncodeToString(sum[:])
	signed.Header.Set("X-Amz-Content-Sha256", hash) // the serverless service demands it, and the other allows it
	if err := t.signer.SignHTTP(signed.Context(), keys, signed, hash, t.Scope.Service, t.Scope.Region, time.Now()); err != nil {
		return nil, err
	}
	return t.next.RoundTrip(signed)
}

func takeBody(request *http.Request) ([]byte, error) {
	if request.Body == nil {
		return nil, nil
	}
	defer request.Body.Close()
	body := bytes.NewBuffer(make([]byte, 0, max(request.ContentLength, 0)+bytes.MinRead))
	_, err := body.ReadFrom(request.Body)
	return body.Bytes(), err
}

// saysExpired looks at the start of a refusal, and leaves it to be read again.
func saysExpired(response *http.Response) bool {
	if response.StatusCode != http.StatusForbidden {
		return false
	}
	start, _ := io.ReadAll(io.LimitReader(response.Body, 1024)) // the next reader meets the same error
	response.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(start), response.Body), response.Body}
	return bytes.Contains(start, []byte("security token included in the request is expired"))
}
