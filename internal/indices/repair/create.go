package repair

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/elastic/go-elasticsearch/v8/esapi"

	"syncpipe/internal/applier"
	"syncpipe/internal/indices"
	"syncpipe/internal/indices/mapping"
	"syncpipe/internal/indices/repair/bulk"
	"syncpipe/internal/wire"
)

const noteExists = "already there"

// applyIndexRecord makes a missing index or data stream. It never changes one that exists.
func (t *Target) applyIndexRecord(ctx context.Context, record wire.Record) (applier.Outcome, error) {
	definition, err := decodeIndexRecord(record)
	if err != nil {
		return applier.Fail(err), nil
	}
	name, err := t.targetName(definition.Index)
	if err != nil {
		return applier.Outcome{}, err
	}
	existing, err := t.catalog.find(ctx, name)
	switch {
	case err != nil:
		return applier.Fail(err), batchError(err)
	case definition.Plain && existing != nil && existing.isStream && existing.writeTo == indices.StreamOf(name):
		return applier.Outcome{}, t.createBesideStream(ctx, name, definition)
	case existing != nil:
		return applier.Skip(noteExists), nil
	case !t.options.Create:
		return applier.Fail(fmt.Errorf("%s has no index %s; --create makes it", t.cluster.Label, name)), nil
	}
	if err := t.create(ctx, name, definition); err != nil {
		return applier.Fail(err), batchError(err)
	}
	if definition.AliasOf != "" && t.options.Rename == "" {
		t.log.Warn(fmt.Sprintf("%s is made under a name that in the source is only an alias of %s", name, definition.AliasOf))
	}
	return applier.Outcome{}, nil
}

// createBesideStream makes a plain index whose name is like those that back a stream of the
// target. A failure must end the run, since the index's documents would go into that stream.
func (t *Target) createBesideStream(ctx context.Context, name string, definition wire.Index) error {
	if !t.options.Create {
		return fmt.Errorf("%s has no index %s, which is no part of the data stream %s; --create makes it", t.cluster.Label, name, indices.StreamOf(name))
	}
	return t.create(ctx, name, definition)
}

// create makes what an index record stands for: an index, a data stream, or the stream of a backing index.
func (t *Target) create(ctx context.Context, name string, definition wire.Index) error {
	if definition.DataStream {
		return t.createStream(ctx, name)
	}
	if stream := indices.StreamOf(definition.Index); stream != "" && !definition.Plain {
		err := t.createStream(ctx, cmp.Or(t.options.Rename, stream))
		// Where there can be no such stream, a plain index still saves the documents.
		if err == nil || batchError(err) != nil {
			return err
		}
	}
	if err := t.createIndex(ctx, name, definition); err != nil {
		return fmt.Errorf("cannot create index %s: %w", name, err)
	}
	return nil
}

func decodeIndexRecord(record wire.Record) (wire.Index, error) {
	definition, err := record.Index()
	if err != nil {
		return definition, err
	}
	if record.Op != wire.Create {
		return definition, fmt.Errorf("an index record can only create, not %s", record.Op)
	}
	return definition, indices.CheckName(definition.Index)
}

func (t *Target) createIndex(ctx context.Context, name string, definition wire.Index) error {
	translation, err := mapping.Translate(definition, t.cluster.Dialect)
	if err != nil {
		return err
	}
	t.keepDefaultPipeline(ctx, translation)
	if t.isDryRun() {
		err = t.printCreateRequest(name, translation)
	} else {
		t.catalog.forget(name)
		err = t.sendCreateRequest(ctx, name, translation)
	}
	if err != nil {
		return err
	}
	for _, loss := range translation.Losses() {
		t.log.Warn("index " + name + ": " + loss)
	}
	t.warnOfTemplateAliases(ctx, name)
	return nil
}

// warnOfTemplateAliases is for an index or a data stream that has just been made. No request to make one can decline them.
// A finder prints new indices before templates, but the target may have those from an earlier round or run.
func (t *Target) warnOfTemplateAliases(ctx context.Context, name string) {
	if t.isDryRun() {
		return
	}
	// If the request fails, only the warning is lost.
	found, _ := indices.Decode[map[string]indices.Index](ctx, t.cluster, func() esapi.Request {
		return esapi.IndicesGetAliasRequest{Index: indices.Path(name)}
	})
	if aliases := slices.Sorted(maps.Keys(found[name].Aliases)); len(aliases) > 0 {
		t.log.Warn(fmt.Sprintf("%s has got %s from a template of the target, so searches may see it before its documents have arrived",
			name, aliasList(aliases)))
	}
}

func aliasList(names []string) string {
	if len(names) == 1 {
		return "the alias " + names[0]
	}
	return "the aliases " + strings.Join(names, ", ")
}

// sendCreateRequest tries again without each part of the definition that the server says it doesn't know.
func (t *Target) sendCreateRequest(ctx context.Context, name string, translation *mapping.Translation) error {
	for {
		answer, err := t.cluster.Do(ctx, func() esapi.Request {
			return esapi.IndicesCreateRequest{Index: indices.Path(name)[0], Body: strings.NewReader(translation.Body())}
		})
		switch {
		case err == nil:
			answer.Close()
			return nil
		case indices.Status(err) != http.StatusBadRequest:
			return err
		case strings.Contains(err.Error(), "_already_exists_exception"):
			return nil // an earlier try may have made it, and its answer been lost
		}
		dropped := translation.DropRefused(err.Error())
		if !dropped {
			return err
		}
	}
}

func (t *Target) printCreateRequest(name string, translation *mapping.Translation) error {
	to, err := newDestination(t.cluster.Dialect, name, []*indices.Index{translation.Preview(name)})
	if err != nil {
		return err
	}
	to.readFrom = nil // the cluster has no such index to look into
	t.catalog.addDryRunIndex(name, to)
	request := fmt.Appendf(nil, "PUT /%s\n%s\n", indices.Path(name)[0], translation.Body())
	_, err = t.options.DryRun.Write(bulk.EscapeControls(request))
	return err
}
