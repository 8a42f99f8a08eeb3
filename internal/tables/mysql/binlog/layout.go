package binlog

import (
	"bytes"
	"context"
	"slices"
	"strings"

	protocol "github.com/go-mysql-org/go-mysql/mysql"
	events "github.com/go-mysql-org/go-mysql/replication"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql"
)

// A layout says where a table's logged rows have the columns that the job wants.
//
// The log knows columns only by place, and the schema is today's, which may be newer than the rows.
// Rows that are misread for that reason do no harm: the ALTER TABLE is yet to come in the log, and is a gap.
type layout struct {
	// tableID and types are those of the events that it is for.
	tableID uint64
	types   []byte

	units   []string
	mapping Mapping
	wanted  []wantedColumn
	// versioned says that the table keeps its history, so that a delete is logged as an update.
	versioned bool
	// trouble says why the rows can't be read, or is "".
	trouble string
}

// holdsFor relies on a table getting a new id whenever it is altered, even by a session that doesn't log.
func (l *layout) holdsFor(logged *events.TableMapEvent) bool {
	isStale := l.mapping.Stale != nil && l.mapping.Stale()
	return !isStale && l.tableID == logged.TableID && bytes.Equal(l.types, logged.ColumnType)
}

func (r *reader) layoutOf(ctx context.Context, name tables.Name, logged *events.TableMapEvent) (*layout, error) {
	if l := r.layouts[name]; l != nil && l.holdsFor(logged) {
		return l, nil
	}
	units, err := r.scope.Units(ctx, name)
	if err != nil || len(units) == 0 {
		return &layout{}, err // it is not kept, since a change on the other side can bring the table into the job
	}
	l := &layout{tableID: logged.TableID, types: bytes.Clone(logged.ColumnType), units: units}
	err = r.placeColumns(ctx, l, name)
	r.layouts[name] = l
	return l, err
}

func (r *reader) placeColumns(ctx context.Context, l *layout, name tables.Name) error {
	table, err := r.server.Table(ctx, name)
	if mysql.CauseOf(err) == tables.Denied {
		l.trouble = "can't be read without the table's columns, which the account may not see"
		return nil
	} else if err != nil {
		return err
	}
	fits := false
	if table != nil {
		fits, err = r.fits(ctx, table, l.types)
	}
	if err != nil || !fits {
		l.trouble = "has rows with other columns than the table shows now"
		return err
	}
	if l.mapping, err = r.scope.Mapping(ctx, table); err != nil || l.mapping.Items == nil {
		l.trouble = "doesn't tell which of its rows have changed"
		return err
	}
	if l.versioned, err = r.isVersioned(ctx, table.Name); err != nil {
		return err
	}
	virtual, err := r.virtualColumns(ctx, table)
	for _, column := range l.mapping.Columns {
		place := slices.Index(table.Columns, table.Column(column.Name))
		if place < 0 {
			l.trouble = "has no column " + column.Name
			break
		}
		own := table.Columns[place]
		l.wanted = append(l.wanted, wantedColumn{
			Column: own, server: r.server, place: place, logType: l.types[place], members: membersOf(own), virtual: slices.Contains(virtual, own.Name),
		})
	}
	return err
}

// fits reports whether the log's first columns are the table's.
func (r *reader) fits(ctx context.Context, table *tables.Table, types []byte) (bool, error) {
	hidden := len(types) - len(table.Columns)
	if hidden < 0 || !slices.EqualFunc(table.Columns, types[:len(table.Columns)], isLoggedAs) {
		return false, nil
	}
	if hidden == 0 {
		return true, nil
	}
	// The server's own columns, for system versioning and for indexes on hashes or expressions, come last.
	// Those that the account may not see could be anywhere, and MySQL's invisible primary key comes first.
	whole, err := r.server.SeesWholeTable(ctx, table.Name)
	if err != nil || !whole || r.server.MariaDB {
		return whole, err
	}
	indexed, err := r.server.IndexedColumns(ctx, table.Name)
	expressions := slices.DeleteFunc(indexed, func(name string) bool { return name != "" })
	return len(expressions) == hidden, err
}

func (r *reader) isVersioned(ctx context.Context, name tables.Name) (bool, error) {
	if !r.server.MariaDB {
		return false, nil
	}
	query := mysql.SQL("SELECT 1 FROM information_schema.TABLES WHERE TABLE_TYPE='SYSTEM VERSIONED' AND TABLE_SCHEMA=").Bind(name.Database)
	rows, err := r.server.Strings(ctx, query.Add(" AND TABLE_NAME=").Bind(name.Table))
	return len(rows) > 0, err
}

// virtualColumns names those whose logged values may not have been computed.
func (r *reader) virtualColumns(ctx context.Context, table *tables.Table) (names []string, err error) {
	if !slices.ContainsFunc(table.Columns, func(c *tables.Column) bool { return c.Generated }) {
		return nil, nil
	}
	rows, err := r.server.Strings(ctx, mysql.SQL("SHOW COLUMNS FROM ", table.Name.Quoted(), " WHERE Extra LIKE '%VIRTUAL%'"))
	for _, row := range rows {
		names = append(names, row[0])
	}
	return names, err
}

// basesOf has the column types that each of the log's types stands for.
var basesOf = map[byte]string{
	protocol.MYSQL_TYPE_TINY:       "tinyint",
	protocol.MYSQL_TYPE_SHORT:      "smallint",
	protocol.MYSQL_TYPE_INT24:      "mediumint",
	protocol.MYSQL_TYPE_LONG:       "int",
	protocol.MYSQL_TYPE_LONGLONG:   "bigint",
	protocol.MYSQL_TYPE_NEWDECIMAL: "decimal",
	protocol.MYSQL_TYPE_FLOAT:      "float",
	protocol.MYSQL_TYPE_DOUBLE:     "double",
	protocol.MYSQL_TYPE_BIT:        "bit",
	protocol.MYSQL_TYPE_YEAR:       "year",
	protocol.MYSQL_TYPE_DATE:       "date",
	protocol.MYSQL_TYPE_TIME2:      "time",
	protocol.MYSQL_TYPE_DATETIME2:  "datetime",
	protocol.MYSQL_TYPE_TIMESTAMP2: "timestamp",
	protocol.MYSQL_TYPE_TIME:       "time",
	protocol.MYSQL_TYPE_DATETIME:   "datetime",
	protocol.MYSQL_TYPE_TIMESTAMP:  "timestamp",
	protocol.MYSQL_TYPE_VARCHAR:    "varchar varbinary vector",
	protocol.MYSQL_TYPE_STRING:     "char binary enum set uuid inet4 inet6",
	protocol.MYSQL_TYPE_BLOB:       "tinytext text mediumtext longtext tinyblob blob mediumblob longblob json",
	protocol.MYSQL_TYPE_JSON:       "json",
	protocol.MYSQL_TYPE_VECTOR:     "vector",
	protocol.MYSQL_TYPE_GEOMETRY:   "geometry point linestring polygon multipoint multilinestring multipolygon geometrycollection geomcollection",
}

func isLoggedAs(c *tables.Column, logType byte) bool {
	// The log doesn't say how long an old MariaDB's fractions of a second are.
	isOldTime := logType == protocol.MYSQL_TYPE_TIME || logType == protocol.MYSQL_TYPE_DATETIME || logType == protocol.MYSQL_TYPE_TIMESTAMP
	return slices.Contains(strings.Fields(basesOf[logType]), c.Base) && (!isOldTime || c.Scale == 0)
}
