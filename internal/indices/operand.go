package indices

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"strings"
)

// An Operand is a SOURCE or a TARGET: the addresses of a cluster, and perhaps an index.
type Operand struct {
	Addresses []*url.URL
	Index     string
}

var (
	nextAddress  = regexp.MustCompile(`(?i),\s*(https?://)`)
	hidesAccount = regexp.MustCompile(`:.*@|@.*[:/]`)
)

// ParseOperand reads URL[,URL...][/INDEX]. The last step of the last URL's path
// is the index, and a path before it leads to the cluster, as behind a proxy.
func ParseOperand(text string) (Operand, error) {
	// Only a comma before a scheme separates nodes. Others belong to a list of indices.
	urls := strings.Split(nextAddress.ReplaceAllString(text, "\x00$1"), "\x00")
	var operand Operand
	for _, text := range urls[:len(urls)-1] {
		address, err := ParseAddress(text)
		if err != nil {
			return Operand{}, err
		}
		operand.Addresses = append(operand.Addresses, address)
	}
	last, err := parseURL(urls[len(urls)-1])
	if err != nil {
		return Operand{}, err
	}
	prefix, index := path.Split(last.Path)
	last.Path = strings.TrimSuffix(prefix, "/")
	operand.Addresses = append(operand.Addresses, last)
	operand.Index = index
	return operand, nil
}

// ParseAddress reads the URL of one node.
func ParseAddress(text string) (*url.URL, error) {
	address, err := parseURL(text)
	if err != nil {
		return nil, err
	}
	address.Path = strings.TrimRight(address.Path, "/")
	return address, nil
}

// parseURL never quotes the text in an error, for it may hold a password.
func parseURL(text string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	isHTTP := err == nil && (u.Scheme == "http" || u.Scheme == "https")
	switch {
	case !isHTTP || u.Hostname() == "":
		return nil, errors.New("want a URL such as http://host:9200/index, with special characters in %XX form")
	case hidesAccount.MatchString(u.Path):
		return nil, errors.New("a URL has an account in its path; start each node with http:// or https://, and write a / in a password as %2F")
	case u.RawQuery != "" || u.Fragment != "":
		return nil, errors.New("a URL can't have a ? or # part; write these characters of a password as %3F and %23")
	}
	u.RawPath = "" // callers change Path, and the two must not disagree
	return u, nil
}

// CheckName refuses what a server would take for more than one plain name.
func CheckName(name string) error {
	isPathStep := name == "" || name == "." || name == ".."
	startsWithOperator := strings.IndexAny(name, "_-+") == 0
	if isPathStep || startsWithOperator || strings.ContainsAny(name, `\/*?"<>| ,`) {
		return fmt.Errorf("%q is no name of an index", name)
	}
	return nil
}

// Path spells an index for esapi, which escapes nothing. Before 7, Elasticsearch reads a plus as a space.
func Path(name string) []string {
	return []string{strings.ReplaceAll(url.PathEscape(name), "+", "%2B")}
}
