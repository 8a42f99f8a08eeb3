package indices

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/lab"
	"syncpipe/internal/lab/opensearch"
)

// The privileges are those that docs/indices-servers.md lists, and the security is Elasticsearch's own.
func TestRealAccountsWithIndexRightsAlone(t *testing.T) {
	t.Parallel()
	harness.SkipOn(t, opensearch.ES7.Installed())
	node, err := sharedNodes.get(nodeName{version: opensearch.ES7, secure: true})
	harness.Must(t, err)
	prefix := clusterPair{node, node}.newPrefix(t)
	put := func(path, body string) {
		_, err := node.Do(t.Context(), http.MethodPut, path, body)
		harness.Must(t, err)
	}
	w := harness.NewWorkspace(t, lab.Self())
	w.Env = append(w.Env, "IX="+prefix)
	for account, grant := range map[string]string{
		"READER":  `"privileges": ["read", "view_index_metadata"]`,
		"WRITER":  `"privileges": ["read", "view_index_metadata", "write", "create_index"]`,
		"CHECKER": `"privileges": ["read", "view_index_metadata", "maintenance", "monitor"]`,
		"NARROW":  `"privileges": ["read", "view_index_metadata"], "query": {"ids": {"values": ["1"]}}, "field_security": {"grant": ["n"]}`,
	} {
		role := fmt.Sprintf(`{"indices": [{"names": ["%s-*"], %s}]}`, prefix, grant)
		url, err := node.AddAccount(t.Context(), prefix+account, role)
		harness.Must(t, err)
		w.Env = append(w.Env, account+"="+url)
	}
	put(prefix+"-a", fmt.Sprintf(filledIndex, 2))
	put(prefix+"-b", fmt.Sprintf(filledIndex, 1))
	for _, path := range []string{"-a/_doc/1", "-a/_doc/2", "-a/_doc/3", "-b/_doc/3", "-b/_doc/4"} {
		put(prefix+path+"?refresh", fmt.Sprintf(`{"text":%q}`, path))
	}

	got := w.Try(t, `esdump "$NARROW/$IX-a" "$READER/$IX-b"`)
	if got.Status != 0 || strings.Contains(got.Stdout, `"delete"`) || !strings.Contains(got.Stderr, "only some documents") || !strings.Contains(got.Stderr, "only some fields") {
		t.Errorf("want warnings, and no delete of what the account can't see, got %v", got)
	}

	got = w.Try(t, `esdump --pair "$IX-a=$IX-b" --pair "$IX-a=$IX-c" "$READER" "$READER" | apply es --create --delete "$WRITER"`)
	if got.Status != 0 || !strings.Contains(got.Stderr, "is not permitted") || !strings.Contains(got.Stderr, "1 updated, 1 deleted") {
		t.Fatalf("want a repair with a warning about the refresh, got %v", got)
	}
	for _, index := range []string{"b", "c"} {
		got = w.Try(t, `esdump --exit-code "$CHECKER/$IX-a" "$CHECKER/$IX-$1"`, index)
		if got.Status != 0 || !strings.Contains(got.Stderr, "3 same") || strings.Contains(got.Stderr, "warning") {
			t.Errorf("want %s equal, and no warning, got %v", index, got)
		}
	}

	got = w.Try(t, `esdump "$READER/$IX-*"`)
	if got.Status != 0 || strings.Count(got.Stdout, `"kind":"doc"`) != 9 {
		t.Errorf("want 9 documents under the wildcard, got %v", got)
	}
	got = w.Try(t, `esdump "$READER/$IX-a" | apply es "$READER/$IX-b"`)
	if got.Status != 2 || !strings.Contains(got.Stderr, "security_exception") {
		t.Errorf("want the reader's writes refused, got %v", got)
	}
}
