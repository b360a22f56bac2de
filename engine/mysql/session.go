package mysql

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/synch4go/synch/sqlgen"
)

// sessionSettings pins whatever could change a value, hide a row or a warning, or cut a run short, whether the
// server's configuration or init_connect changed it. A server gets those of the variables that it has.
var sessionSettings = map[string]string{
	// Values.
	"sql_mode":               "'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION,ALLOW_INVALID_DATES'",
	"time_zone":              "'+00:00'",
	"timestamp":              "DEFAULT",
	"old_mode":               "'UTF8_IS_UTF8MB3'",
	"system_versioning_asof": "DEFAULT",
	"max_sort_length":        "16384",
	"sql_auto_is_null":       "0",
	"sql_select_limit":       "18446744073709551615",
	"use_secondary_engine":   "OFF",

	// Results of an operator's filters and queries.
	"div_precision_increment":  "4",
	"group_concat_max_len":     "1073741824",
	"max_recursive_iterations": "4294967295",
	"default_week_format":      "0",
	"default_regex_flags":      "''",
	"lc_time_names":            "'en_US'",

	// Checks, and the warnings and messages that Synch reads.
	"foreign_key_checks":      "1",
	"unique_checks":           "1",
	"check_constraint_checks": "1",
	"sql_notes":               "1",
	"note_verbosity":          "'basic'",
	"lc_messages":             "'en_US'",

	// Transactions.
	"autocommit":      "1",
	"completion_type": "'NO_CHAIN'",

	// Definitions.
	"default_storage_engine": "InnoDB",
	explicitDefaults:         "1",
	"sql_if_exists":          "0",
	"sql_quote_show_create":  "1",
	"show_gipk_in_create_table_and_information_schema": "1",

	// Limits.
	"sql_big_selects":                   "1",
	"sql_safe_updates":                  "0",
	"max_statement_time":                "0",
	"max_execution_time":                "0",
	"idle_transaction_timeout":          "0",
	"idle_readonly_transaction_timeout": "0",
	"idle_write_transaction_timeout":    "0",
	"wait_timeout":                      "28800",
	"net_read_timeout":                  "3600",
	"net_write_timeout":                 "3600",
	"in_predicate_conversion_threshold": "0",
	"range_optimizer_max_mem_size":      "0",
}

// explicitDefaults is read-only before MariaDB 10.6.9.
const explicitDefaults = "explicit_defaults_for_timestamp"

// initSession learns what the server is, and pins the session to database and to [sessionSettings].
func (c *conn) initSession(ctx context.Context, database string, lockSeconds int) error {
	// The queries below already depend on these two.
	_, err := c.Exec(ctx, "SET NAMES utf8mb4, sql_select_limit = "+sessionSettings["sql_select_limit"])
	if err != nil {
		return err
	}
	err = c.each(ctx, "SELECT VERSION(), @@local_infile, @@max_allowed_packet, CONNECTION_ID()", func(row []string) {
		c.dialect.maria, c.loadsData = strings.Contains(row[0], "MariaDB"), row[1] == "1"
		c.maxPacket, _ = strconv.Atoi(row[2])
		c.id = row[3]
	})
	if err != nil {
		return err
	}
	if _, err := c.Exec(ctx, "USE "+c.dialect.Quote(database)); err != nil {
		return err
	}
	if err := c.pinSettings(ctx, lockSeconds); err != nil {
		return err
	}
	return c.each(ctx, "SELECT collation_name FROM information_schema.collations", func(row []string) {
		c.dialect.collations[row[0]] = true
	})
}

// pinSettings applies the settings, and keeps their statement in c.settings.
func (c *conn) pinSettings(ctx context.Context, lockSeconds int) error {
	var names []string
	known := strings.Join(sqlgen.Map(slices.Sorted(maps.Keys(sessionSettings)), quoteText), ", ")
	err := c.each(ctx, "SHOW SESSION VARIABLES WHERE Variable_name IN ("+known+")", func(row []string) {
		names = append(names, row[0])
	})
	if err != nil {
		return err
	}
	apply := func() error {
		c.settings = fmt.Sprintf("SET NAMES utf8mb4, lock_wait_timeout = %[1]d, innodb_lock_wait_timeout = %[1]d", lockSeconds)
		for _, name := range names {
			c.settings += ", " + name + " = " + sessionSettings[name]
		}
		if c.dialect.maria { // in MySQL these need a privilege
			c.settings += ", innodb_strict_mode = 0, max_error_count = 64"
		}
		_, err := c.session.ExecContext(ctx, c.settings, nil)
		return err
	}
	const readOnlyVariable = 1238
	err = apply()
	if hasErrorNumber(err, readOnlyVariable) {
		names = slices.DeleteFunc(names, func(name string) bool { return name == explicitDefaults })
		err = apply()
	}
	return translate(err)
}

func hasErrorNumber(err error, number uint16) bool {
	serverError, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && serverError.Number == number
}
