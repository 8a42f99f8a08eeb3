package sigcheck

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const algorithm = "AWS4-HMAC-SHA256"

var authorization = regexp.MustCompile(`^` + algorithm + ` Credential=([^/]+)/(\d{8})/([^/]+)/([^/]+)/aws4_request, ?SignedHeaders=([^,]+), ?Signature=([0-9a-f]{64})$`)

// A claim is what an Authorization header says.
type claim struct {
	keyID, day, region, service string
	headers                     []string
	signature                   string
}

func parseClaim(header string) (claim, bool) {
	match := authorization.FindStringSubmatch(header)
	if match == nil {
		return claim{}, false
	}
	return claim{match[1], match[2], match[3], match[4], strings.Split(match[5], ";"), match[6]}, true
}

// rightSignature computes the signature of a request as it has arrived.
func (c claim) rightSignature(r *http.Request, body []byte, secret string) string {
	path, query, _ := strings.Cut(r.RequestURI, "?")
	// The path is encoded on the wire already. Every service but S3 encodes it once more.
	lines := []string{r.Method, strings.ReplaceAll(encode(path), "%2F", "/"), canonicalQuery(query)}
	for _, name := range c.headers {
		value := strings.Join(r.Header.Values(name), ",")
		if name == "host" {
			value = r.Host
		}
		lines = append(lines, name+":"+strings.Join(strings.Fields(value), " "))
	}
	lines = append(lines, "", strings.Join(c.headers, ";"), hashOf(body))

	scope := []string{c.day, c.region, c.service, "aws4_request"}
	toSign := strings.Join([]string{algorithm, r.Header.Get("X-Amz-Date"), strings.Join(scope, "/"), hashOf([]byte(strings.Join(lines, "\n")))}, "\n")
	key := []byte("AWS4" + secret)
	for _, text := range append(scope, toSign) {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(text))
		key = mac.Sum(nil)
	}
	return hex.EncodeToString(key)
}

func canonicalQuery(query string) string {
	values, _ := url.ParseQuery(query) // what can't be read makes the signature differ
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		for _, value := range slices.Sorted(slices.Values(values[name])) {
			pairs = append(pairs, encode(name)+"="+encode(value))
		}
	}
	return strings.Join(pairs, "&")
}

func encode(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

func hashOf(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }
