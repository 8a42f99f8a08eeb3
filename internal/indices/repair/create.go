package repair

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/elastic/go-elasticsearch/v8/esapi"

	"syncpipe/internal/applier"
	"syncpipe/internal/indices"
	"syncpipe/internal/wire"
)

const noteExists = "already there"

// define carries out an index record.
func (t *Target) define(ctx context.Context, rec wire.Record) (applier.Outcome, error) {
	x, err := rec.Index()
	if err == nil && rec.Op != wire.Create {
		err = fmt.Errorf("an index record can only create, not %s", rec.Op)
	}
	if err = cmp.Or(err, indices.CheckName(x.Index)); err != nil {
		return applier.Fail(err), nil
	}
	name, err := t.place(x.Index)
	if err != nil {
		return applier.Outcome{}, err
	}
	exists, err := t.catalog.find(ctx, name)
	switch {
	case err != nil:
	case exists != nil:
		return applier.Skip(noteExists), nil
	case !t.config.Create:
		err = fmt.Errorf("%s has no index %s; --create makes it", t.config.Cluster.Label, name)
	default:
		if err = t.create(ctx, name, x); err != nil {
			err = fmt.Errorf("cannot create index %s: %w", name, err)
		}
	}
	if err != nil {
		return applier.Fail(err), ofCluster(err)
	}
	return applier.Outcome{}, nil
}

func (t *Target) create(ctx context.Context, name string, x wire.Index) error {
	p, err := newPlan(x, t.config.Cluster.Dialect)
	if err != nil {
		return err
	}
	if indices.StreamOf(x.Index) != "" {
		delete(p.settings.members, "hidden")
		p.lose("it is a plain index, and not part of a data stream")
	}
	if t.config.Script != nil {
		err = t.pretend(name, p)
	} else {
		t.catalog.forget(name)
		err = t.put(ctx, name, p)
	}
	if err != nil {
		return err
	}
	for _, loss := range p.losses {
		t.config.Log.Warn("index " + name + ": " + loss)
	}
	return nil
}

// put takes an index that has appeared meanwhile for its own: an answer may have been lost.
func (t *Target) put(ctx context.Context, name string, p *plan) error {
	for {
		answer, err := t.config.Cluster.Ask(ctx, func() esapi.Request {
			return esapi.IndicesCreateRequest{Index: indices.Path(name)[0], Body: strings.NewReader(p.body())}
		})
		switch {
		case err == nil:
			answer.Close()
			return nil
		case indices.Status(err) != http.StatusBadRequest:
			return err
		case strings.Contains(err.Error(), "_already_exists_exception"):
			return nil
		case !p.yield(err.Error()):
			return err
		}
	}
}

func (t *Target) pretend(name string, p *plan) error {
	x := &indices.Index{Name: name}
	if p.to.Typed() {
		x.Mappings = []byte(p.types.String())
		for docType := range p.types.all() {
			if docType != "_default_" {
				x.Types = append(x.Types, docType)
			}
		}
	}
	to, err := newDestination(p.to, name, []*indices.Index{x})
	if err != nil {
		return err
	}
	to.homes = nil // there is nothing to look at
	t.catalog.imagine(name, to)
	_, err = t.config.Script.Write(escapeControls(fmt.Appendf(nil, "PUT /%s\n%s\n", indices.Path(name)[0], p.body())))
	return err
}
