package repair

import (
	"strings"
	"testing"

	"syncpipe/internal/indices"
	"syncpipe/internal/indices/repair/bulk"
	"syncpipe/internal/wire"
)

func TestDecide(t *testing.T) {
	for _, test := range []struct {
		op      wire.Op
		members string
		// routings are those of the documents on the shard, whose source is {"v":1}.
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
		c.lostItsType = c.doc.Multitype
		var onShard []*indices.Hit
		for _, routing := range test.routings {
			onShard = append(onShard, &indices.Hit{Ref: indices.Ref{Routing: routing}, Source: []byte(`{"v":1}`)})
		}
		s, err := decide(c, onShard)
		if got := string(s.action) + s.note; got != test.want && (err == nil || got != "" || len(test.want) <= len("delete") || !strings.Contains(err.Error(), test.want)) {
			t.Errorf("%s %s on %q: got %q and %v, want %s", test.op, test.members, test.routings, got, err, test.want)
		}
	}
}

func TestOldRoutingIsNeverTheNewOne(t *testing.T) {
	if c := mustParse(t, wire.Update, `"id":"1","routing":"a","old_routing":"a","source":{}`); c.doc.OldRouting != nil {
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

func TestAdapt(t *testing.T) {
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
		to := &destination{writeTo: "i", dialect: dialect(t, "elasticsearch "+test.version), types: strings.Fields(test.types), childTypes: []string{"answer"}}
		c := mustParse(t, wire.Create, `"id":"1","source":{},`+test.members)
		if err := to.adapt(c); err != nil {
			t.Fatal(err)
		}
		var printed strings.Builder
		item := (&writer{to: to}).item(c, step{action: bulk.Create})
		if err := (bulk.Printer{Out: &printed, Dialect: to.dialect}).Send(t.Context(), []bulk.Item{item}); err != nil {
			t.Fatal(err)
		}
		if _, got, _ := strings.Cut(printed.String(), "\n"); got != `{"create":{"_index":"i","_id":"1"`+test.want+"}}\n{}\n" || c.lostItsType != test.shared {
			t.Errorf("%+v: got %s, shared %v", test, got, c.lostItsType)
		}
	}
}

func TestAdaptRefusesGuesses(t *testing.T) {
	typed := &destination{dialect: dialect(t, "elasticsearch 5.6"), types: []string{"a", "b"}}
	if typed.adapt(mustParse(t, wire.Delete, `"id":"1"`)) == nil {
		t.Error("a type was guessed")
	}
	const part = ".ds-logs-2020.01.02-000001"
	c := &change{doc: wire.Doc{Op: wire.Delete, Index: part}}
	stream := &destination{dialect: dialect(t, "elasticsearch 8.0"), isStream: true, writeTo: "logs", readFrom: []string{part}}
	if stream.adapt(c) == nil {
		t.Error("a delete for one backing index may remove what the source has in another")
	}
	stream.writeTo = part
	if stream.adapt(c) != nil {
		t.Error("a delete can't reach the backing index that TARGET names")
	}
}
