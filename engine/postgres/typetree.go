package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/synch4go/synch/schema"
)

// The values of pg_type.typtype that have no field of their own in [pgType].
const (
	baseKind       = "b"
	compositeKind  = "c"
	rangeKind      = "r"
	multirangeKind = "m"
)

// pgType is a row of pg_type.
type pgType struct {
	name          schema.Name
	enum, notNull bool
	base, element uint32
	modifier      int32
	labels        []string
	kind          string
	// send is the function that gives the binary form, or empty.
	send string
	// members has the types of a composite's attributes, a range's bounds, or a multirange's ranges.
	members []uint32
	// memberNames and memberNumbers describe a composite's attributes.
	memberNames   []string
	memberNumbers []int16
}

// typeTree has the database's types by oid.
type typeTree map[uint32]pgType

// readTypes reads the attributes of only those composite types that are in use, since each table has such a type.
func (r *catalogReader) readTypes(ctx context.Context) error {
	var oid uint32
	var t pgType
	r.types = typeTree{}
	return r.each(ctx, `WITH used AS (SELECT refobjid FROM pg_depend WHERE refclassid = 'pg_type'::regclass AND deptype = 'n')
SELECT t.oid, n.nspname, t.typname, t.typtype = 'e', t.typbasetype, t.typtypmod, t.typnotnull,
  CASE WHEN t.typcategory = 'A' AND t.typname ~ '^_' THEN t.typelem ELSE 0 END,
  CASE WHEN t.typtype = 'e' THEN ARRAY(SELECT enumlabel::text FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder) END,
  t.typtype::text, CASE WHEN t.typtype = 'b' AND t.typelem = 0 AND t.typsend <> 0 THEN (SELECT format('%s.%I', pronamespace::regnamespace, proname)
    FROM pg_proc WHERE oid = t.typsend) ELSE '' END,
  CASE t.typtype WHEN 'r' THEN ARRAY(SELECT rngsubtype FROM pg_range WHERE rngtypid = t.oid)
    WHEN 'm' THEN ARRAY(SELECT rngtypid FROM pg_range g WHERE to_jsonb(g) ->> 'rngmultitypid' = t.oid::text) ELSE a.types END,
  a.names, a.numbers
FROM pg_type t JOIN pg_namespace n ON n.oid = t.typnamespace
  LEFT JOIN (SELECT attrelid, array_agg(atttypid ORDER BY attnum) AS types, array_agg(attname::text ORDER BY attnum) AS names,
      array_agg(attnum ORDER BY attnum) AS numbers
    FROM pg_attribute WHERE attnum > 0 AND NOT attisdropped AND attrelid IN (SELECT typrelid FROM pg_type
      WHERE typtype = 'c' AND (oid IN (TABLE used) OR typarray IN (TABLE used))) GROUP BY 1) a ON a.attrelid = t.typrelid`, func() {
		t.name = r.name(t.name.Schema, t.name.Table)
		r.types[oid], r.catalog.Types = t, append(r.catalog.Types, t.name)
	}, &oid, &t.name.Schema, &t.name.Table, &t.enum, &t.base, &t.modifier, &t.notNull, &t.element, &t.labels,
		&t.kind, &t.send, &t.members, &t.memberNames, &t.memberNumbers)
}

// loadTypes returns the types of the last catalog that was read, or else reads them.
func (c *conn) loadTypes(ctx context.Context) (typeTree, error) {
	if c.types != nil {
		return c.types, nil
	}
	err := (&catalogReader{conn: c}).readTypes(ctx)
	if err != nil {
		c.types = nil
	}
	return c.types, translate(err)
}

// findType returns the oid of a native type, or of its element if it is an array.
func (types typeTree) findType(native schema.Native) uint32 {
	for id, t := range types {
		if t.name == (schema.Name{Schema: native.Schema, Table: native.Name}) {
			return id
		}
	}
	return 0
}

// listComponents returns a type and all that it is made of.
func (types typeTree) listComponents(id uint32) []pgType {
	t, exists := types[id]
	if !exists {
		return nil
	}
	components := []pgType{t}
	for _, member := range slices.Concat(t.members, []uint32{t.base, t.element}) {
		components = append(components, types.listComponents(member)...)
	}
	return components
}

// describeLayout changes when an attribute is added to or dropped from a composite, which changes values without a write.
func (types typeTree) describeLayout(id uint32) (layout string) {
	for _, t := range types.listComponents(id) {
		if t.kind == compositeKind {
			layout += fmt.Sprint(t.memberNumbers)
		}
	}
	return layout
}

// hasVolatileText reports whether a type's text depends on the names of other objects, or on lc_monetary.
func (types typeTree) hasVolatileText(id uint32) bool {
	return slices.ContainsFunc(types.listComponents(id), func(t pgType) bool {
		return t.isObjectName() || t.name.Schema == builtIn && (t.name.Table == "aclitem" || t.name.Table == "money")
	})
}

// isObjectName reports whether t is regclass or another oid whose text is the name of a catalog object.
func (t pgType) isObjectName() bool {
	return t.name.Schema == builtIn && strings.HasPrefix(t.name.Table, "reg")
}
