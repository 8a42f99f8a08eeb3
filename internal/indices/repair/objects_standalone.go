package repair

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"syncpipe/internal/indices"
	"syncpipe/internal/indices/schema"
	"syncpipe/internal/wire"
)

// writeStandalone makes, replaces or deletes a template, a pipeline, a script or a policy.
func (w *objectWriter) writeStandalone(ctx context.Context, o object) error {
	lacking := fmt.Errorf("%s is %s, and has no such kind of object", w.cluster.Label, w.cluster.Dialect)
	if !o.objectType.MayExistIn(w.cluster.Dialect) {
		return lacking
	}
	path := o.objectType.Path(o.name)
	existing, err := schema.Get(ctx, w.cluster, path)
	switch {
	case schema.LacksAPI(err):
		return lacking
	case err != nil:
		return err
	case o.op == wire.Delete && existing == nil:
		return nil
	case o.op == wire.Delete:
		err := w.change(ctx, http.MethodDelete, path, "")
		if indices.Status(err) == http.StatusNotFound {
			return nil // an earlier try has done it, and its answer been lost
		}
		return err
	case o.details.IfMissing && existing != nil:
		return nil
	}
	definition, losses, err := schema.Translate(o.objectType, o.definition, o.from, w.cluster.Dialect)
	if err != nil {
		return err
	}
	if o.objectType == schema.ISMPolicy && existing != nil {
		path += "?" + url.Values{"if_seq_no": {existing.Get("_seq_no").Text()}, "if_primary_term": {existing.Get("_primary_term").Text()}}.Encode()
	}
	if err := w.change(ctx, http.MethodPut, path, schema.Body(o.objectType, definition)); err != nil {
		return err
	}
	for _, loss := range losses {
		w.log.Warn(fmt.Sprintf("%s %s: %s", o.objectType, o.name, loss))
	}
	return nil
}
