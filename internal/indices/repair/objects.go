package repair

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"

	"github.com/go-json-experiment/json"

	"syncpipe/internal/applier"
	"syncpipe/internal/indices"
	"syncpipe/internal/indices/jsontree"
	"syncpipe/internal/indices/mapping"
	"syncpipe/internal/indices/repair/bulk"
	"syncpipe/internal/indices/schema"
	"syncpipe/internal/wire"
)

// errLeftOut is for a record that would do harm here, and has got a warning.
var errLeftOut = errors.New("left out")

// errSchemaNotIn keeps a run from deleting in a target that has proved not to be what the source is.
var errSchemaNotIn = errors.New("not deleted, since an index or an object has failed; put that right, or compare without --schema")

// An object is an object record, decoded.
type object struct {
	op         wire.Op
	objectType schema.Type
	name       string
	definition *jsontree.Node
	details    schema.Details
	// from is the server that the definition is from.
	from indices.Dialect
}

// An objectWriter carries out one object record.
type objectWriter struct {
	cluster *indices.Cluster
	log     *slog.Logger
	dryRun  io.Writer
	// wrote says that a request that writes has been made, or printed.
	wrote bool
}

// applyDefinition takes an index record or an object record, and runs while nothing else does.
func (t *Target) applyDefinition(ctx context.Context, record wire.Record) (applier.Outcome, error) {
	apply := t.applyObjectRecord
	if record.Kind == wire.KindIndex {
		apply = t.applyIndexRecord
	}
	outcome, err := apply(ctx, record)
	delete(t.failedDefinitions, record.Line) // this may be a second try
	if t.options.Schema && (err != nil || outcome.Failed()) {
		t.failedDefinitions[record.Line] = true
	}
	return outcome, err
}

func (t *Target) applyObjectRecord(ctx context.Context, record wire.Record) (applier.Outcome, error) {
	o, err := decodeObject(record, t.cluster.Dialect)
	if err != nil {
		return applier.Fail(err), nil
	}
	if !t.options.Schema {
		return applier.Fail(fmt.Errorf("%s %s: an object record needs --schema", o.objectType, o.name)), nil
	}
	w := &objectWriter{cluster: t.cluster, log: t.log, dryRun: t.options.DryRun}
	switch {
	case o.op == wire.Delete && t.options.Rename != "":
		err = errors.New("objects are deleted only in a whole cluster, and TARGET names an index")
	case o.objectType.Standalone():
		err = w.writeStandalone(ctx, o)
	case o.objectType == schema.Alias:
		err = t.applyAlias(ctx, w, o)
	default:
		err = t.applyToIndex(ctx, w, o)
	}
	switch {
	case errors.Is(err, errLeftOut):
		return applier.Skip(errLeftOut.Error()), nil
	case err != nil:
		err = fmt.Errorf("%s %s: %w", o.objectType, o.name, err)
		return applier.Fail(err), objectBatchError(err)
	case w.wrote:
		return applier.Outcome{}, nil
	case o.op == wire.Delete:
		return applier.Skip("already gone"), nil
	}
	return applier.Skip(noteExists), nil
}

// objectBatchError knows that servers answer 500 to some definitions that they can't take.
func objectBatchError(err error) error {
	if indices.Status(err) == http.StatusInternalServerError {
		return nil
	}
	return batchError(err)
}

func decodeObject(record wire.Record, target indices.Dialect) (object, error) {
	decoded, err := record.Object()
	if err != nil {
		return object{}, err
	}
	o := object{op: decoded.Op, objectType: schema.Type(decoded.Type), name: decoded.Name, from: target}
	partOfIndex := o.objectType == schema.Mapping || o.objectType == schema.Settings || o.objectType == schema.ActingSettings
	switch {
	case !partOfIndex && !o.objectType.Standalone() && o.objectType != schema.Alias:
		return o, fmt.Errorf("a cluster has no object of the type %q", decoded.Type)
	case partOfIndex && o.op == wire.Delete:
		return o, fmt.Errorf("an index's %s can't be deleted", o.objectType)
	case o.op != wire.Delete && decoded.Definition.Kind() != '{':
		return o, errors.New(`the record has no "definition" that is a JSON object`)
	}
	if err := schema.CheckName(o.name); err != nil {
		return o, fmt.Errorf("the record's name: %w", err)
	}
	if o.definition, err = jsontree.ParseObject(decoded.Definition); err != nil {
		return o, fmt.Errorf("the record's definition: %w", err)
	}
	if decoded.Settings != nil && json.Unmarshal(decoded.Settings, &o.details) != nil {
		return o, errors.New(`malformed record: field "settings"`)
	}
	if o.details.Server != "" {
		o.from, err = indices.ParseDialect(o.details.Server)
	}
	return o, err
}

// applyToIndex is for the objects that are a part of one index or data stream.
func (t *Target) applyToIndex(ctx context.Context, w *objectWriter, o object) error {
	if err := indices.CheckName(o.name); err != nil {
		return err
	}
	name, err := t.targetName(o.name)
	if err != nil {
		return err
	}
	found, err := t.cluster.Resolve(ctx, name)
	switch {
	case err != nil:
		return err
	case len(found) > 1:
		return fmt.Errorf("%s stands for %d indices", name, len(found))
	case len(found) == 0 && !t.isDryRun():
		return fmt.Errorf("%s has no index %s", t.cluster.Label, name)
	case len(found) == 0:
		return w.previewOnNewIndex(ctx, name, o)
	}
	switch o.objectType {
	case schema.Mapping:
		return w.writeMapping(ctx, found[0], o)
	case schema.Settings:
		return w.writeSettings(ctx, found[0], o)
	default:
		t.catalog.forget(name) // which has noted the final pipeline
		return w.writeActingSettings(ctx, found[0], o)
	}
}

// previewOnNewIndex is for a dry run, which has only pretended to make the index. What
// a data stream's template gives it can't be known, so only acting settings are shown.
func (w *objectWriter) previewOnNewIndex(ctx context.Context, name string, o object) error {
	if o.objectType != schema.ActingSettings {
		return nil
	}
	return w.changeActingSettings(ctx, name, jsontree.NewObject(), o.definition)
}

// send makes a request that writes, or prints it.
func (w *objectWriter) send(ctx context.Context, method, path, body string) (*jsontree.Node, error) {
	w.wrote = true
	if w.dryRun == nil {
		return schema.Request{Method: method, Path: path, Body: body}.Answer(ctx, w.cluster)
	}
	request := fmt.Appendf(nil, "%s %s\n", method, path)
	if body != "" {
		request = append(append(request, body...), '\n')
	}
	_, err := w.dryRun.Write(bulk.EscapeControls(request))
	return nil, err
}

// change is send for a change of the cluster's state, which a busy master may take without confirming it.
func (w *objectWriter) change(ctx context.Context, method, path, body string) error {
	answer, err := w.send(ctx, method, path, body)
	if answer.Get("acknowledged").Text() == "false" {
		return errors.New("not all nodes have confirmed the change in time; run the job again")
	}
	return err
}

// keepDefaultPipeline lets a new index have its default pipeline, if the target has one of that name.
func (t *Target) keepDefaultPipeline(ctx context.Context, translation *mapping.Translation) {
	name := translation.LeftOutPipeline()
	if schema.CheckName(name) != nil || !t.cluster.Dialect.SkipsPipeline() {
		return
	}
	// An account that may not ask gets the warning that the setting is left out.
	if pipeline, _ := schema.Get(ctx, t.cluster, schema.Pipeline.Path(name)); !pipeline.IsEmpty() {
		translation.KeepPipeline()
	}
}
