package server

import (
	"cmp"
	"net/http"

	"github.com/synch4go/synch/report"
)

type accountsPage struct {
	directory
	// Token is one that was just made, and is never shown again.
	Token string
}

func (s *server) showAccounts(r *request) error { return s.showAccountsWith(r, "") }

func (s *server) showAccountsWith(r *request, token string) error {
	all, err := s.accounts.read()
	if err != nil {
		return err
	}
	return s.show(r, http.StatusOK, "account", accountsPage{all, token})
}

func (s *server) changePassword(r *request) error {
	user, err := s.checkPassword(r, r.caller.Name, r.PostFormValue("old"))
	if err == nil {
		user.Hash, err = hashPassword(r.PostFormValue("password"), r.PostFormValue("again"))
	}
	if err == nil {
		err = s.accounts.change(func(all directory) error {
			// An administrator may have changed the role meanwhile.
			if latest, exists := all.Users[user.Name]; exists {
				latest.Hash = user.Hash
				all.Users[user.Name] = latest
			}
			return nil
		})
	}
	if err != nil {
		return err
	}
	s.sessions.begin(r, user)
	return r.redirect("/account?saved")
}

// changeAccount adds, changes or removes a user or a token.
func (s *server) changeAccount(r *request) error {
	isToken, name, token := r.PathValue("kind") == "tokens", r.field("name"), ""
	err := s.accounts.change(func(all directory) (err error) {
		own, other := all.Users, all.Tokens
		if isToken {
			own, other = other, own
		}
		a, exists := own[name]
		if r.has("remove") {
			delete(own, name)
			return nil
		}
		if _, taken := other[name]; taken || !validUser(name) || exists && r.has("add") {
			return report.New(report.BadUserName, "value", name)
		}
		editsRole := r.has("add") || r.isEdited("role", r.field("shown_role"))
		// An old page must not bring back a removed account, nor overwrite a role that it did not show.
		if !r.has("add") && (!exists || editsRole && r.field("shown_role") != a.Role.String()) {
			return report.New(report.AccountChanged, "value", name)
		}
		if password := r.PostFormValue("password"); isToken {
			token = newToken()
			a.Hash = hashToken(token)
		} else if password != "" || !exists {
			a.Hash, err = hashPassword(password, password)
		}
		if editsRole {
			a.Name, err = name, cmp.Or(err, a.Role.UnmarshalText([]byte(r.field("role"))))
		}
		own[name] = a
		return err
	})
	if err != nil {
		return err
	}
	if s.Log.Info("account changed", "account", name, "user", r.caller.Name); token != "" {
		return s.showAccountsWith(r, token)
	}
	return r.redirect("/account?saved")
}
