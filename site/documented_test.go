package site

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

func TestDocumentedSettingsAreKnown(t *testing.T) {
	pages, _ := filepath.Glob("../docs/*.md")
	blocks := 0
	for _, page := range pages {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, block := range regexp.MustCompile("(?s)```toml\n(.*?)```").FindAllSubmatch(text, -1) {
			if _, err := parseConfig(page, string(block[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
			blocks++
		}
	}
	if blocks < 10 {
		t.Errorf("found only %d examples", blocks)
	}
}
