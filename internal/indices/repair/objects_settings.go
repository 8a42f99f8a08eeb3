package repair

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"syncpipe/internal/indices"
	"syncpipe/internal/indices/jsontree"
	"syncpipe/internal/indices/mapping"
	"syncpipe/internal/indices/schema"
	"syncpipe/internal/wire"
)

// writeSettings changes them one at a time, since only the server knows which an open index can take.
// A create leaves alone those that only the target has.
func (w *objectWriter) writeSettings(ctx context.Context, index *indices.Index, o object) error {
	to := w.cluster.Dialect
	source, err := mapping.Between(wire.Definition{Settings: o.definition.JSON()}, o.from, to)
	if err != nil {
		return err
	}
	target, err := mapping.Between(wire.Definition{Settings: index.Settings}, to, to)
	if err != nil {
		return err
	}
	var refused []string
	for name, value := range mapping.CompareSettings(source, target, index.IsStream()).Wanted.SortedMembers() {
		if value == nil && o.op == wire.Create {
			continue
		}
		err := w.putSetting(ctx, schema.WriteIndex(index).Name, name, value)
		switch {
		case indices.Status(err) == http.StatusBadRequest && strings.Contains(err.Error(), "non dynamic settings"):
			refused = append(refused, fmt.Sprintf("index.%s can't be set to %s on an open index", name, value))
		case indices.Status(err) == http.StatusBadRequest:
			refused = append(refused, fmt.Sprintf("index.%s: %v", name, err))
		case err != nil:
			return err
		}
	}
	if len(refused) > 0 {
		return errors.New(strings.Join(refused, "; "))
	}
	return nil
}

func (w *objectWriter) putSetting(ctx context.Context, index, name string, value *jsontree.Node) error {
	body := jsontree.NewObject()
	body.Set("index."+name, value)
	return w.change(ctx, http.MethodPut, "/"+indices.Path(index)[0]+"/_settings", body.String())
}

// writeActingSettings takes a definition in which null switches a setting off.
func (w *objectWriter) writeActingSettings(ctx context.Context, index *indices.Index, o object) error {
	for name := range o.definition.SortedMembers() {
		if !slices.Contains(mapping.ActingSettings, name) {
			return fmt.Errorf("%q is not one of them", name)
		}
	}
	name := schema.WriteIndex(index).Name
	have := mapping.ActingSettingsIn(mapping.SettingsOf(index))
	if _, namesPolicy := o.definition.Members[mapping.ISMPolicy]; namesPolicy && w.cluster.Dialect.OpenSearch {
		policy, err := schema.ISMPolicyOf(ctx, w.cluster, name)
		if err != nil {
			return err
		}
		have.Set(mapping.ISMPolicy, jsontree.NewText(policy))
	}
	if o.details.IfEmpty {
		empty, err := w.isEmpty(ctx, index)
		if err != nil || !empty {
			return err
		}
	}
	return w.changeActingSettings(ctx, name, have, o.definition)
}

// isEmpty goes by the statistics of an index where it may, since a search doesn't see the latest writes.
func (w *objectWriter) isEmpty(ctx context.Context, index *indices.Index) (bool, error) {
	if writes, known := w.cluster.Writes(ctx, index.Name); known && writes > 0 {
		return false, nil
	}
	count, err := w.cluster.Count(ctx, index, "")
	return count == 0, err
}

// changeActingSettings switches off in the reverse of the order in which it switches on, so blocks go first and come last.
func (w *objectWriter) changeActingSettings(ctx context.Context, index string, have, want *jsontree.Node) error {
	var off, on []string
	for _, name := range mapping.ActingSettings {
		value, named := want.Members[name]
		switch {
		case !named || value.Text() == have.Get(name).Text():
			continue
		case mapping.IsOtherVendors(name, w.cluster.Dialect):
			w.log.Warn(fmt.Sprintf("index %s: index.%s is left out, since the target's vendor has another kind of life cycle", index, name))
		case value == nil:
			off = slices.Insert(off, 0, name)
		default:
			on = append(on, name)
		}
	}
	for _, name := range slices.Concat(off, on) {
		if err := w.changeActingSetting(ctx, index, name, have.Get(name).Text(), want.Get(name)); err != nil {
			return fmt.Errorf("index.%s: %w", name, err)
		}
	}
	return nil
}

func (w *objectWriter) changeActingSetting(ctx context.Context, index, name, old string, value *jsontree.Node) error {
	if t := schema.NamedBy(name); t != "" && value != nil && w.dryRun == nil {
		// A server takes any name, and then refuses each write for want of the pipeline.
		existing, err := schema.Get(ctx, w.cluster, t.Path(value.Text()))
		if err != nil && !schema.LacksAPI(err) {
			return err
		}
		if existing.IsEmpty() {
			return fmt.Errorf("%s has no %s %s", w.cluster.Label, t, value.Text())
		}
	}
	switch {
	case name == mapping.ISMPolicy:
		return w.changeISMPolicy(ctx, index, old, value)
	case name == mapping.ILMPolicy && value == nil:
		// Unlike a null, this also clears the step that the index has reached.
		return w.change(ctx, http.MethodPost, "/"+indices.Path(index)[0]+"/_ilm/remove", "")
	}
	return w.putSetting(ctx, index, name, value)
}

func (w *objectWriter) changeISMPolicy(ctx context.Context, index, old string, policy *jsontree.Node) error {
	verb, body := "change_policy", `{"policy_id":`+policy.String()+"}"
	switch {
	case policy == nil:
		verb, body = "remove", ""
	case old == "":
		verb = "add"
	}
	answer, err := w.send(ctx, http.MethodPost, "/_plugins/_ism/"+verb+"/"+indices.Path(index)[0], body)
	if failed := answer.Get("failed_indices").List(); len(failed) > 0 { // which come with a 200
		return errors.New(failed[0].Get("reason").Text())
	}
	return err
}
