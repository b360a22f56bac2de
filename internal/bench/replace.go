//go:build linux

package main

import (
	"database/sql"
	"encoding/json"
	"os"
	"strings"

	_ "github.com/go-sql-driver/mysql"
)

// replaceInto is the usual script for loading JSON records: it writes a hundred at a time with REPLACE INTO.
func replaceInto(dsn, path string) error {
	db, err := sql.Open("mysql", dsn+"?interpolateParams=true")
	if err != nil {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	columns := strings.Fields("id site_code account_id voucher_no payee amount rate approved booked_on memo updated_at")
	row := ",(" + strings.Repeat(",?", len(columns))[1:] + ")"
	records := json.NewDecoder(file)
	records.UseNumber()
	var values []any
	for records.More() {
		var record map[string]any
		if err := records.Decode(&record); err != nil {
			return err
		}
		for _, column := range columns {
			values = append(values, record[column])
		}
		if rows := len(values) / len(columns); rows == 100 || !records.More() {
			if _, err := db.Exec("REPLACE INTO payment ("+strings.Join(columns, ",")+") VALUES "+strings.Repeat(row, rows)[1:], values...); err != nil {
				return err
			}
			values = values[:0]
		}
	}
	return nil
}
