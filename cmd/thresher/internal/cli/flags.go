package cli

import (
	"encoding/csv"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/core"
)

// flagValue is a flag that rejects a second value, unless it is repeatable.
type flagValue struct {
	placeholder  string
	isRepeatable bool
	set          func(text string) error
	previous     *string
}

func (*flagValue) String() string { return "" }
func (v *flagValue) Type() string { return v.placeholder }

func (v *flagValue) Set(text string) error {
	if v.previous != nil && *v.previous != text && !v.isRepeatable {
		return fmt.Errorf("the flag takes one value, and is already %q", *v.previous)
	}
	v.previous = &text
	return v.set(text)
}

// addStringFlag adds a flag that is not an option of a request.
func addStringFlag(command *cobra.Command, target *string, name, shorthand, placeholder, usage string, completions ...string) {
	value := &flagValue{placeholder: placeholder, set: func(text string) error {
		*target = text
		return nil
	}}
	command.Flags().VarP(value, name, shorthand, usage)
	setCompletions(command, name, completions)
}

func setCompletions(command *cobra.Command, flag string, values []string) {
	if values != nil { // registering fails only for an unknown flag
		_ = command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
	}
}

// addOptionFlags adds a flag for each option, which sets it in request. metrics are offered for completion.
func addOptionFlags(command *cobra.Command, request query.Request, options []*query.Option, metrics core.Metrics) {
	command.Flags().SortFlags = false
	for _, option := range options {
		value := &flagValue{placeholder: option.Placeholder, isRepeatable: option.IsList() || option.Conjunction != ""}
		value.set = func(text string) error { return setOption(request, option, text) }
		usage := option.Help
		if option.FormatDefault() != "" {
			usage += " (default: " + option.FormatDefault() + ")"
		}
		flag := command.Flags().VarPF(value, option.GetFlagName(), "", usage)
		if _, isSwitch := option.Zero.(bool); isSwitch {
			value.placeholder = "bool"
			flag.NoOptDefVal = "true"
		}
		setCompletions(command, flag.Name, option.Choices)
		if strings.HasPrefix(option.Placeholder, "metric") {
			setCompletions(command, flag.Name, metrics.ListNames())
		}
	}
}

func setOption(request query.Request, option *query.Option, text string) error {
	if option.Conjunction != "" {
		return request.AddCondition(option, text)
	}
	texts := []string{text}
	if option.IsList() && !option.IsUnsplit {
		var err error
		texts, err = csv.NewReader(strings.NewReader(text)).Read()
		if err != nil && text != "" {
			return err
		}
	}
	previous, _ := request[option.Name].([]string)
	return request.Set(option.Name, append(previous, texts...)...)
}

// addVariablesFlag adds --set, and returns the map that it fills.
func addVariablesFlag(command *cobra.Command) map[string]string {
	variables := map[string]string{}
	command.Flags().Func("set", "set a variable, as `name=value`; SQL refers to it as $name and binds it as data", func(text string) error {
		name, value, found := strings.Cut(text, "=")
		if !found || name == "" {
			return errors.New("write name=value")
		}
		variables[name] = value
		return nil
	})
	return variables
}
