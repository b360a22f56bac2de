package engine

import (
	"regexp"
	"strings"

	"github.com/synch4go/synch/schema"
)

var (
	nowDefault     = regexp.MustCompile(`(?i)^(now|current_timestamp|localtimestamp|current_date|curdate|sysdate|systimestamp)(\(\d?\))?$|^date(time)?\('now'\)$`)
	literalDefault = regexp.MustCompile(`(?is)^(?:'((?:[^']|'')*)'|([-+]?[\d.]+(?:e[-+]?\d+)?|true|false))$`)
)

// SetDefault records a column's default from the SQL that the catalog shows for
// it. One that is neither a literal nor the current time is listed as not carried.
func SetDefault(t *schema.Table, c *schema.Column, expr string) {
	expr = strings.TrimSpace(expr)
	for strings.HasPrefix(expr, "(") && strings.HasSuffix(expr, ")") {
		expr = expr[1 : len(expr)-1]
	}
	if expr == "" || strings.EqualFold(expr, "NULL") {
		return
	}
	c.HasDefault = true
	if nowDefault.MatchString(expr) && c.Type.IsMoment() {
		c.Default = &schema.Default{Now: true}
		return
	}
	if match := literalDefault.FindStringSubmatch(expr); match != nil && c.Type.Kind != schema.Binary && (c.Type.Kind != schema.Any || match[2] == "") {
		if value, misfit := c.Type.Parse([]byte(strings.ReplaceAll(match[1], "''", "'") + match[2])); misfit == schema.Fits {
			c.Default = &schema.Default{Value: string(c.Type.Format(nil, value))}
			return
		}
	}
	t.NotCarried = append(t.NotCarried, "default of "+c.Name)
}
