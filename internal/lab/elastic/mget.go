package elastic

import "cmp"

const mgetKeys vocabulary = "_index _id _type@..8 routing _routing@..7 parent@..7 _parent@..7 _source stored_fields"

func (s *Server) mget(r request) (raw, *failure) {
	var body map[string][]tree
	if f := decode(r.body, &body); f != nil {
		return nil, f
	}
	if name, found := stranger(s.version, "docs", body); found {
		return nil, refuse("parsing_exception", "unknown key [%s], expected [docs]", name)
	} else if len(body["docs"]) == 0 {
		return nil, invalid("no documents to get")
	}
	var docs []raw
	for i, keys := range body["docs"] {
		if name, found := stranger(s.version, mgetKeys, keys); found {
			return nil, refuse("parse_exception", "failed to parse multi get request. unknown field [%s]", name)
		}
		// An entry's "_source" has a parser of its own, which knows nothing of vectors.
		want, f := s.readFetch(keys["_source"], "", fetchIn(r))
		if f != nil {
			return nil, f
		}
		// Unless its source or some stored field is read, a document comes without its routing.
		stored := len(list(keys["stored_fields"])) > 0
		want.none = want.none || stored && keys["_source"] == nil && !want.vectors
		want.unrouted = want.none && !stored
		index := cmp.Or(text(keys["_index"]), r.index)
		if index == "" || keys["_id"] == nil {
			return nil, invalid("index or id is missing for doc %d", i)
		}
		docs = append(docs, s.get(index, keys, want))
	}
	return object("docs", docs), nil
}

// get looks in every type unless one is named.
func (s *Server) get(index string, keys tree, want fetch) raw {
	x, id, docType := s.indices[index], text(keys["_id"]), text(keys["_type"])
	absent := s.address(index, cmp.Or(docType, onlyType), id)
	if x == nil {
		return absent.with("error", noIndex(index).withRoot())
	}
	types := x.types()
	if docType != "" && docType != "_all" {
		types = []string{s.typeMeant(x, docType)}
	}
	for _, docType := range types {
		at, f := x.locate(docType, id, cmp.Or(either(keys, "routing"), either(keys, "parent")))
		if f != nil {
			return absent.with("error", f.withRoot())
		}
		if d := x.latest[at]; d != nil {
			answer := s.address(index, docType, id).with("_version", d.version)
			if s.version.Since("6.7") {
				answer = answer.with("_seq_no", d.seqNo, "_primary_term", 1)
			}
			return x.content(answer, d, want, "found", true)
		}
	}
	return absent.with("found", false)
}
