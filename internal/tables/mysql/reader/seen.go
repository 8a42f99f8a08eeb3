package reader

import (
	"context"
	"fmt"
	"hash/crc32"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql"
)

// SeenSQL is an expression for a row's tables.Seen. It depends on nothing but the
// target's table, so that apply can compute it again, whatever the finder has compared.
func SeenSQL(server *mysql.Server, table *tables.Table) string {
	columns := make(tables.Pairs, len(table.Columns))
	layout := crc32.NewIEEE()
	for i, c := range table.Columns {
		columns[i] = tables.Pair{Own: c, Other: c}
		_, _ = layout.Write(tables.AppendPacked(tables.AppendPacked(nil, c.Name), c.Type)) // a hash never fails
	}
	h := hasher{hash: tables.SHA256, maxPacket: server.MaxPacket}
	return fmt.Sprintf("CONCAT('%08x-',LOWER(LPAD(HEX(%s),16,'0')))", layout.Sum32(), h.row(columns))
}

// Seen describes the rows that match the keys under the key's collation, each under its key as it is stored.
func (r *Reader) Seen(ctx context.Context, keys []tables.Key) (map[tables.Key]tables.Seen, error) {
	seen := make(map[tables.Key]tables.Seen, len(keys))
	st := r.selectKeys(keys, SeenSQL(r.server, r.selection.Table), mysql.SelectList(r.key))
	err := r.query(ctx, st, func(cells [][]byte) error {
		seen[tables.KeyOf(r.key, cells[1:])] = tables.Seen(cells[0])
		return nil
	})
	return seen, err
}
