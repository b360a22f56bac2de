package cmd

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/synch4go/synch/internal/server"
	"github.com/synch4go/synch/site"
)

func (a *app) tokenCommand() *cobra.Command {
	var role string
	var remove bool
	c := &cobra.Command{
		Use:   "token NAME",
		Short: "Make a token for the REST API, in place of any of that name",
		Args:  takes(1, 1),
		RunE: a.onSite(func(_ context.Context, s *site.Site, args []string) error {
			name := args[0]
			if remove {
				err := server.RemoveToken(s.Dir, name)
				if err == nil {
					a.show(map[string]string{"removed": name}, func() { a.out.line("Removed the token %s.", name) })
				}
				return err
			}
			token, err := server.IssueToken(s.Dir, name, role)
			if err == nil {
				a.show(map[string]string{"name": name, "role": role, "token": token}, func() { a.out.line("%s", token) })
			}
			return err
		}),
	}
	c.Flags().StringVar(&role, "role", "viewer", "its `role`: viewer, operator or admin")
	c.Flags().BoolVar(&remove, "remove", false, "end the token, and make no other")
	return c
}
