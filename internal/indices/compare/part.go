package compare

import (
	"context"
	"slices"
	"strings"

	"github.com/elastic/go-elasticsearch/v8/esapi"

	"syncpipe/internal/indices"
	"syncpipe/internal/parts"
)

// split deals out whole pairs, by their names in the target, which are unique.
func (s *Scan) split(ctx context.Context, jobs []*job) error {
	var marks []parts.Mark
	for _, j := range jobs {
		answer, err := indices.Decode[struct {
			Count int64 `json:"count"`
		}](ctx, s.Source, func() esapi.Request {
			request := esapi.CountRequest{Index: indices.Path(j.sides[source].index.Name)}
			if filter := s.filter(j.sides[source]); filter != "" {
				request.Body = strings.NewReader(`{"query":` + filter + "}")
			}
			return request
		})
		if err != nil {
			return err
		}
		marks = append(marks, parts.Mark{At: parts.Position{j.name}, Weight: answer.Count})
	}
	slices.SortFunc(marks, func(a, b parts.Mark) int { return parts.Compare(a.At, b.At) })
	return s.sink.Split(marks, "an index is never cut; --slices reads one in parallel")
}
