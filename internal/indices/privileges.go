package indices

import (
	"context"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/elastic/go-elasticsearch/v8/esapi"
	"github.com/go-json-experiment/json/jsontext"
)

// Privileges are what a cluster tells of how much its account sees. They matter because
// a server leaves out what an account may not see, with no error. The zero value sees everything.
type Privileges struct {
	// Unknown, if not "", says why it can't be told what the account sees.
	Unknown string
	// hasGrants says that the server has listed the grants, even if there are none.
	hasGrants bool
	grants    []grant
}

// A grant is an entry of "indices" in Elasticsearch's list of an account's privileges.
type grant struct {
	Names      []string         `json:"names"`
	Privileges []string         `json:"privileges"`
	Queries    []jsontext.Value `json:"query"`
	Fields     []struct {
		Grant  []string `json:"grant"`
		Except []string `json:"except"`
	} `json:"field_security"`
}

// Privileges asks whichever security plugin the server may have. A client without
// an account has some too: the anonymous user's, or those that a proxy lends it.
func (c *Cluster) Privileges(ctx context.Context) Privileges {
	var unanswered Privileges
	for _, path := range c.Dialect.privilegesPaths() {
		answer, err := Decode[accountInfo](ctx, c, func() esapi.Request { return getRequest(path) })
		if err != nil {
			// A cluster that let us in without an account most likely has no plugin.
			if !lacksPlugin(err) && c.hasAccount {
				unanswered.Unknown = "its privileges can't be read: " + err.Error()
			}
			// Even after a 403: Elasticsearch 6 and 7 take another plugin's path for that of a document.
			continue
		}
		if answer.Grants != nil {
			return Privileges{hasGrants: true, grants: *answer.Grants}
		}
		if answer.Roles == nil {
			continue
		}
		// In Elasticsearch, no other role can narrow what a superuser sees.
		if strings.HasPrefix(path, "/_xpack/") && slices.Contains(*answer.Roles, "superuser") {
			return Privileges{}
		}
		return privilegesOfRoles(*answer.Roles)
	}
	return unanswered
}

// An accountInfo is a security plugin's answer. Some list grants, and others only the names of roles.
type accountInfo struct {
	Grants *[]grant  `json:"indices"`
	Roles  *[]string `json:"roles"`
}

// lacksPlugin tells a server without this security plugin from one that keeps the
// privileges to itself, as Elasticsearch does those of an API key with roles of its own.
func lacksPlugin(err error) bool {
	switch Status(err) {
	case http.StatusBadRequest:
		return !strings.Contains(err.Error(), "API key")
	case http.StatusNotFound, http.StatusMethodNotAllowed:
		return true
	case http.StatusInternalServerError:
		return strings.Contains(err.Error(), "Security must be explicitly enabled")
	}
	return false
}

// A getRequest is for a path that esapi lacks.
type getRequest string

func (path getRequest) Do(ctx context.Context, transport esapi.Transport) (*esapi.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, string(path), nil)
	if err != nil {
		return nil, err
	}
	response, err := transport.Perform(request) //nolint:bodyclose // the caller closes it
	if err != nil {
		return nil, err
	}
	return &esapi.Response{StatusCode: response.StatusCode, Header: response.Header, Body: response.Body}, nil
}

// These are built into OpenSearch. readingRoles read every index, and harmlessRoles hide nothing.
var (
	readingRoles  = []string{"all_access", "readall", "readall_and_monitor"}
	harmlessRoles = []string{"own_index", "security_manager", "security_rest_api_access", "manage_snapshots", "kibana_user", "opensearch_dashboards_user"}
)

// privilegesOfRoles goes by names, since only an administrator may read what a role
// allows. One role with a filter narrows even an account that also has all_access.
func privilegesOfRoles(roles []string) Privileges {
	readsAll := false
	for _, role := range roles {
		if slices.Contains(readingRoles, role) {
			readsAll = true
		} else if !slices.Contains(harmlessRoles, role) {
			return Privileges{Unknown: "it has the role " + role}
		}
	}
	if !readsAll {
		return Privileges{Unknown: "it has no role that reads every index"}
	}
	return Privileges{}
}

func (g grant) allows(privileges ...string) bool {
	return slices.ContainsFunc(g.Privileges, func(p string) bool { return p == "all" || slices.Contains(privileges, p) })
}

// covers reports whether the grant is for this name. A pattern between slashes is a regular expression.
func (g grant) covers(name string) bool {
	return slices.ContainsFunc(g.Names, func(pattern string) bool {
		isRegexp := len(pattern) >= 2 && pattern[0] == '/'
		if !isRegexp {
			return Matches(pattern, name)
		}
		expression, err := regexp.Compile("^(?:" + strings.Trim(pattern, "/") + ")$")
		return err == nil && expression.MatchString(name)
	})
}

func (g grant) showsEveryDocument() bool { return len(g.Queries) == 0 }

func (g grant) showsEveryField() bool {
	for _, fields := range g.Fields {
		if slices.Contains(fields.Grant, "*") && len(fields.Except) == 0 {
			return true
		}
	}
	return len(g.Fields) == 0
}

// HidesIndices reports whether the account is known not to be shown every index that a wildcard could match.
func (p Privileges) HidesIndices(wildcard string) bool {
	listsAll := func(g grant) bool { return g.allows("view_index_metadata", "manage") && g.covers(wildcard) }
	return p.hasGrants && !slices.ContainsFunc(p.grants, listsAll)
}

// Hides reports whether the account is known to see only some documents, or
// only some fields, of an index. Of several grants, the widest counts.
func (p Privileges) Hides(index *Index) (documents, fields bool) {
	names := slices.AppendSeq([]string{index.Name}, maps.Keys(index.Aliases))
	if index.DataStream != "" {
		names = append(names, index.DataStream)
	}
	var reading []grant
	for _, g := range p.grants {
		if g.allows("read") && slices.ContainsFunc(names, g.covers) {
			reading = append(reading, g)
		}
	}
	if len(reading) == 0 {
		return false, false
	}
	documents = !slices.ContainsFunc(reading, grant.showsEveryDocument)
	fields = !slices.ContainsFunc(reading, grant.showsEveryField)
	return documents, fields
}
