package cmd

import "golang.org/x/sys/windows"

// systemLanguages returns the user's display languages.
func systemLanguages() []string {
	names, _ := windows.GetUserPreferredUILanguages(windows.MUI_LANGUAGE_NAME) // with none, it is English
	return names
}
