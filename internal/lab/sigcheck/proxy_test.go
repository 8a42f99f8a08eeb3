package sigcheck

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"
)

// The request and its signature are the case get-vanilla of AWS's published test suite. Nothing is sent.
func TestOnlyThePublishedRequestFitsItsSignature(t *testing.T) {
	p := &Proxy{region: "us-east-1", service: "service", keys: map[string]Key{"AKIDEXAMPLE": {Secret: "wJalrXUtnFEMI/K7MDENG+bPxRfiCYEXAMPLEKEY"}}}
	signedAt := time.Date(2015, 8, 30, 12, 36, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		method, uri, body string
		delay             time.Duration
		passes            bool
	}{
		"as published":   {method: http.MethodGet, uri: "/", passes: true},
		"another method": {method: http.MethodPost, uri: "/"},
		"another path":   {method: http.MethodGet, uri: "/a"},
		"a query":        {method: http.MethodGet, uri: "/?a=b"},
		"a body":         {method: http.MethodGet, uri: "/", body: "x"},
		"too late":       {method: http.MethodGet, uri: "/", delay: time.Hour},
	} {
		r := httptest.NewRequest(c.method, c.uri, nil)
		r.Host = "example.amazonaws.com"
		r.Header.Set("X-Amz-Date", "20150830T123600Z")
		r.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=AKIDEXAMPLE/20150830/us-east-1/service/aws4_request, SignedHeaders=host;x-amz-date, "+
			"Signature=5fa00fa31553b73ebf1942676e86291e8372ff2a2260956d9b8aae1d763fbf31")
		if why := p.objection(r, []byte(c.body), signedAt.Add(c.delay)); (why == "") != c.passes {
			t.Errorf("%s: the objection is %q", name, why)
		}
	}
}
