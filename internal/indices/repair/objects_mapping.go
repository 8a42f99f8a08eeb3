package repair

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"syncpipe/internal/indices"
	"syncpipe/internal/indices/mapping"
	"syncpipe/internal/indices/schema"
	"syncpipe/internal/wire"
)

// writeMapping adds what it can even beside a conflict, so that no document has a type guessed for it.
func (w *objectWriter) writeMapping(ctx context.Context, index *indices.Index, o object) error {
	source, err := mapping.Between(wire.Definition{Mappings: o.definition.JSON()}, o.from, w.cluster.Dialect)
	if err != nil {
		return err
	}
	writeIndex := schema.WriteIndex(index)
	difference, err := w.addFields(ctx, writeIndex, source)
	if err != nil {
		return err
	}
	for _, older := range index.Backing {
		if older == writeIndex {
			continue
		}
		// A changed document stays in its backing index. If that is read-only, the document's own record will fail.
		if _, err := w.addFields(ctx, older, source); indices.Transient(err) {
			return err
		}
	}
	for _, field := range difference.NewMultiFields {
		if o.op == wire.Update {
			w.log.Warn(fmt.Sprintf("%s: the new field %s finds nothing in the documents that are already there, until _update_by_query indexes them again", index.Name, field))
		}
	}
	conflicts := difference.Conflicts
	if o.op == wire.Update && !index.IsStream() {
		conflicts = append(conflicts, difference.DescribeOnlyInTarget()...)
	}
	if len(conflicts) > 0 {
		return errors.New("only a new index can change this: " + strings.Join(conflicts, "; "))
	}
	return nil
}

// addFields gives up, as --create does, each type and parameter that the server says it doesn't know.
func (w *objectWriter) addFields(ctx context.Context, index *indices.Index, source *mapping.Translation) (mapping.Difference, error) {
	target, err := mapping.Between(wire.Definition{Mappings: index.Mappings}, w.cluster.Dialect, w.cluster.Dialect)
	if err != nil {
		return mapping.Difference{}, err
	}
	for {
		difference := mapping.CompareMappings(source, target)
		err := w.putMappings(ctx, index.Name, difference)
		if err == nil && len(difference.Updates) > 0 {
			for _, loss := range source.Losses() {
				w.log.Warn("index " + index.Name + ": " + loss)
			}
		}
		if indices.Status(err) != http.StatusBadRequest {
			return difference, err
		}
		dropped := source.DropRefused(err.Error())
		if !dropped {
			return difference, err
		}
	}
}

func (w *objectWriter) putMappings(ctx context.Context, index string, difference mapping.Difference) error {
	for _, typeName := range slices.Sorted(maps.Keys(difference.Updates)) {
		path := strings.TrimSuffix("/"+indices.Path(index)[0]+"/_mapping/"+url.PathEscape(typeName), "/")
		if err := w.change(ctx, http.MethodPut, path, difference.Updates[typeName].String()); err != nil {
			return err
		}
	}
	return nil
}
