package site

import (
	"bytes"

	"github.com/synch4go/synch/internal/backstage"
	"github.com/synch4go/synch/internal/media"
	"github.com/synch4go/synch/report"
)

func (s inside) Propose(edit func(text string) (string, error)) (*backstage.Proposal, error) {
	// The edit was derived from these settings. If the file has changed since, Save refuses.
	before := s.Config.text
	after, err := edit(before)
	if err != nil {
		return nil, err
	}
	config, err := parseConfig(backstage.ConfigFile, after)
	if err == nil {
		err = config.validate().Err()
	}
	if err != nil {
		return nil, err
	}
	edited := *s.Site
	edited.Config = config
	return &backstage.Proposal{Before: before, After: after, Feeds: config.Feeds, Site: inside{&edited},
		Save: func() error { return s.replaceConfig([]byte(before), after) }}, nil
}

func (s *Site) replaceConfig(before []byte, after string) error {
	path := s.path(backstage.ConfigFile)
	return s.locks.holding(backstage.ConfigFile, func() error {
		if now, err := media.ReadText(path); err != nil {
			return err
		} else if !bytes.Equal(now, before) {
			return report.New(report.EditedMeanwhile)
		}
		return media.WritePrivateFile(path, []byte(after))
	})
}
