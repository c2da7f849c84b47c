// Package setting declares a connection's settings once. The provider's
// attributes, the gateway's flags and the SLUICE_* variables all derive from
// that declaration, so they cannot disagree.
package setting

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

// Type is how a setting is written in HCL. Flags and variables are always text.
type Type int

// The types of setting.
const (
	Text Type = iota
	Bool
	List // a list, or one comma-separated string
)

// Setting is one named value of a Group.
type Setting struct {
	Name   string
	Help   string
	Type   Type
	Secret bool
}

// Group is the settings of one service.
type Group struct {
	Name     string
	Help     string
	Settings []Setting
}

// Variable is the environment variable behind a setting.
func (g Group) Variable(name string) string {
	return "SLUICE_" + strings.ToUpper(g.Name+"_"+name)
}

// Resolve completes what was given in HCL or flags from the environment.
func (g Group) Resolve(explicit map[string]string) Values {
	values := Values{group: g, text: map[string]string{}, explicit: explicit}
	for _, s := range g.Settings {
		text, given := explicit[s.Name]
		if !given {
			text = os.Getenv(g.Variable(s.Name))
		}
		if s.Secret {
			// Spaces can be part of a password; the newline that an editor adds cannot.
			values.text[s.Name] = strings.TrimRight(text, "\r\n")
		} else {
			values.text[s.Name] = strings.TrimSpace(text)
		}
	}
	return values
}

// Values holds a Group's resolved settings. An empty value is an unset one.
type Values struct {
	group    Group
	text     map[string]string
	explicit map[string]string
}

// Text returns a setting as it was given.
func (v Values) Text(name string) string { return v.text[name] }

// Explicit reports whether a setting came from HCL or a flag, not from the environment.
func (v Values) Explicit(name string) bool { return v.explicit[name] != "" }

// List splits a setting at commas.
func (v Values) List(name string) []string {
	var items []string
	for item := range strings.SplitSeq(v.text[name], ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// Bool parses a setting, or returns unset if there is none.
func (v Values) Bool(name string, unset bool) (bool, error) {
	if v.text[name] == "" {
		return unset, nil
	}
	value, err := strconv.ParseBool(v.text[name])
	if err != nil {
		return false, fmt.Errorf("%s is %q; it must be true or false", v.Label(name), v.text[name])
	}
	return value, nil
}

// Label names a setting in a message, in both of its spellings.
func (v Values) Label(name string) string {
	return fmt.Sprintf("%s.%s (%s)", v.group.Name, name, v.group.Variable(name))
}

// FirstSet returns the name of the first of the settings that has a value, or "".
func (v Values) FirstSet(settings []Setting) string {
	for _, s := range settings {
		if v.text[s.Name] != "" {
			return s.Name
		}
	}
	return ""
}
