// Package awssign signs requests for Amazon OpenSearch Service, with Signature Version 4.
package awssign

import (
	"regexp"
	"strings"
)

// The names under which Amazon's two services check a signature.
const (
	Managed    = "es"
	Serverless = "aoss"
)

// A Scope is what a signature is good for.
type Scope struct {
	Region, Service string
}

// An endpoint's name has the region before the service, and a dual-stack one's after it.
var (
	classicHost   = regexp.MustCompile(`\.([a-z]+(?:-[a-z]+)+-\d+)\.(es|aoss)\.amazonaws\.com(?:\.cn)?$`)
	dualStackHost = regexp.MustCompile(`\.(aoss?)\.([a-z]+(?:-[a-z]+)+-\d+)\.on\.(?:aws|amazonwebservices\.com\.cn)$`)
)

// ScopeOfHost reads the name of one of Amazon's endpoints. Any other name gives the zero Scope.
func ScopeOfHost(host string) Scope {
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	if match := classicHost.FindStringSubmatch(host); match != nil {
		return Scope{Region: match[1], Service: match[2]}
	}
	match := dualStackHost.FindStringSubmatch(host)
	switch {
	case match == nil:
		return Scope{}
	case match[1] == Serverless:
		return Scope{Region: match[2], Service: Serverless}
	}
	return Scope{Region: match[2], Service: Managed}
}
