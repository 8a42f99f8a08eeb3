package repair

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/elastic/go-elasticsearch/v8/esapi"

	"syncpipe/internal/indices"
	"syncpipe/internal/indices/repair/bulk"
)

var errNoTemplate = errors.New("the target has no index template with \"data_stream\" for that name; make one, or copy it with --schema on both stages")

// createStream has the target make a data stream from its own template.
func (t *Target) createStream(ctx context.Context, name string) error {
	var err error
	if t.isDryRun() {
		err = t.printStreamRequest(ctx, name)
	} else {
		t.catalog.forget(name)
		err = t.sendStreamRequest(ctx, name)
	}
	if err != nil {
		return fmt.Errorf("cannot create the data stream %s: %w", name, err)
	}
	t.warnOfTemplateAliases(ctx, name)
	return nil
}

func (t *Target) sendStreamRequest(ctx context.Context, name string) error {
	answer, err := t.cluster.Do(ctx, func() esapi.Request {
		return esapi.IndicesCreateDataStreamRequest{Name: indices.Path(name)[0]}
	})
	status := indices.Status(err)
	switch {
	case err == nil:
		answer.Close()
		return nil
	case status != http.StatusBadRequest && status != http.StatusMethodNotAllowed:
		return err
	case strings.Contains(err.Error(), "resource_already_exists_exception"):
		return nil // an earlier try may have made it, and its answer been lost
	case strings.Contains(err.Error(), "matching index template"):
		return fmt.Errorf("%w: %w", errNoTemplate, err)
	}
	return fmt.Errorf("%w; where there are no data streams, make a plain index of that name first", err)
}

func (t *Target) printStreamRequest(ctx context.Context, name string) error {
	// Under --schema the template may be one that the dry run has only pretended to make.
	if !t.options.Schema {
		if err := t.checkStreamTemplate(ctx, name); err != nil {
			return err
		}
	}
	t.catalog.addDryRunIndex(name, &destination{dialect: t.cluster.Dialect, index: &indices.Index{Name: name}, writeTo: name, isStream: true})
	_, err := t.options.DryRun.Write(bulk.EscapeControls(fmt.Appendf(nil, "PUT /_data_stream/%s\n", indices.Path(name)[0])))
	return err
}

// checkStreamTemplate foresees the server's choice: of the templates that match, that with the highest priority.
func (t *Target) checkStreamTemplate(ctx context.Context, name string) error {
	answer, err := indices.Decode[struct {
		All []struct {
			Template struct {
				Patterns   []string  `json:"index_patterns"`
				Priority   int64     `json:"priority"`
				DataStream *struct{} `json:"data_stream"`
			} `json:"index_template"`
		} `json:"index_templates"`
	}](ctx, t.cluster, func() esapi.Request { return esapi.IndicesGetIndexTemplateRequest{} })
	switch {
	case indices.Status(err) == http.StatusForbidden:
		return nil // making the stream needs no right to read templates
	case indices.Transient(err):
		return err
	}
	highest, makesStream := int64(-1), false
	for _, listed := range answer.All {
		template := listed.Template
		matches := slices.ContainsFunc(template.Patterns, func(pattern string) bool { return indices.Matches(pattern, name) })
		if matches && template.Priority > highest {
			highest, makesStream = template.Priority, template.DataStream != nil
		}
	}
	if !makesStream {
		return errNoTemplate
	}
	return nil
}
