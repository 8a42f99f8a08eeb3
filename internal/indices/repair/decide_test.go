package repair

import (
	"strings"
	"testing"

	"syncpipe/internal/indices"
	"syncpipe/internal/wire"
)

func TestDecide(t *testing.T) {
	for _, test := range []struct {
		op      wire.Op
		members string
		// routings are those of the occupants, whose source is {"v":1}.
		routings []string
		want     string
	}{
		{wire.Update, `"source":{}`, nil, "create"},
		{wire.Create, `"source":{}`, []string{""}, "index"},
		{wire.Create, `"source":{}`, []string{"a"}, `"old_routing":"a"`},
		{wire.Update, `"routing":"a","source":{}`, []string{""}, `"old_routing":""`},
		{wire.Update, `"routing":"a","old_routing":"","source":{}`, []string{""}, "index"},
		{wire.Update, `"routing":"a","old_routing":"b","source":{}`, []string{"a"}, "index"},
		{wire.Update, `"routing":"a","old_routing":"b","source":{}`, []string{"c"}, `"old_routing":"c"`},
		{wire.Update, `"parent":"p","source":{}`, []string{"p"}, "index"},
		{wire.Delete, `"routing":"a"`, []string{"a"}, "delete"},
		{wire.Delete, `"routing":"a"`, []string{""}, noteGone},
		{wire.Delete, `"routing":"a","old_routing":"b"`, []string{"b"}, noteGone},
		{wire.Delete, `"routing":""`, []string{"", ""}, "name one of them"},
		{wire.Create, `"multitype":true,"source":{"v": 1}`, []string{""}, noteSame},
		{wire.Create, `"multitype":true,"source":{"v":2}`, []string{""}, "another type"},
		{wire.Update, `"multitype":true,"source":{"v":2}`, []string{""}, "index"},
	} {
		c := mustParse(t, test.op, `"id":"1",`+test.members)
		c.shared = c.Multitype
		var occupants []*indices.Hit
		for _, routing := range test.routings {
			occupants = append(occupants, &indices.Hit{Ref: indices.Ref{Routing: routing}, Source: []byte(`{"v":1}`)})
		}
		s, err := decide(c, occupants)
		if got := string(s.verb) + s.note; got != test.want && (err == nil || got != "" || len(test.want) <= len("delete") || !strings.Contains(err.Error(), test.want)) {
			t.Errorf("%s %s on %q: got %q and %v, want %s", test.op, test.members, test.routings, got, err, test.want)
		}
	}
}

func TestOldRoutingIsNeverTheNewOne(t *testing.T) {
	if c := mustParse(t, wire.Update, `"id":"1","routing":"a","old_routing":"a","source":{}`); c.OldRouting != nil {
		t.Error("the new copy would be deleted as the old one")
	}
}

func dialect(t *testing.T, text string) indices.Dialect {
	t.Helper()
	d, err := indices.ParseDialect(text)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestAddress(t *testing.T) {
	const child = `"type":"answer","parent":"p","multitype":true`
	for _, test := range []struct {
		version, types, members, want string
		shared                        bool
	}{
		{"5.6", "answer question", child, `,"_type":"answer","_routing":"p","parent":"p"`, false},
		{"5.6", "question", `"type":"tag","multitype":true`, `,"_type":"tag"`, false},
		{"5.6", "question", `"type":"_doc"`, `,"_type":"question"`, false},
		{"5.6", "", `"type":"_doc"`, `,"_type":"doc"`, false},
		{"6.8", "log", child, `,"_type":"log","routing":"p"`, true},
		{"6.8", "", child, `,"_type":"_doc","routing":"p"`, true},
		{"6.8", "", `"type":"log"`, `,"_type":"log"`, false},
		{"8.0", "", child, `,"routing":"p"`, true},
	} {
		to := &destination{Dialect: dialect(t, "elasticsearch "+test.version), types: strings.Fields(test.types), children: []string{"answer"}}
		c := mustParse(t, wire.Create, `"id":"1","source":{},`+test.members)
		if err := to.address(c); err != nil {
			t.Fatal(err)
		}
		e := entry{change: c, verb: verbCreate, index: "i", routing: c.Routing}
		if got := string(e.appendAction(nil, to.Dialect)); got != `{"create":{"_index":"i","_id":"1"`+test.want+"}}\n" || c.shared != test.shared {
			t.Errorf("%+v: got %s, shared %v", test, got, c.shared)
		}
	}
}

func TestAddressRefusesGuesses(t *testing.T) {
	typed := &destination{Dialect: dialect(t, "elasticsearch 5.6"), types: []string{"a", "b"}}
	if typed.address(mustParse(t, wire.Delete, `"id":"1"`)) == nil {
		t.Error("a type was guessed")
	}
	const part = ".ds-logs-2020.01.02-000001"
	c := &change{Doc: wire.Doc{Op: wire.Delete, Index: part}}
	stream := &destination{Dialect: dialect(t, "elasticsearch 8.0"), homes: []string{part, ".ds-logs-2020.01.03-000002"}}
	if stream.address(c) == nil {
		t.Error("a delete for one backing index may reach another")
	}
	if stream.homes = stream.homes[:1]; stream.address(c) != nil {
		t.Error("a delete for a backing index can't reach it")
	}
}

func TestResultsMustMatchTheEntries(t *testing.T) {
	const ok = `{"delete":{"_id":"1","status":200}}`
	for answer, want := range map[string]string{
		`{"items":[` + ok + `]}`:                                       "",
		`{"items":[{"delete":{"_id":"1","status":404}}]}`:              "",
		`{"items":[{"delete":{"_id":"1","status":404,"error":"no"}}]}`: "entry",
		`{"items":[{"delete":{"_id":"1","status":500}}]}`:              "entry",
		`{"items":[{"delete":{"_id":"2","status":200}}]}`:              "entry",
		`{"items":[` + ok + `,` + ok + `]}`:                            "answer",
		`{"items":[{}]}`:                                               "answer",
		`{"items":null}`:                                               "answer",
		`{"errors":false}`:                                             "answer",
		`<html>`:                                                       "answer",
	} {
		entries, got := []entry{{change: &change{Doc: wire.Doc{ID: "1"}}, verb: verbDelete}}, ""
		if readResults(strings.NewReader(answer), entries) != nil {
			got = "answer"
		} else if entries[0].err != nil {
			got = "entry"
		}
		if got != want {
			t.Errorf("%s: blamed %q, want %q", answer, got, want)
		}
	}
}
