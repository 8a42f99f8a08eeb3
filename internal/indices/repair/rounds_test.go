package repair

import (
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"syncpipe/internal/applier"
	"syncpipe/internal/indices"
	"syncpipe/internal/wire"
)

// An aliasServer has the name "logs" lead to one index, and accepts a create of the id 1.
type aliasServer struct {
	mu        sync.Mutex
	index     string // or "", if there is none
	refreshed []string
}

func (s *aliasServer) pointAt(index string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.index = index
}

func (s *aliasServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	answer := "{}"
	switch path := r.URL.Path; {
	case path == "/":
		answer = `{"version":{"number":"8.17.0"}}`
	case path == "/_bulk":
		answer = `{"items":[{"create":{"_id":"1","status":201}}]}`
	case strings.HasSuffix(path, "/_refresh"):
		s.refreshed = append(s.refreshed, strings.Split(path, "/")[1])
	case s.index != "" && (path == "/logs" || path == "/"+s.index):
		answer = fmt.Sprintf(`{%q:{"settings":{"index":{"uuid":%[1]q}}}}`, s.index)
	}
	_, _ = io.WriteString(w, answer)
}

func openOn(t *testing.T, server *aliasServer, options Options) *Target {
	t.Helper()
	listening := httptest.NewServer(server)
	t.Cleanup(listening.Close)
	operand, err := indices.ParseOperand(listening.URL)
	if err != nil {
		t.Fatal(err)
	}
	log := slog.New(slog.DiscardHandler)
	cluster, err := indices.Connect(t.Context(), indices.Options{Addresses: operand.Addresses, Timeout: time.Minute}, log)
	if err != nil {
		t.Fatal(err)
	}
	target, err := Open(cluster, options, log)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(target.Close)
	return target
}

// round applies each record by itself, and then settles. It reports whether all were applied.
func round(t *testing.T, target *Target, lines ...string) (applied bool, settleErr error) {
	t.Helper()
	applied = true
	for _, line := range lines {
		record, err := wire.Parse([]byte(line), 1)
		if err != nil {
			t.Fatal(err)
		}
		outcomes, err := target.Apply(t.Context(), applier.Batch{Records: []wire.Record{record}})
		if err != nil {
			t.Fatal(err)
		}
		applied = applied && outcomes[0] == applier.Outcome{}
	}
	return applied, target.Settle(t.Context())
}

func mustApply(t *testing.T, target *Target, lines ...string) {
	t.Helper()
	if applied, err := round(t, target, lines...); !applied || err != nil {
		t.Fatalf("%s: applied is %t, and Settle gave %v", lines, applied, err)
	}
}

const createInLogs = `{"kind":"doc","op":"create","index":"logs","id":"1","source":{}}`

func TestEachRoundLooksTheIndicesUpAgain(t *testing.T) {
	server := &aliasServer{}
	target := openOn(t, server, Options{})
	if applied, err := round(t, target, createInLogs); applied || err != nil {
		t.Fatalf("with no index, applied is %t, and Settle gave %v", applied, err)
	}
	for _, index := range []string{"logs-1", "logs-2"} {
		server.pointAt(index)
		mustApply(t, target, createInLogs)
	}
	mustApply(t, target) // an empty round has nothing to refresh
	if want := []string{"logs-1", "logs-2"}; !slices.Equal(server.refreshed, want) {
		t.Errorf("refreshed %q, want %q", server.refreshed, want)
	}
}

func TestTypesCollideOnlyWithinARound(t *testing.T) {
	ofType := func(name string) string {
		return `{"kind":"doc","op":"create","index":"logs","id":"1","type":"` + name + `","multitype":true,"source":{}}`
	}
	target := openOn(t, &aliasServer{index: "logs"}, Options{})
	if _, err := round(t, target, ofType("a"), ofType("b")); err == nil {
		t.Error("two types with one id were accepted in one round")
	}
	mustApply(t, target, ofType("a"))
	mustApply(t, target, ofType("b"))
}

func TestADryRunKeepsTheIndexThatItHasMade(t *testing.T) {
	target := openOn(t, &aliasServer{}, Options{Create: true, DryRun: io.Discard})
	mustApply(t, target, `{"kind":"index","op":"create","index":"logs","definition":{"settings":{}}}`)
	mustApply(t, target, createInLogs)
}
