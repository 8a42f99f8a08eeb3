package httpfault

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	successful = regexp.MustCompile(`"successful":(\d+)`)
	hitsStart  = regexp.MustCompile(`"hits":\[`)
	scrollID   = regexp.MustCompile(`^\{"_scroll_id":("[^"]+")`)
)

// TimeOut makes a search say that it ran out of time.
var TimeOut = Rewrite(regexp.MustCompile(`"timed_out":false`), `"timed_out":true`)

// LoseShard makes a search look as when a node has left: one shard fewer has
// succeeded, and none has failed.
func LoseShard(r Request, pass Handler) Answer {
	answer := pass(r)
	if match := successful.FindSubmatch(answer.Body); match != nil {
		shards, _ := strconv.Atoi(string(match[1])) // digits
		answer.Body = bytes.Replace(answer.Body, match[0], fmt.Appendf(nil, `"successful":%d`, shards-1), 1)
	}
	return answer
}

// LoseHit takes the first hit out of a page, which looks sound otherwise.
func LoseHit(r Request, pass Handler) Answer {
	answer := pass(r)
	place := hitsStart.FindIndex(answer.Body)
	if place == nil {
		return answer
	}
	head, hits := answer.Body[:place[1]], answer.Body[place[1]:]
	var first json.RawMessage
	if json.NewDecoder(bytes.NewReader(hits)).Decode(&first) == nil {
		answer.Body = slices.Concat(head, bytes.TrimPrefix(hits[len(first):], []byte(",")))
	}
	return answer
}

// scrolls are the ids that the cluster has handed out, and not been asked to clear.
type scrolls struct {
	open   [][]byte
	opened int
}

func (s *scrolls) follow(r Request, answer []byte) {
	match := scrollID.FindSubmatch(answer)
	if match == nil && r.Method != http.MethodDelete {
		return
	}
	before := len(s.open)
	s.open = slices.DeleteFunc(s.open, func(id []byte) bool { return bytes.Contains(r.Body, id) })
	first := !strings.HasPrefix(r.URI, "/_search/scroll")
	// A page that was under way may come after its scroll was cleared.
	if match != nil && (first || len(s.open) < before) {
		s.open = append(s.open, bytes.Clone(match[1]))
		s.opened += len(s.open) - before
	}
}

// Scrolls says how many were opened through the proxy, and how many of them are not cleared.
func (p *Proxy) Scrolls() (opened, left int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.scrolls.opened, len(p.scrolls.open)
}
