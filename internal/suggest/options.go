package suggest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Option is an option that an error names, with an example of its value or without one. It prints as a flag.
type Option struct{ Name, Value string }

// NewOption takes the option's name with underscores, and at most one value.
func NewOption(name string, value ...string) Option {
	return Option{Name: name, Value: strings.Join(value, "")}
}

func (o Option) String() string {
	return strings.TrimSpace("--" + strings.ReplaceAll(o.Name, "_", "-") + " " + o.Value)
}

// optionError keeps the arguments of its message.
type optionError struct {
	error
	format    string
	arguments []any
}

func (e *optionError) Unwrap() error { return e.error }

// Errorf is [fmt.Errorf] for a message whose arguments include an [Option].
func Errorf(format string, arguments ...any) error {
	return &optionError{error: fmt.Errorf(format, arguments...), format: format, arguments: arguments}
}

// FormatError returns an error's message, with its options as another interface spells them.
func FormatError(err error, formatOption func(Option) string) string {
	inner, hasOptions := errors.AsType[*optionError](err)
	if !hasOptions {
		return err.Error()
	}
	arguments := slices.Clone(inner.arguments)
	for index, argument := range arguments {
		switch typed := argument.(type) {
		case Option:
			arguments[index] = formatOption(typed)
		case error:
			arguments[index] = errors.New(FormatError(typed, formatOption))
		}
	}
	return strings.Replace(err.Error(), inner.Error(), fmt.Errorf(inner.format, arguments...).Error(), 1)
}
