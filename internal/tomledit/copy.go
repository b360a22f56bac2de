package tomledit

import (
	"maps"
	"slices"

	"github.com/BurntSushi/toml"
)

// Copy gives the section target all settings and subsections of the section source.
func (d *Document) Copy(source, target Path) {
	text, err := d.Text()
	if err != nil {
		return
	}
	var section map[string]any
	_, d.err = toml.Decode(text, &section)
	for _, part := range source {
		section, _ = section[part].(map[string]any) // nil if there is no such section
	}
	d.setSection(target, section)
}

// setSection sets the values before the subsections, so that each header precedes those below it.
func (d *Document) setSection(path Path, section map[string]any) {
	var subsections []string
	for _, key := range slices.Sorted(maps.Keys(section)) {
		subsection, _ := section[key].(map[string]any)
		if len(subsection) > 0 {
			subsections = append(subsections, key)
		} else {
			d.change(append(slices.Clip(path), key), section[key])
		}
	}
	for _, key := range subsections {
		d.setSection(append(slices.Clip(path), key), section[key].(map[string]any))
	}
}
