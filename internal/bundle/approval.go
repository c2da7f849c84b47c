package bundle

import (
	"errors"
	"fmt"
	"strings"

	"sluice.local/terraform-provider-sluice/internal/problem"
)

// Pair is an application and an option. Requests, decisions and subscriptions
// are named after theirs, so there is at most one of each per pair.
type Pair struct {
	Application Ref `json:"application"`
	Option      Ref `json:"option"`
}

// NewPair returns a pair that is not pinned yet.
func NewPair(application, alias string) Pair {
	return Pair{Application: Ref{Name: application}, Option: Ref{Name: alias}}
}

// Name is <application>/<alias>.
func (p Pair) Name() string { return p.Application.Name + "/" + p.Option.Name }

func (p Pair) validate(name string) error {
	if name != p.Name() {
		return fmt.Errorf("the entry must be named %q", p.Name())
	}
	return nil
}

// pin binds a new entry to the application and the option that have its names now.
func (p Pair) pin(w write) (Pair, Option, error) {
	application, _, applicationErr := require[Application](w, "application", p.Application.Name)
	entry, option, optionErr := require[Option](w, "option", p.Option.Name)
	switch {
	case applicationErr != nil || optionErr != nil:
		return p, option, errors.Join(applicationErr, optionErr)
	case option.State != Published:
		return p, option, problem.At("option", "%s is %s; only a published option takes new subscribers", entry.Key, option.State)
	}
	return Pair{Application: application.ref(), Option: entry.ref()}, option, nil
}

func (p Pair) follow(b *Bundle) (*Entry, Option, error) {
	if _, _, err := follow[Application](b, p.Application); err != nil {
		return nil, Option{}, err
	}
	return follow[Option](b, p.Option)
}

// AccessRequest asks an option's owner to let an application subscribe.
type AccessRequest struct {
	Pair
	Reason  string `json:"reason"`
	Contact string `json:"contact,omitempty"`
}

// Kind is access_request.
func (AccessRequest) Kind() Kind { return "access_request" }

func (r AccessRequest) validate(name string) error {
	if strings.TrimSpace(r.Reason) == "" {
		return problem.At("reason", "tell the option's owner why the application needs the data")
	}
	return r.Pair.validate(name)
}

func (r AccessRequest) admit(w write) (Spec, error) {
	if prior, ok := w.prior.(AccessRequest); ok {
		r.Pair = prior.Pair
		return r, nil
	}
	var err error
	r.Pair, _, err = r.pin(w)
	return r, err
}

func (r AccessRequest) status(b *Bundle, _ *Entry) error {
	_, _, err := r.follow(b)
	return err
}

// Decision is an owner's answer.
type Decision string

// The decisions.
const (
	Approved Decision = "approved"
	Rejected Decision = "rejected"
)

// AccessDecision answers the request of the same name.
type AccessDecision struct {
	Request  Ref      `json:"request"`
	Decision Decision `json:"decision"`
}

// Kind is access_decision.
func (AccessDecision) Kind() Kind { return "access_decision" }

func (d AccessDecision) validate(name string) error {
	switch {
	case d.Decision != Approved && d.Decision != Rejected:
		return problem.At("decision", "%q is not a decision; use approved or rejected", d.Decision)
	case name != d.Request.Name:
		return fmt.Errorf("the entry must be named %q", d.Request.Name)
	}
	return nil
}

func (d AccessDecision) admit(w write) (Spec, error) {
	if prior, ok := w.prior.(AccessDecision); ok {
		d.Request = prior.Request
		if d.Decision == Rejected {
			return d, nil // taking away is never refused
		}
	} else {
		request, _, err := require[AccessRequest](w, "request", d.Request.Name)
		if err != nil {
			return nil, err
		}
		d.Request = request.ref()
	}
	_, err := d.pair(w.bundle, w.owner)
	return d, problem.Under("request", err)
}

func (d AccessDecision) status(b *Bundle, self *Entry) error {
	_, err := d.pair(b, self.Owner)
	return err
}

// pair returns what the decision is about, if the owner has the right to make it.
func (d AccessDecision) pair(b *Bundle, owner string) (Pair, error) {
	_, request, err := follow[AccessRequest](b, d.Request)
	if err != nil {
		return Pair{}, err
	}
	option, _, err := request.follow(b)
	if err != nil {
		return Pair{}, err
	}
	if option.Owner != owner {
		return Pair{}, fmt.Errorf("only the owner of %s, %q, decides on requests for it", option.Key, option.Owner)
	}
	return request.Pair, nil
}
