// Package query converts a request and batches of rows to result tables. It owns the options, the
// defaults, the label rules and the result columns, so every interface returns the same results.
//
// A [Request] becomes one [Plan] for each [Kind] of result. An [Aggregator] counts the rows once for
// all plans of one [Layout], and returns a [Table] for each.
package query

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/thresher-sql/thresher/internal/suggest"
)

// The limits on the input.
const (
	MaxGroups  = 2_000_000
	MaxClasses = 10_000
)

// Request holds the validated values of the options that are set, by option name.
type Request map[string]any

// Get returns an option's value, or its default.
func (r Request) Get[T any](key OptionKey[T]) T {
	value, isSet := r[key.Name].(T)
	if !isSet {
		value, _ = key.Default.(T)
	}
	return value
}

// Has reports whether an option is set.
func (r Request) Has[T any](key OptionKey[T]) bool { return r[key.Name] != nil }

// With returns a copy of the request in which an option has a value.
func (r Request) With[T any](key OptionKey[T], value T) Request {
	return r.Override(Request{key.Name: value})
}

// Without returns a copy of the request in which options are not set.
func (r Request) Without(options ...*Option) Request {
	result := r.Override(nil)
	for _, option := range options {
		delete(result, option.Name)
	}
	return result
}

// Override returns a copy of the request with the options of other.
func (r Request) Override(other Request) Request {
	result := Request{}
	maps.Copy(result, r)
	maps.Copy(result, other)
	return result
}

// Set parses and sets an option. An empty scalar string leaves the option unset.
func (r Request) Set(name string, texts ...string) error {
	option := FindOption(name)
	if option == nil {
		return fmt.Errorf("unknown option %q%s", name, suggest.FormatHint(name, ListOptionNames(allOptions)))
	}
	value, err := option.parse(texts)
	if err != nil {
		return err
	}
	r[name] = value
	if text, isText := value.(string); isText && text == "" {
		delete(r, name)
	}
	return nil
}

// AddCondition sets an option that has a Conjunction, or adds a condition to its current value.
func (r Request) AddCondition(option *Option, condition string) error {
	if previous := r[option.Name]; previous != nil && condition != "" {
		condition = fmt.Sprintf(option.Conjunction, previous, condition)
	} else if previous != nil {
		return nil
	}
	return r.Set(option.Name, condition)
}

// ListOptionNames returns the names of options.
func ListOptionNames(options []*Option) (names []string) {
	for _, option := range options {
		names = append(names, option.Name)
	}
	return names
}

// UnmarshalJSON sets the options of a JSON object. Null leaves an option unset.
func (r *Request) UnmarshalJSON(data []byte) error {
	var values map[string]StringList
	if err := json.Unmarshal(data, &values, JSONOptions); err != nil {
		return err
	}
	*r = Request{}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if values[name] == nil && FindOption(name) != nil {
			continue
		}
		if err := r.Set(name, values[name]...); err != nil {
			return err
		}
	}
	return nil
}

// JSONOptions let names and paths that are not UTF-8 pass, with replacement characters, and sort the keys of maps.
var JSONOptions = json.JoinOptions(jsontext.AllowInvalidUTF8(true), json.Deterministic(true))

// DecodeJSON decodes data into target, and rejects unknown keys.
func DecodeJSON(data []byte, target any) error {
	return describeJSONError(json.Unmarshal(data, target, json.RejectUnknownMembers(true), JSONOptions))
}

// describeJSONError removes the names of Go's types from a decoder's error.
func describeJSONError(err error) error {
	semantic, isSemantic := errors.AsType[*json.SemanticError](err)
	switch {
	case !isSemantic:
		return err
	case errors.Is(semantic.Err, json.ErrUnknownName):
		return fmt.Errorf("unknown field %q", semantic.JSONPointer.LastToken())
	case semantic.Err != nil:
		return describeJSONError(semantic.Err)
	}
	return fmt.Errorf("the value of %q has the wrong type", semantic.JSONPointer.LastToken())
}

// StringList is a list that JSON and YAML may also write as one scalar. Numbers keep their spelling.
type StringList []string

// UnmarshalJSON accepts a scalar or an array of scalars. An empty array is not nil.
func (l *StringList) UnmarshalJSON(data []byte) error {
	var elements []jsontext.Value
	if json.Unmarshal(data, &elements, JSONOptions) != nil {
		elements = []jsontext.Value{data}
	}
	*l = nil
	if elements != nil {
		*l = StringList{}
	}
	for _, element := range elements {
		text := string(element)
		switch element.Kind() {
		case '[', '{':
			return fmt.Errorf("%s is not a string, a number or a boolean", element)
		case '"':
			_ = json.Unmarshal(element, &text, JSONOptions) // it has been validated
		}
		*l = append(*l, text)
	}
	return nil
}

// UnmarshalYAML accepts a scalar or a sequence of scalars.
func (l *StringList) UnmarshalYAML(decode func(any) error) error {
	var scalar string
	if decode(&scalar) == nil {
		*l = StringList{scalar}
		return nil
	}
	*l = StringList{}
	return decode((*[]string)(l))
}
