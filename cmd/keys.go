package cmd

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/synch4go/synch/internal/keyring"
	"github.com/synch4go/synch/internal/panics"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

// askSecret returns a function that asks for a line without showing it, or nil if there is no terminal.
func (a *app) askSecret(ctx context.Context, prompt string) func() (string, error) {
	stdin := int(os.Stdin.Fd())
	before, err := term.GetState(stdin)
	if err != nil {
		return nil
	}
	return func() (string, error) {
		_, _ = fmt.Fprint(a.errOut, prompt)
		defer a.errOut.line("")
		var secret []byte
		done := make(chan error, 1)
		panics.Go(func() (err error) {
			secret, err = term.ReadPassword(stdin)
			return err
		}, func(err error) { done <- err })
		select {
		case err := <-done:
			return string(secret), err
		case <-ctx.Done():
			_ = term.Restore(stdin, before) // the process is about to end
			return "", report.New(report.Cancelled)
		}
	}
}

func (a *app) keysCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "keys",
		Short: "Show the fingerprints of this site and its peers; rotate the keys, or set their passphrase",
		Args:  takes(0, 0),
		RunE: a.onSite(func(_ context.Context, s *site.Site, _ []string) error {
			list, err := s.ListKeys()
			if err == nil {
				a.show(list, func() { printKeys(a.out, list) })
			}
			return err
		}),
	}
	c.AddCommand(a.rotateCommand(), a.passphraseCommand())
	return c
}

func printKeys(p printer, list *site.KeyList) {
	row := func(k site.Keyholder, standing string) []string {
		if k.Revoked {
			standing = p.say("revoked")
		}
		return []string{k.Site, standing, k.Fingerprint, count(int64(k.Rotations))}
	}
	rows := [][]string{{"site", "state", "fingerprint", ">rotations"}, row(list.Keyholder, p.say("this site"))}
	for _, peer := range list.Peers {
		rows = append(rows, row(peer, p.say("trusted")))
	}
	if p.table("", rows); list.Passphrase {
		p.line("The private keys have a passphrase.")
	}
	if list.ExtraRecipients > 0 {
		p.line("Extra recipients, who can read all that this site writes: %d", list.ExtraRecipients)
	}
}

func (a *app) rotateCommand() *cobra.Command {
	var stolen bool
	c := &cobra.Command{
		Use:   "rotate",
		Short: "Make new keys, which peers learn from this site's next bundle or receipt",
		Args:  takes(0, 0),
		RunE: a.onSite(func(_ context.Context, s *site.Site, _ []string) error {
			card, err := s.Rotate(stolen)
			if err != nil {
				return err
			}
			a.show(site.Trusted{Site: card.Site, Fingerprint: card.Fingerprint(), Card: s.CardPath()}, func() {
				a.out.line("%s has new keys. Its fingerprint is now %s. Back up the keys folder again.", card.Site, card.Fingerprint())
				a.out.line("Peers learn of them from the next bundle or receipt. Give %s to those that get neither.", s.CardPath())
				if stolen {
					a.out.line("Until a peer has the new card, the thief can pass for this site there. Telephone each, and read out the fingerprint.")
				}
			})
			return nil
		}),
	}
	c.Flags().BoolVar(&stolen, "stolen", false, "have peers refuse all that the old keys signed, also bundles on their way")
	return c
}

func (a *app) newPassphrase(ctx context.Context) (string, error) {
	var twice func() (string, error)
	if ask := a.askSecret(ctx, a.errOut.say("New passphrase: ")); ask != nil {
		twice = func() (string, error) {
			first, err := ask()
			if err != nil || first == "" {
				return "", err
			}
			second, err := a.askSecret(ctx, a.errOut.say("The same again: "))()
			if err == nil && first != second {
				err = report.New(report.PassphraseTypo)
			}
			return first, err
		}
	}
	passphrase, err := keyring.Passphrase("SYNCH_NEW_PASSPHRASE", twice)
	if err == nil && passphrase == "" {
		err = report.New(report.NoNewPassphrase)
	}
	return passphrase, err
}

func (a *app) passphraseCommand() *cobra.Command {
	var remove bool
	c := &cobra.Command{
		Use:   "passphrase",
		Short: "Set, change or remove the passphrase of the private key files",
		Args:  takes(0, 0),
		RunE: a.onSite(func(ctx context.Context, s *site.Site, _ []string) error {
			passphrase, said, err := "", a.out.say("The private keys have no passphrase now."), s.Unlock()
			if err == nil && !remove {
				said = a.out.say("The private keys have the new passphrase. Nobody can recover it, and earlier copies of the keys folder stay as they were.")
				passphrase, err = a.newPassphrase(ctx)
			}
			if err == nil {
				err = s.SetPassphrase(passphrase)
			}
			if err == nil {
				a.show(map[string]bool{"passphrase": !remove}, func() { a.out.line("%s", said) })
			}
			return err
		}),
	}
	c.Flags().BoolVar(&remove, "remove", false, "leave the key files unencrypted")
	return c
}

func (a *app) revokeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "revoke SITE",
		Short: "Refuse a peer's files from now on, and write no more for it",
		Args:  takes(1, 1),
		RunE: a.onSite(func(_ context.Context, s *site.Site, args []string) error {
			peer, err := s.Revoke(args[0])
			if err == nil {
				a.show(map[string]*site.Keyholder{"revoked": peer}, func() {
					a.out.line("Revoked %s (%s). Its files are refused, and feeds go on without it.", peer.Site, peer.Fingerprint)
					a.out.line("It can still read the files that were written for it: take them out of the outbox and off the sticks.")
				})
			}
			return err
		}),
	}
}
