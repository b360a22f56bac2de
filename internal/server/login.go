package server

import (
	"net/http"

	"github.com/synch4go/synch/report"
)

type loginPage struct {
	// Code is set on the page that makes an administrator.
	Code, Name string
	Faults     report.Faults
	NoUsers    bool
}

func (s *server) showLogin(r *request) error {
	all, err := s.accounts.read()
	if err != nil {
		return err
	}
	return s.show(r, http.StatusOK, "login", loginPage{NoUsers: len(all.Users) == 0})
}

func (s *server) askAgain(r *request, page loginPage, err error) error {
	page.Faults = report.FaultsOf(err)
	return s.show(r, statusOf(page.Faults[0]), "login", page)
}

func (s *server) checkPassword(r *request, name, password string) (account, error) {
	all, err := s.accounts.read()
	if err != nil {
		return account{}, err
	}
	forgive, allowed := s.sessions.attempt(r, name)
	if !allowed {
		r.w.Header().Set("Retry-After", "60")
		return account{}, report.New(report.TooManyAttempts)
	} else if !all.Users[name].hasPassword(password) {
		return account{}, report.New(report.WrongPassword)
	}
	forgive()
	return all.Users[name], nil
}

func (s *server) login(r *request) error {
	name := r.field("name")
	user, err := s.checkPassword(r, name, r.PostFormValue("password"))
	if err != nil {
		return s.askAgain(r, loginPage{Name: name}, err)
	}
	s.Log.Info("signed in", "user", name)
	s.sessions.begin(r, user)
	return r.redirect("/")
}

func (s *server) logout(r *request) error {
	s.sessions.end(r.session)
	return r.redirect("/login")
}

func (s *server) showSetup(r *request) error {
	code := r.FormValue("code")
	if !s.sessions.opensSetup(code, false) {
		return s.askAgain(r, loginPage{}, report.New(report.LinkUsed))
	}
	return s.show(r, http.StatusOK, "login", loginPage{Code: code})
}

func (s *server) setup(r *request) (err error) {
	page := loginPage{Code: r.PostFormValue("code"), Name: r.field("name")}
	user := account{Name: page.Name, Role: admin}
	if !s.sessions.opensSetup(page.Code, false) {
		return s.askAgain(r, loginPage{}, report.New(report.LinkUsed))
	} else if !validUser(user.Name) {
		return s.askAgain(r, page, report.New(report.BadUserName, "value", user.Name))
	} else if user.Hash, err = hashPassword(r.PostFormValue("password"), r.PostFormValue("again")); err != nil {
		return s.askAgain(r, page, err)
	}
	err = s.accounts.change(func(all directory) error {
		if all.Users[user.Name] = user; !s.sessions.opensSetup(page.Code, true) {
			return report.New(report.LinkUsed)
		}
		return nil
	})
	if err != nil {
		return err
	}
	s.sessions.begin(r, user)
	return r.redirect("/")
}
