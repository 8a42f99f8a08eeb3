package elastic

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
)

func send(s *Server, line, body string) (status int, answer string) {
	method, uri, _ := strings.Cut(line, " ")
	request, recorder := httptest.NewRequest(method, uri, strings.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("Content-Type", "application/json")
	s.ServeHTTP(recorder, request)
	return recorder.Code, recorder.Body.String()
}

// withDocument has the document 1 in the index a, of the type that TYPE stands for.
func withDocument(t *testing.T, v Version) (*Server, *strings.Replacer) {
	s, own := New(v), strings.NewReplacer("TYPE", `"_type":"t",`, "<", `{"t":`, ">", "}")
	if v.Since("7") {
		own = strings.NewReplacer("TYPE", "", "<", "", ">", "")
	}
	if _, answer := send(s, "POST /a/_bulk?refresh", own.Replace(`{"index":{TYPE"_id":"1"}}`+"\n{ }\n")); !strings.Contains(answer, `"created"`) {
		t.Fatal(answer)
	}
	return s, own
}

func TestWhatEachReleaseTakes(t *testing.T) {
	before := func(number string) []Version {
		return slices.DeleteFunc(slices.Clone(Versions), func(v Version) bool { return v.Since(number) })
	}
	since := func(number string) []Version {
		return slices.DeleteFunc(slices.Clone(Versions), func(v Version) bool { return !v.Since(number) })
	}
	const doc = "\n{}\n"
	for _, c := range []struct {
		line, body, holds string
		on                []Version
	}{
		{"POST /a/_search", `{}`, `"total":1,"max_score"`, before("7")},
		{"POST /a/_search", `{}`, `"total":{"value":1,`, since("7")},
		{"POST /a/_search", `{}`, `"_type"`, before("8")},
		{"POST /a/_search", `{}`, `"_source":{ }`, Versions},
		{"POST /a/_search?allow_partial_search_results=false", `{}`, "", since("6.3")},
		{"POST /a/_search?sroll=1m", `{}`, "", nil},
		{"POST /a/_search?scroll=60", `{}`, "", nil},
		{"POST /a/_search", `{"_source":{"exclude_vectors":false}}`, "", since("9")},
		{"POST /a/_search", `{"slice":{"id":0,"max":2}}`, "", nil},
		{"POST /a/_search?scroll=1m", `{"slice":{"id":0,"max":1}}`, "", nil},
		{"POST /a/_search", `{"size":10001}`, "", nil},
		{"POST /b/_bulk", `{"index":{"_id":"1"}}` + doc, "", since("7")},
		{"POST /b/_bulk", `{"index":{"_type":"t","_id":"1"}}` + doc, "", before("8")},
		{"POST /a/_bulk", `{"index":{"_type":"second","_id":"1"}}` + doc, "", before("6")},
		{"POST /a/_bulk", `{"index":{TYPE"_routing":"r"}}` + doc, "", before("7")},
		{"POST /a/_bulk", `{"index":{TYPE"routing":"r"}}` + doc, "", Versions},
		{"POST /a/_bulk", `{"index":{TYPE"parent":"r"}}` + doc, "", nil},
		{"POST /a/_bulk", `{"index":{TYPE"_id":"1","if_seq_no":0,"if_primary_term":1}}` + doc, "", since("6.7")},
		{"POST /a/_bulk", `{"create":{TYPE"_id":"1"}}` + doc, "", nil},
		{"POST /a/_bulk", `{"index":{TYPE"_id":"1"}}` + "\n{}", "", nil},
		{"POST /a/_bulk", `{"index":{TYPE"_id":"1"}}` + "\n" + `{"a":1,"a":2}` + "\n", "", before("6")},
		{"POST /a/_bulk?pipeline=_none", `{"index":{TYPE"_id":"1"}}` + doc, "", since("6.5")},
		{"POST /a/_mget", `{"docs":[{TYPE"_id":"1"}]}`, `"_seq_no"`, since("6.7")},
		{"POST /a/_mget", `{"docs":[{"_type":"_all","_id":"1"}]}`, "", before("8")},
		{"POST /a/_mget", `{"docs":[{"_id":"1","_routing":"r"}]}`, "", before("7")},
		{"POST /a/_mget?_source_exclude_vectors=false", `{"docs":[{"_id":"1"}]}`, "", since("9.2")},
		{"PUT /b", `{"mappings":{"properties":{"a":{"type":"text"}}}}`, "", since("7")},
		{"PUT /b", `{"mappings":{"t":{}}}`, "", before("7")},
		{"PUT /b", `{"mappings":{"_doc":{}}}`, "", []Version{V62, V68}},
		{"PUT /b", `{"mappings":{"t":{},"u":{"_parent":{"type":"t"}}}}`, "", before("6")},
		{"PUT /b", `{"mappings":<{"_all":{"enabled":true}}>}`, "", before("6")},
		{"PUT /b", `{"mappings":<{"_all":{"enabled":false}}>}`, "", before("7")},
		{"PUT /b", `{"mappings":<{"properties":{"a":{"type":"string"}}}>}`, "", before("6")},
		{"PUT /b", `{"mappings":<{"properties":{"a":{"type":"text","boost":2}}}>}`, "", before("8")},
		{"PUT /b", `{"mappings":<{"properties":{"a":{"type":"text","analyzer":"mine"}}}>}`, "", nil},
		{"PUT /b", `{"mappings":<{"properties":{"a":{"type":"flattened"}}}>}`, "", []Version{V717, V8, V92}},
		{"PUT /b", `{"settings":{"index":{"uuid":"x"}}}`, "", nil},
		{"PUT /b", `{"settings":{"index.version.created":"1"}}`, "", nil},
	} {
		var got []Version
		for _, v := range Versions {
			s, own := withDocument(t, v)
			if status, answer := send(s, c.line, own.Replace(c.body)); status == http.StatusOK && !strings.Contains(answer, `"error"`) && strings.Contains(answer, c.holds) {
				got = append(got, v)
			}
		}
		if !slices.Equal(got, c.on) {
			t.Errorf("%s %q succeeds with %q on %v, want %v", c.line, c.body, c.holds, got, c.on)
		}
	}
}

func TestMediaTypeIsNeededFrom6(t *testing.T) {
	for _, v := range Versions {
		recorder := httptest.NewRecorder()
		New(v).ServeHTTP(recorder, httptest.NewRequest(http.MethodPut, "/a", strings.NewReader("{}")))
		if refused := recorder.Code == http.StatusNotAcceptable; refused != v.Since("6") {
			t.Errorf("%s answers %d", v, recorder.Code)
		}
	}
}

func TestVectorsAreLeftOutUnlessAskedFor(t *testing.T) {
	s := New(V92)
	send(s, "PUT /a", `{"mappings":{"properties":{"in":{"properties":{"v":{"type":"dense_vector"}}}}}}`)
	send(s, "POST /a/_bulk?refresh", `{"index":{"_id":"1"}}`+"\n"+`{"in":{"v":[1,2]}}`+"\n")
	for _, c := range [][3]string{
		{"POST /a/_search", `{}`, `{"in":{}}`},
		{"POST /a/_search", `{"_source":{"exclude_vectors":false}}`, `{"in":{"v":[1,2]}}`},
		{"POST /a/_mget", `{"docs":[{"_id":"1"}]}`, `{"in":{}}`},
		{"POST /a/_mget?_source_exclude_vectors=false", `{"docs":[{"_id":"1"}]}`, `{"in":{"v":[1,2]}}`},
	} {
		if _, answer := send(s, c[0], c[1]); !strings.Contains(answer, `"_source":`+c[2]) {
			t.Errorf("%s %s gives %s, want %s", c[0], c[1], answer, c[2])
		}
	}
}
