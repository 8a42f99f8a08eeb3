package compare

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"iter"
	"slices"
	"strings"

	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

// A fingerprint is equal for two rows only if their compared values are.
type fingerprint struct {
	strict string
	loose  [sha256.Size]byte
}

// A stock is what the target has under a key.
type stock struct {
	fingerprint
	links  links
	wanted bool // by the target's condition
}

// examine fetches the rows whose hashes had no match, and reports those that differ.
func (j *job) examine(ctx context.Context, suspects [2][]tables.Key) error {
	inSource := setOf(suspects[source])
	extra := slices.DeleteFunc(suspects[target], func(key tables.Key) bool { return inSource[key] })
	if j.sink.Wants(wire.Create) || j.sink.Wants(wire.Update) || j.respellable {
		for keys := range chunks(suspects[source]) {
			if err := j.settle(ctx, keys, source); err != nil {
				return err
			}
		}
	}
	if !j.sink.Wants(wire.Delete) {
		return nil
	}
	return j.settleExtra(ctx, extra)
}

func setOf(keys []tables.Key) map[tables.Key]bool {
	set := make(map[tables.Key]bool, len(keys))
	for _, key := range keys {
		set[key] = true
	}
	return set
}

// chunks cuts keys into lists that fit one query.
func chunks(keys []tables.Key) iter.Seq[[]tables.Key] {
	longest := 1
	for _, key := range keys {
		longest = max(longest, len(key))
	}
	return slices.Chunk(keys, max(min(tables.KeysPerQuery, 128<<10/longest), 1))
}

// fingerprintList selects what readFingerprint takes.
func (s *side) fingerprintList() string {
	if len(s.loose) == 0 {
		return s.strictHash
	}
	return s.strictHash + "," + tables.SelectList(owns(s.loose))
}

func (s *side) readFingerprint(cells []sql.RawBytes) (f fingerprint, rest []sql.RawBytes) {
	return fingerprint{string(cells[0]), digest(s.loose, cells[1:])}, cells[1+len(s.loose):]
}

// linkList selects what readLinks takes.
func (s *side) linkList() string { return cmp.Or(s.linkHashes, "0,0") }

func readLinks(cells []sql.RawBytes) (l links, rest []sql.RawBytes) {
	return links{string(cells[0]), string(cells[1])}, cells[2:]
}

// selectKeys starts a query of the rows with these keys, whatever the condition says.
func (s *side) selectKeys(keys []tables.Key, list ...string) *tables.Statement {
	return tables.SQL("SELECT ", strings.Join(list, ","), " FROM ", s.table.Name.SQL(), " WHERE ").In("", s.key, keys...)
}

func (s *side) stocks(ctx context.Context, keys []tables.Key) (map[tables.Key]stock, error) {
	found := make(map[tables.Key]stock, len(keys))
	st := s.selectKeys(keys, s.fingerprintList(), s.linkList(), s.where+" IS TRUE", tables.SelectList(s.key))
	err := s.Query(ctx, st, func(cells []sql.RawBytes) error {
		f, rest := s.readFingerprint(cells)
		ends, rest := readLinks(rest)
		key := tables.KeyOf(s.key, rest[1:])
		if _, again := found[key]; again {
			return s.repeated(key)
		}
		found[key] = stock{f, ends, string(rest[0]) == "1"}
		return nil
	})
	return found, err
}

// settle reports rows as they are now. listedBy is the side on which the keys were seen.
// The source is asked last, so that its word on a row's absence is the freshest.
func (j *job) settle(ctx context.Context, keys []tables.Key, listedBy int) error {
	stocks, err := j.sides[target].stocks(ctx, keys)
	if err != nil {
		return err
	}
	var twins map[tables.Key]tables.Key
	if j.respellable && listedBy == source {
		if twins, err = j.findTwins(ctx, keys, stocks); err != nil {
			return err
		}
	}
	s, out, absent := j.sides[source], j.newSpool(), setOf(keys)
	defer out.Close()
	var respelled []tables.Key
	changed := false // since the rows were hashed
	st := s.selectKeys(keys, s.fingerprintList(), s.linkList(), tables.SelectList(s.key), j.rowList).Add(" AND ", s.where)
	err = s.Query(ctx, st, func(cells []sql.RawBytes) error {
		f, rest := s.readFingerprint(cells)
		ends, rest := readLinks(rest)
		key, row := tables.KeyOf(s.key, rest), rest[len(s.key):]
		if !absent[key] {
			respelled = append(respelled, key)
			return nil
		}
		delete(absent, key)
		twin, hasTwin := twins[key]
		switch stock, stocked := stocks[key]; {
		case listedBy == target && !j.sortsAlike: // the source has it in another block
		case hasTwin && twin == "":
		case hasTwin:
			return out.add(wire.Update, j.watch.rankRespelling(), twin, row)
		case !stocked:
			return out.add(wire.Create, immediate, "", row)
		case stock.fingerprint != f:
			return out.add(wire.Update, rankUpdate(stock.links, ends), "", row)
		case stock.wanted && j.sortsAlike && len(s.loose) == 0: // nothing else explains why its hashes differed
			changed = true
		}
		return nil
	})
	if err != nil {
		return err
	}
	if vanished := listedBy == source && len(absent) > 0; changed || vanished {
		j.warnOfWrites()
	}
	if err := out.print(); err != nil {
		return err
	}
	gone := slices.DeleteFunc(slices.Clone(keys), func(key tables.Key) bool { return !absent[key] || !stocks[key].wanted })
	if listedBy == target {
		return j.printDeletes(ctx, gone)
	}
	// These changed after the listing. A key that is there twice would come back for ever.
	for _, key := range respelled {
		if slices.Contains(keys, key) {
			return fmt.Errorf("%s: %w", s.Label, s.repeated(key))
		}
	}
	if len(respelled) > 0 && len(absent) > 0 {
		if err := j.settle(ctx, respelled, source); err != nil {
			return err
		}
	}
	return j.settleExtra(ctx, gone)
}

func (j *job) printDeletes(ctx context.Context, keys []tables.Key) (err error) {
	if len(keys) == 0 || !j.sink.Wants(wire.Delete) {
		return nil
	}
	j.firstDelete.Do(func() { err = j.warnIfEmptied(ctx) })
	if err != nil {
		return err
	}
	for _, key := range keys {
		if err := j.found(wire.Row{Op: wire.Delete, Table: j.name, Key: key.Fields(j.sides[target].key)}, j.watch.rankDelete()); err != nil {
			return err
		}
	}
	return nil
}
