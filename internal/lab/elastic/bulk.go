package elastic

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"fmt"
	"net/http"
)

const bulkKeys vocabulary = `_index _id _type@..8 routing _routing@..7 parent@..7 _parent@..7 pipeline
	version _version@..7 if_seq_no@6.7 if_primary_term@6.7`

const longestID = 512

// A write is one item of a _bulk request.
type write struct {
	action, index, pipeline string
	document
	// What the document must be for the write to go ahead, or "".
	ifVersion, ifSeqNo string
}

func (s *Server) bulk(r request) (raw, *failure) {
	writes, f := s.readWrites(r)
	if f != nil {
		return nil, f
	}
	var items []raw
	failed := false
	for _, w := range writes {
		item := s.address(w.index, w.docType, w.id)
		if result, status, f := s.carryOut(w); f != nil {
			item, failed = item.with("status", f.status, "error", f.cause()), true
		} else {
			item = item.with("_version", w.version, "result", result, "status", status)
		}
		items = append(items, object(w.action, item))
		if x := s.indices[w.index]; x != nil && r.params.Has("refresh") && r.params.Get("refresh") != "false" {
			x.refresh()
		}
	}
	if s.version.Since("8") {
		return object("errors", failed, "took", 1, "items", items), nil
	}
	return object("took", 1, "errors", failed, "items", items), nil
}

// readWrites fails as a whole: one malformed item sinks the rest.
func (s *Server) readWrites(r request) ([]*write, *failure) {
	if !bytes.HasSuffix(r.body, []byte("\n")) {
		return nil, illegal("The bulk request must be terminated by a newline [\\n]")
	}
	lines := bytes.Split(r.body[:len(r.body)-1], []byte("\n"))
	var writes []*write
	for i := 0; i < len(lines); i++ {
		w, f := s.readAction(r, lines[i], i+1)
		if f != nil {
			return nil, f
		}
		if w.action != "delete" {
			if i++; i == len(lines) {
				return nil, invalid("source is missing")
			}
			w.source = bytes.TrimSuffix(lines[i], []byte("\r"))
		}
		writes = append(writes, w)
	}
	return writes, nil
}

func (s *Server) readAction(r request, line []byte, number int) (*write, *failure) {
	var action map[string]tree
	if decode(line, &action) != nil || len(action) != 1 || !s.version.knows("index create delete", names(action)[0]) {
		return nil, illegal("Malformed action/metadata line [%d]", number)
	}
	w := &write{action: names(action)[0]}
	keys := action[w.action]
	if name, found := stranger(s.version, bulkKeys, keys); found {
		return nil, illegal("Action/metadata line [%d] contains an unknown parameter [%s]", number, name)
	}
	w.index, w.pipeline = cmp.Or(text(keys["_index"]), r.index), cmp.Or(text(keys["pipeline"]), r.params.Get("pipeline"))
	w.docType, w.id, w.parent = text(keys["_type"]), text(keys["_id"]), either(keys, "parent")
	w.routing, w.ifVersion, w.ifSeqNo = cmp.Or(either(keys, "routing"), w.parent), either(keys, "version"), text(keys["if_seq_no"])
	if s.version.Since("7") {
		w.docType = cmp.Or(w.docType, onlyType)
	}
	switch {
	case w.index == "":
		return nil, invalid("index is missing")
	case w.docType == "":
		return nil, invalid("type is missing")
	case w.id == "" && w.action == "delete":
		return nil, invalid("id is missing")
	case len(w.id) > longestID && w.action != "delete":
		return nil, invalid("id is too long, must be no longer than %d bytes but was: %d", longestID, len(w.id))
	case w.ifVersion != "" && s.version.Since("7"):
		return nil, invalid("internal versioning can not be used for optimistic concurrency control")
	case (w.ifSeqNo == "") != (keys["if_primary_term"] == nil):
		return nil, invalid("if_seq_no and if_primary_term go together")
	}
	w.id = cmp.Or(w.id, rand.Text())
	return w, nil
}

// either reads a key that old releases also take with an underscore.
func either(keys tree, name string) string { return cmp.Or(text(keys[name]), text(keys["_"+name])) }

func (s *Server) carryOut(w *write) (result string, status int, f *failure) {
	x, f := s.prepare(w)
	if f != nil {
		return "", 0, f
	}
	if w.place, f = x.locate(w.docType, w.id, w.routing); f != nil {
		return "", 0, f
	}
	old := x.latest[w.place]
	had := cmp.Or(old, &document{seqNo: -1})
	if w.action == "create" && old != nil || w.ifVersion != "" && w.ifVersion != text(had.version) || w.ifSeqNo != "" && w.ifSeqNo != text(had.seqNo) {
		return "", 0, &failure{http.StatusConflict, "version_conflict_engine_exception", fmt.Sprintf("[%s]: version conflict", w.id)}
	}
	w.version, w.seqNo = had.version+1, x.writes
	x.writes++
	if w.action == "delete" {
		x.deletes++
	}
	switch {
	case w.action == "delete" && old == nil:
		return "not_found", http.StatusNotFound, nil
	case w.action == "delete":
		delete(x.latest, w.place)
		return "deleted", http.StatusOK, nil
	}
	if f := x.checkSource(&w.document); f != nil {
		return "", 0, f
	}
	if x.latest[w.place] = &w.document; old == nil {
		return "created", http.StatusCreated, nil
	}
	return "updated", http.StatusOK, nil
}

// prepare makes the index and the type, as a server does unasked.
func (s *Server) prepare(w *write) (x *index, f *failure) {
	deletes := w.action == "delete"
	if !deletes && w.pipeline != "" && !s.version.knows("_none@6.5", w.pipeline) {
		return nil, illegal("pipeline with id [%s] does not exist", w.pipeline)
	}
	if x = s.indices[w.index]; x == nil && deletes && s.version.Since("6") {
		return nil, noIndex(w.index)
	} else if x == nil {
		if x, f = s.create(w.index, nil, nil); f != nil {
			return nil, f
		}
	}
	if x.settings["index.blocks.write"] == "true" {
		return nil, &failure{http.StatusForbidden, "cluster_block_exception", "blocked by: [FORBIDDEN/8/index write (api)];"}
	}
	if w.docType = s.typeMeant(x, w.docType); x.mappings[w.docType] == nil && !deletes {
		f = x.addType(w.docType, tree{})
	}
	return x, f
}

// typeMeant lets "_doc" stand for the one type of an index that was made with another.
func (s *Server) typeMeant(x *index, docType string) string {
	if types := x.types(); s.version.Since("7") && docType == onlyType && len(types) == 1 {
		return types[0]
	}
	return docType
}
