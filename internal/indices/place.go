// Package indices holds what reading, comparing and repairing indices share:
// connections, the servers' dialects, and the reading of their answers.
package indices

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
)

// A Place is an operand: the addresses of a cluster, and perhaps an index.
type Place struct {
	Addresses []*url.URL
	Index     string
}

var (
	nextAddress  = regexp.MustCompile(`(?i),\s*(https?://)`)
	hidesAccount = regexp.MustCompile(`:.*@|@.*[:/]`)
)

// ParsePlace reads URL[,URL...][/INDEX]. The last step of the last URL's path
// is the index, and a path before it leads to the cluster, as behind a proxy.
func ParsePlace(operand string) (Place, error) {
	addresses, err := ParseAddresses(strings.Split(nextAddress.ReplaceAllString(operand, "\x00$1"), "\x00"), true)
	if err != nil {
		return Place{}, err
	}
	last := addresses[len(addresses)-1]
	slash := strings.LastIndexByte(last.Path, '/')
	place := Place{Addresses: addresses, Index: last.Path[slash+1:]}
	last.Path = last.Path[:max(slash, 0)]
	return place, nil
}

// ParseAddresses reads the URLs of a cluster's nodes. With keepLast, the last
// one keeps a slash at its end. No error quotes them, for they may hold a password.
func ParseAddresses(texts []string, keepLast bool) ([]*url.URL, error) {
	var addresses []*url.URL
	for i, text := range texts {
		u, err := url.Parse(strings.TrimSpace(text))
		switch {
		case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "":
			return nil, errors.New("want a URL such as http://host:9200/index, with special characters in %XX form")
		case hidesAccount.MatchString(u.Path):
			return nil, errors.New("a URL has an account in its path; start each node with http:// or https://, and write a / in a password as %2F")
		case u.RawQuery != "" || u.Fragment != "":
			return nil, errors.New("a URL can't have a ? or # part; write these characters of a password as %3F and %23")
		}
		if u.RawPath = ""; !keepLast || i < len(texts)-1 {
			u.Path = strings.TrimRight(u.Path, "/")
		}
		addresses = append(addresses, u)
	}
	return addresses, nil
}

// CheckName refuses what a server would take for more than one plain name.
func CheckName(name string) error {
	if name == "" || name == "." || name == ".." || strings.ContainsAny(name[:1], "_-+") || strings.ContainsAny(name, `\/*?"<>| ,`) {
		return fmt.Errorf("%q is no name of an index", name)
	}
	return nil
}

// Path spells an index for esapi, which escapes nothing.
func Path(name string) []string { return []string{url.PathEscape(name)} }
