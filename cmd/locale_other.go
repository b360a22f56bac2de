//go:build !windows

package cmd

// systemLanguages returns none, because the locale's variables say it all.
func systemLanguages() []string { return nil }
