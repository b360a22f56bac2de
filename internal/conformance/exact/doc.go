// Package exact tests that what MariaDB, MySQL and SQLite store in their own ways arrives exactly, or is refused or reported.
package exact
