package bundle

import (
	"errors"
	"fmt"

	"sluice.local/terraform-provider-sluice/internal/problem"
)

// Subscription lets an application use an option.
type Subscription struct {
	Pair
	// Approval names the decision that allows it, where the option wants one.
	Approval string `json:"approval,omitempty"`
}

// Kind is subscription.
func (Subscription) Kind() Kind { return "subscription" }

func (s Subscription) validate(name string) error {
	if s.Approval != "" && s.Approval != s.Name() {
		return problem.At("approval", "%q decides on another application or option; this subscription needs the decision on %q", s.Approval, s.Name())
	}
	return s.Pair.validate(name)
}

func (s Subscription) admit(w write) (Spec, error) {
	var option Option
	var err error
	if prior, ok := w.prior.(Subscription); ok {
		s.Pair = prior.Pair
		if s.Approval == "" {
			return s, nil // taking away is never refused
		}
		_, option, err = s.follow(w.bundle)
	} else {
		s.Pair, option, err = s.pin(w)
	}
	if err != nil {
		return nil, err
	}

	if s.Approval != "" {
		if _, _, err := require[AccessDecision](w, "approval", s.Approval); err != nil {
			return nil, err
		}
	}
	if err := s.approved(w.bundle, option); err != nil {
		return nil, problem.Under("approval", err)
	}
	return s, s.onlyView(w, option)
}

// onlyView keeps an application to one view of a topic in each direction: two would share their
// partitions and committed offsets upstream.
func (s Subscription) onlyView(w write, option Option) error {
	for entry, other := range All[Subscription](w.bundle) {
		if other.Application != s.Application || entry.Key == w.key {
			continue
		}
		if _, otherOption, err := other.follow(w.bundle); err == nil && otherOption.Source.Topic == option.Source.Topic && otherOption.Source.Direction == option.Source.Direction {
			return unmet("option", "%s already has this topic as %s; a second view of a topic takes a second application", s.Application.Name, other.Option.Name)
		}
	}
	return nil
}

func (s Subscription) approved(b *Bundle, option Option) error {
	if !option.Controls.Approval && s.Approval == "" {
		return nil
	}
	if s.Approval == "" {
		return errors.New("not approved: the option wants approval; make a sluice_access_request, and set approval to the id of its sluice_access_decision")
	}
	entry, decision := Get[AccessDecision](b, s.Approval)
	if entry == nil {
		return fmt.Errorf("not approved: access_decision %q is gone or unreadable", s.Approval)
	}
	pair, err := decision.pair(b, entry.Owner)
	switch {
	case err != nil:
		return fmt.Errorf("not approved: %w", err)
	case pair != s.Pair:
		return errors.New("not approved: the decision was made for an application or option that only has the same name")
	case decision.Decision != Approved:
		return errors.New("not approved: the request was rejected")
	}
	return nil
}

func (s Subscription) status(b *Bundle, _ *Entry) error {
	entry, option, err := s.follow(b)
	if err != nil {
		return err
	}
	if err := b.Status(entry); err != nil {
		return err
	}
	if option.State != Published && option.State != Archived {
		return fmt.Errorf("%s: %s serves nothing", option.State, entry.Key)
	}
	return s.approved(b, option)
}
