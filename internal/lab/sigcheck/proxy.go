// Package sigcheck is a proxy that stands for the front of Amazon OpenSearch Service: it passes on
// only requests with a right Signature Version 4. It shares no code with the SDK that signs them.
package sigcheck

import (
	"bytes"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync"
	"time"
)

// A Key is a secret that the proxy knows, with the session token that must come with it, if any.
type Key struct {
	Secret, Token string
	Expired       bool
}

// A Proxy listens on a free port of the loopback address.
type Proxy struct {
	*httptest.Server
	region, service string

	mu   sync.Mutex
	keys map[string]Key
}

// Start starts a proxy for the cluster at the URL, which may hold an account.
func Start(upstream, region, service string) (*Proxy, error) {
	cluster, err := url.Parse(upstream)
	if err != nil {
		return nil, err
	}
	forward := &httputil.ReverseProxy{ErrorLog: log.New(io.Discard, "", 0), Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(cluster)
		r.Out.Header.Del("Authorization")
		if password, given := cluster.User.Password(); given {
			r.Out.SetBasicAuth(cluster.User.Username(), password)
		}
	}}
	p := &Proxy{region: region, service: service, keys: map[string]Key{}}
	p.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		if why := p.objection(r, body, time.Now()); why != "" {
			w.WriteHeader(http.StatusForbidden)
			_ = json.NewEncoder(w).Encode(map[string]string{"message": why}) // the client may have gone
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		forward.ServeHTTP(w, r)
	}))
	return p, nil
}

// SetKey adds a key, or replaces the one with this id.
func (p *Proxy) SetKey(id string, key Key) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.keys[id] = key
}

// objection returns why a request is refused, much as Amazon words it, or "".
func (p *Proxy) objection(r *http.Request, body []byte, now time.Time) string {
	c, signed := parseClaim(r.Header.Get("Authorization"))
	p.mu.Lock()
	key, known := p.keys[c.keyID]
	p.mu.Unlock()
	signedAt, err := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date"))
	statedHash := r.Header.Get("X-Amz-Content-Sha256")
	switch {
	case !signed:
		return "User: anonymous is not authorized to perform this action"
	case !known || key.Token != r.Header.Get("X-Amz-Security-Token"):
		return "The security token included in the request is invalid."
	case key.Expired:
		return "The security token included in the request is expired"
	case c.region != p.region:
		return "Credential should be scoped to a valid region."
	case c.service != p.service:
		return "Credential should be scoped to correct service: '" + p.service + "'."
	case err != nil || now.Sub(signedAt).Abs() > 5*time.Minute || signedAt.Format("20060102") != c.day:
		return "Signature expired"
	case !slices.Contains(c.headers, "host"):
		return "'Host' must be a 'SignedHeader' in the AWS Authorization."
	case statedHash != hashOf(body) && (statedHash != "" || p.service == "aoss"):
		return "The x-amz-content-sha256 header does not match the body."
	case c.signature != c.rightSignature(r, body, key.Secret):
		return "The request signature we calculated does not match the signature you provided."
	}
	return ""
}
