package repair

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"syncpipe/internal/indices"
	"syncpipe/internal/wire"
)

// A plan is an index's definition, on its way from one dialect to another.
type plan struct {
	from, to indices.Dialect
	// settings has flat names, without "index." in front.
	settings *node
	// types holds the mappings by type, or the only one under "".
	types *node
	// losses names each part that is left out or changed.
	losses []string
}

// newPlan makes the changes that the two versions call for. See yield for the rest.
func newPlan(x wire.Index, to indices.Dialect) (_ *plan, err error) {
	p := &plan{from: to, to: to, settings: newObject()}
	if x.Server != "" {
		if p.from, err = indices.ParseDialect(x.Server); err != nil {
			return nil, err
		}
	}
	if x.Definition.Settings == nil && x.Definition.Mappings == nil {
		return nil, errors.New(`the record has no "definition" with "settings" or "mappings"`)
	}
	settings, err := parseObject(x.Definition.Settings)
	if err != nil {
		return nil, fmt.Errorf("the definition's settings: %w", err)
	}
	mappings, err := parseObject(x.Definition.Mappings)
	if err != nil {
		return nil, fmt.Errorf("the definition's mappings: %w", err)
	}
	p.takeSettings("", settings)
	p.renewAnalysis()
	return p, p.takeMappings(mappings)
}

func (p *plan) lose(format string, args ...any) {
	if loss := fmt.Sprintf(format, args...); !slices.Contains(p.losses, loss) {
		p.losses = append(p.losses, loss)
	}
}

// body is the request that makes the index.
func (p *plan) body() string {
	settings, mappings := newObject(), p.types
	for name, value := range p.settings.all() {
		settings.members["index."+name] = value
	}
	if !p.to.Typed() {
		mappings = cmp.Or(p.types.get(""), newObject())
	}
	return `{"settings":` + settings.String() + `,"mappings":` + mappings.String() + "}"
}
