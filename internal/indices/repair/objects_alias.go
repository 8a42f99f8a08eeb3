package repair

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"syncpipe/internal/indices"
	"syncpipe/internal/indices/jsontree"
	"syncpipe/internal/indices/schema"
	"syncpipe/internal/wire"
)

// applyAlias makes all of a record's changes in one request, which takes effect whole or not at all.
func (t *Target) applyAlias(ctx context.Context, w *objectWriter, o object) error {
	aliases, err := schema.ListAliases(ctx, t.cluster, o.name)
	if err != nil {
		return err
	}
	have := aliases[o.name]
	if why := t.whyAliasStaysBehind(o.name, have); why != "" {
		t.log.Warn(fmt.Sprintf("alias %s is left out: %s", o.name, why))
		return errLeftOut
	}
	var actions []string
	for _, index := range o.details.RemoveFrom {
		name, err := t.aliasedName(index)
		if err != nil {
			return err
		}
		if have[name] != nil {
			actions = append(actions, aliasAction("remove", o.name, name, jsontree.NewObject()))
		}
	}
	for index, definition := range o.definition.SortedMembers() {
		name, err := t.aliasedName(index)
		switch {
		case err != nil:
			return err
		case !definition.IsObject():
			return fmt.Errorf("its definition for %s is not a JSON object", index)
		case o.op != wire.Delete && !definition.Equal(have[name]):
			actions = append(actions, aliasAction("add", o.name, name, definition))
		}
	}
	if len(actions) == 0 {
		return nil
	}
	return w.change(ctx, http.MethodPost, "/_aliases", `{"actions":[`+strings.Join(actions, ",")+"]}")
}

// whyAliasStaysBehind is for a copy under another name. Beside its original, it would have each document found twice.
func (t *Target) whyAliasStaysBehind(alias string, have schema.Objects) string {
	if t.options.Rename == "" || have[t.options.Rename] != nil {
		return ""
	}
	if alias == t.options.Rename {
		return "the copy has that name"
	}
	if len(have) > 0 {
		return "in the target it already leads to " + slices.Min(slices.Collect(maps.Keys(have)))
	}
	return ""
}

func (t *Target) aliasedName(index string) (string, error) {
	if err := indices.CheckName(index); err != nil {
		return "", err
	}
	return t.targetName(index)
}

func aliasAction(verb, alias, index string, definition *jsontree.Node) string {
	definition.Remove("indices")
	definition.Remove("aliases")
	definition.Set("index", jsontree.NewText(index))
	definition.Set("alias", jsontree.NewText(alias))
	return `{"` + verb + `":` + definition.String() + "}"
}
