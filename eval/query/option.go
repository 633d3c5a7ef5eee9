package query

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/thresher-sql/thresher/internal/suggest"
)

// Scope is the level of a pipeline at which an option is set.
type Scope int

// The scopes.
const (
	// StepScope options apply to every output of a step.
	StepScope Scope = iota
	// OutputScope options can also be set for one output.
	OutputScope
	// InputScope options control how files are read. SQL and Spark read their own input.
	InputScope
)

// Interface is a set of the interfaces in which an option may be absent.
type Interface int

// The interfaces that have their own way to select and compute columns.
const (
	InSQL Interface = 1 << iota
	InSpark
	InPython
)

// Range bounds a numeric option.
type Range struct {
	Min, Max    float64
	ExcludesMin bool
}

func (r *Range) String() string {
	lower := fmt.Sprint("at least ", r.Min)
	if r.ExcludesMin {
		lower = fmt.Sprint("above ", r.Min)
	}
	if math.IsInf(r.Max, 1) {
		return lower
	}
	return fmt.Sprint(lower, " and at most ", r.Max)
}

// Contains reports whether value is in the range. NaN is in no range.
func (r *Range) Contains(value float64) bool {
	return value <= r.Max && (value > r.Min || value == r.Min && !r.ExcludesMin)
}

// Option is an entry in the table of options.
type Option struct {
	Name string
	Help string
	// Placeholder names the value in help text.
	Placeholder string
	Default     any
	Scope       Scope
	// IsShared is true if every kind of result accepts the option, even one on which it has no effect.
	IsShared bool
	Excluded Interface
	Choices  []string
	Range    *Range
	// Conjunction is the format that combines two values, if the option may be repeated.
	Conjunction string
	// IsUnsplit is true for a list whose elements may contain commas.
	IsUnsplit bool
	// Zero is the zero value of the option's type.
	Zero any
}

// OptionKey identifies an option and the type of its value.
type OptionKey[T any] struct{ *Option }

var allOptions []*Option

func define[T string | []string | bool | int | uint64 | float64](option Option) OptionKey[T] {
	option.Zero = *new(T)
	if option.Scope == InputScope {
		option.Excluded |= InSQL | InSpark
	}
	allOptions = append(allOptions, &option)
	return OptionKey[T]{Option: &option}
}

// ListOptions returns the options that a result kind accepts outside the excluded interfaces.
// An empty kind selects the options of all kinds.
func ListOptions(kind Kind, interfaces Interface) []*Option {
	return slices.DeleteFunc(slices.Clone(allOptions), func(option *Option) bool {
		return option.Excluded&interfaces != 0 || kind != "" && !FindResultKind(kind).Accepts(option)
	})
}

func (o *Option) getOption() *Option { return o }

// Suggest names the option in an error, with at most one example of its value.
func (o *Option) Suggest(value ...string) suggest.Option { return suggest.NewOption(o.Name, value...) }

// FindOption returns the option with a name, or nil.
func FindOption(name string) *Option {
	if index := slices.IndexFunc(allOptions, func(option *Option) bool { return option.Name == name }); index >= 0 {
		return allOptions[index]
	}
	return nil
}

// GetFlagName returns the option's name on the command line.
func (o *Option) GetFlagName() string { return strings.ReplaceAll(o.Name, "_", "-") }

// IsList reports whether the option's value is a list.
func (o *Option) IsList() bool {
	_, isList := o.Zero.([]string)
	return isList
}

// FormatDefault returns the default as text, or "" if the option has none.
func (o *Option) FormatDefault() string {
	if o.Default == nil {
		return ""
	}
	return strings.Trim(fmt.Sprint(o.Default), "[]")
}

// parse converts the text of a scalar, or the elements of a list, to a validated value.
func (o *Option) parse(texts []string) (value any, err error) {
	if o.IsList() {
		return append([]string{}, texts...), nil
	}
	if len(texts) != 1 {
		return nil, fmt.Errorf("%s takes one value, not %d", o.Name, len(texts))
	}
	text := texts[0]
	expected := "an integer"
	switch o.Zero.(type) {
	case string:
		return o.parseChoice(text)
	case bool:
		expected = "true or false"
		value, err = strconv.ParseBool(text)
	case int:
		value, err = strconv.Atoi(strings.TrimSuffix(text, ".0"))
	case uint64:
		value, err = strconv.ParseUint(strings.TrimSuffix(text, ".0"), 10, 64)
	default:
		expected = "a number"
		value, err = strconv.ParseFloat(text, 64)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is %q, but must be %s", o.Name, suggest.Truncate(text), expected)
	}
	if number, _ := strconv.ParseFloat(text, 64); o.Range != nil && !o.Range.Contains(number) {
		return nil, fmt.Errorf("%s is %s, but must be %s", o.Name, text, o.Range)
	}
	return value, nil
}

func (o *Option) parseChoice(text string) (string, error) {
	if o.Choices == nil || text == "" {
		return text, nil
	}
	if choice := strings.ToLower(text); slices.Contains(o.Choices, choice) {
		return choice, nil
	}
	return "", fmt.Errorf("%s is %q, but must be one of %s", o.Name, suggest.Truncate(text), suggest.FormatList(o.Choices))
}
