package pipelines

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"encoding/xml"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/thresher-sql/thresher/plugin"
)

// Outcome holds the result of each step that ran.
type Outcome []StepOutcome

// StepOutcome is one step's verdicts, or its error.
type StepOutcome struct {
	Name     string
	Verdicts plugin.Verdicts
	Err      error
}

// Passed reports whether the step finished with no failed gate.
func (s StepOutcome) Passed() bool { return s.Err == nil && s.Verdicts.Passed() }

// Passed reports whether every step passed.
func (o Outcome) Passed() bool {
	return !slices.ContainsFunc(o, func(s StepOutcome) bool { return !s.Passed() })
}

// GateError names the first failures of a run.
type GateError struct{ failures plugin.Verdicts }

func (e GateError) Error() string {
	const maxCount = 3
	var parts []string
	for _, v := range e.failures[:min(len(e.failures), maxCount)] {
		text := fmt.Sprintf("gate %q failed", v.Gate)
		if v.Group != "" {
			text += " for " + v.Group
		}
		if v.Value != nil {
			text += fmt.Sprintf(": %.6g", *v.Value)
		} else if v.Note != "" {
			text += ": " + v.Note
		}
		parts = append(parts, text)
	}
	if len(e.failures) > maxCount {
		parts = append(parts, fmt.Sprintf("and %d more", len(e.failures)-maxCount))
	}
	return strings.Join(parts, "; ")
}

// CheckGates returns a [GateError] if a gate has failed.
func (o Outcome) CheckGates() error {
	var failures plugin.Verdicts
	for _, s := range o {
		failures = append(failures, s.Verdicts...)
	}
	failures = slices.DeleteFunc(failures, func(v plugin.Verdict) bool { return v.Status != plugin.Fail })
	if len(failures) == 0 {
		return nil
	}
	return GateError{failures: failures}
}

// toJSONNumber converts a value for JSON, which has no infinities.
func toJSONNumber(x *float64) any {
	switch {
	case x == nil || math.IsNaN(*x):
		return nil
	case math.IsInf(*x, 0):
		return strings.TrimPrefix(strings.ToLower(strconv.FormatFloat(*x, 'g', -1, 64)), "+")
	}
	return *x
}

// WriteJSON writes the outcome as one object.
func (o Outcome) WriteJSON(w io.Writer) error {
	type verdict struct {
		Gate   string        `json:"gate"`
		Group  string        `json:"group,omitempty"`
		Status plugin.Status `json:"status"`
		Value  any           `json:"value"`
		Limit  any           `json:"limit"`
		Note   string        `json:"note,omitempty"`
	}
	type step struct {
		Name   string    `json:"name"`
		Passed bool      `json:"passed"`
		Error  string    `json:"error,omitempty"`
		Gates  []verdict `json:"gates"`
	}
	all := struct {
		Passed bool   `json:"passed"`
		Steps  []step `json:"steps"`
	}{Passed: o.Passed()}
	for _, s := range o {
		out := step{Name: s.Name, Passed: s.Passed(), Gates: []verdict{}}
		if s.Err != nil {
			out.Error = s.Err.Error()
		}
		for _, v := range s.Verdicts {
			out.Gates = append(out.Gates,
				verdict{Gate: v.Gate, Group: v.Group, Status: v.Status, Value: toJSONNumber(v.Value), Limit: toJSONNumber(v.Limit), Note: v.Note})
		}
		all.Steps = append(all.Steps, out)
	}
	// An error may quote a path that is not UTF-8.
	encoder := jsontext.NewEncoder(w, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true), jsontext.EscapeForJS(true))
	return json.MarshalEncode(encoder, all, json.FormatNilSliceAsNull(true))
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Body    string `xml:",chardata"`
}

// newJUnitMessage repeats the text, because some viewers show only the attribute and others only the body.
func newJUnitMessage(text string) *junitMessage { return &junitMessage{Message: text, Body: text} }

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Failure *junitMessage `xml:"failure"`
	Error   *junitMessage `xml:"error"`
	Skipped *junitMessage `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
}

// WriteJUnit writes a suite for each step, and a case for each gate and group. A warning passes.
func (o Outcome) WriteJUnit(w io.Writer) error {
	var all struct {
		XMLName xml.Name     `xml:"testsuites"`
		Suites  []junitSuite `xml:"testsuite"`
	}
	for _, s := range o {
		suite := junitSuite{Name: s.Name}
		if s.Err != nil {
			suite.Errors = 1
			suite.Cases = []junitCase{{Name: "run", Class: s.Name, Error: newJUnitMessage(s.Err.Error())}}
		} else if len(s.Verdicts) == 0 {
			suite.Cases = []junitCase{{Name: "run", Class: s.Name}}
		}
		for _, v := range s.Verdicts {
			detail := fmt.Sprintf("%s: value %v, limit %v; %s", v.Status, toJSONNumber(v.Value), toJSONNumber(v.Limit), v.Note)
			c := junitCase{Name: v.Gate, Class: s.Name, Output: strings.TrimSuffix(strings.ReplaceAll(detail, " <nil>", " NULL"), "; ")}
			if v.Group != "" {
				c.Name += " [" + v.Group + "]"
			}
			switch v.Status {
			case plugin.Fail:
				c.Failure = newJUnitMessage(c.Output)
				suite.Failures++
			case plugin.Unjudged:
				c.Skipped = newJUnitMessage(c.Output)
				suite.Skipped++
			}
			suite.Cases = append(suite.Cases, c)
		}
		suite.Tests = len(suite.Cases)
		all.Suites = append(all.Suites, suite)
	}
	text, err := xml.MarshalIndent(all, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	}
	return err
}
