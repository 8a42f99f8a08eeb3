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

// Rights is what a cluster tells of how much its account sees. A server leaves
// out what an account may not see without an error. The zero value sees everything.
type Rights struct {
	// Unknown, if not "", says why it can't be told what the account sees.
	Unknown string
	listed  bool
	grants  []grant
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

// Rights asks whichever security plugin the server may have. A client without
// an account has rights too: the anonymous user's, or those that a proxy lends it.
func (c *Cluster) Rights(ctx context.Context) Rights {
	for _, path := range c.rightsPaths() {
		answer, err := Decode[struct {
			Grants *[]grant  `json:"indices"`
			Roles  *[]string `json:"roles"`
		}](ctx, c, func() esapi.Request { return getRequest(path) })
		switch {
		case err == nil && answer.Grants != nil:
			return Rights{listed: true, grants: *answer.Grants}
		case err == nil && answer.Roles != nil && strings.HasPrefix(path, "/_xpack/") && slices.Contains(*answer.Roles, "superuser"):
			return Rights{} // of Elasticsearch's roles, the widest counts
		case err == nil && answer.Roles != nil:
			return rightsOfRoles(*answer.Roles)
		case err == nil || lacksPlugin(err):
		case !c.hasAccount: // a cluster that let us in without one most likely has no plugin
		default:
			return Rights{Unknown: "its privileges can't be read: " + err.Error()}
		}
	}
	return Rights{}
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

// Of OpenSearch's own roles, the first read every index, and the second hide nothing.
var (
	readingRoles  = []string{"all_access", "readall", "readall_and_monitor"}
	harmlessRoles = []string{"own_index", "security_manager", "security_rest_api_access", "manage_snapshots", "kibana_user", "opensearch_dashboards_user"}
)

// rightsOfRoles goes by names, since only an administrator may read what a role
// allows. One role with a filter narrows even an account that also has all_access.
func rightsOfRoles(roles []string) Rights {
	readsAll := false
	for _, role := range roles {
		if slices.Contains(readingRoles, role) {
			readsAll = true
		} else if !slices.Contains(harmlessRoles, role) {
			return Rights{Unknown: "it has the role " + role}
		}
	}
	if !readsAll {
		return Rights{Unknown: "it has no role that reads every index"}
	}
	return Rights{}
}

func (g grant) allows(privileges ...string) bool {
	return slices.ContainsFunc(g.Privileges, func(p string) bool { return p == "all" || slices.Contains(privileges, p) })
}

func (g grant) covers(name string) bool {
	return slices.ContainsFunc(g.Names, func(pattern string) bool {
		if len(pattern) < 2 || pattern[0] != '/' {
			return Matches(pattern, name)
		}
		expression, err := regexp.Compile("^(?:" + strings.Trim(pattern, "/") + ")$")
		return err == nil && expression.MatchString(name)
	})
}

func (g grant) showsEveryField() bool {
	for _, fields := range g.Fields {
		if slices.Contains(fields.Grant, "*") && len(fields.Except) == 0 {
			return true
		}
	}
	return len(g.Fields) == 0
}

// HidesIndices reports whether the account is known not to be shown every index that a wildcard could match.
func (r Rights) HidesIndices(wildcard string) bool {
	return r.listed && !slices.ContainsFunc(r.grants, func(g grant) bool {
		return g.allows("view_index_metadata", "manage") && g.covers(wildcard)
	})
}

// Hides reports whether the account is known to see only some documents, or
// only some fields, of an index. Of several grants, the widest counts.
func (r Rights) Hides(x *Index) (documents, fields bool) {
	names := slices.AppendSeq([]string{x.Name}, maps.Keys(x.Aliases))
	if x.DataStream != "" {
		names = append(names, x.DataStream)
	}
	reading := slices.DeleteFunc(slices.Clone(r.grants), func(g grant) bool { return !g.allows("read") || !slices.ContainsFunc(names, g.covers) })
	if len(reading) == 0 {
		return false, false
	}
	documents = !slices.ContainsFunc(reading, func(g grant) bool { return len(g.Queries) == 0 })
	return documents, !slices.ContainsFunc(reading, grant.showsEveryField)
}
