package indices

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

func cmdES(ts *testscript.TestScript, neg bool, args []string) {
	if len(args) < 3 {
		ts.Fatalf("usage: es SIDE METHOD PATH [BODY... | -f FILE]")
	}
	s, body := indicesOf(ts), strings.Join(args[3:], " ")
	if len(args) == 5 && args[3] == "-f" {
		body = ts.ReadFile(args[4])
	}
	for _, server := range clustersOf(ts, args[0]) {
		answer, err := sendTypeless(server, args[1], s.expand(args[2]), s.expand(body))
		if err != nil && (!neg || answer == nil) {
			ts.Fatalf("%v", err)
		} else if err == nil && neg {
			ts.Fatalf("the request succeeded: %.1000s", answer)
		}
		_, err = fmt.Fprintf(ts.Stdout(), "%s\n", strings.TrimSuffix(string(answer), "\n"))
		ts.Check(err)
	}
}

func cmdFill(ts *testscript.TestScript, args []string) {
	const usage = "usage: fill SIDE INDEX N [shards=N] [from=N] [pad=BYTES]"
	if len(args) < 3 {
		ts.Fatalf(usage)
	}
	numbers := map[string]int{"to": 0, "shards": 0, "from": 1, "pad": 0}
	for _, option := range append([]string{"to=" + args[2]}, args[3:]...) {
		name, value, _ := strings.Cut(option, "=")
		n, err := strconv.Atoi(value)
		if _, known := numbers[name]; !known || err != nil {
			ts.Fatalf(usage)
		}
		numbers[name] = n
	}
	index, ctx := indicesOf(ts).fullName(args[1]), context.Background()
	for _, server := range clustersOf(ts, args[0]) {
		if _, missing := server.Do(ctx, http.MethodHead, index, ""); missing != nil || numbers["shards"] > 0 {
			_, err := sendTypeless(server, http.MethodPut, index, fmt.Sprintf(filledIndex, max(numbers["shards"], 1)))
			ts.Check(err)
		}
		var lines strings.Builder
		for n := numbers["from"]; n <= numbers["to"]; n++ {
			fmt.Fprintf(&lines, `{"index":{"_id":"%d"}}`+"\n"+`{"n":%[1]d,"text":"doc %[1]d%s"}`+"\n", n, strings.Repeat(" ", numbers["pad"]))
		}
		if lines.Len() > 0 {
			ts.Check(server.BulkInto(ctx, documentsPath(server, index), lines.String()))
		}
		_, err := server.Do(ctx, http.MethodPost, index+"/_refresh", "")
		ts.Check(err)
	}
}

const filledIndex = `{"settings":{"number_of_shards":%d,"number_of_replicas":0},"mappings":{"properties":{"n":{"type":"long"},"text":{"type":"text"}}}}`

func cmdPut(ts *testscript.TestScript, args []string) {
	if len(args) < 4 || len(args)%2 != 0 {
		ts.Fatalf("usage: put SIDE INDEX ID[@ROUTING] JSON [ID[@ROUTING] JSON]...")
	}
	var lines strings.Builder
	for i := 2; i < len(args); i += 2 {
		id, routing, routed := strings.Cut(args[i], "@")
		ref := map[string]string{"_id": id}
		if routed {
			ref["routing"] = routing
		}
		action, err := json.Marshal(ref)
		ts.Check(err)
		fmt.Fprintf(&lines, "{\"index\":%s}\n%s\n", action, args[i+1])
	}
	for _, server := range clustersOf(ts, args[0]) {
		ts.Check(server.BulkInto(context.Background(), documentsPath(server, indicesOf(ts).fullName(args[1])), lines.String()))
	}
}
