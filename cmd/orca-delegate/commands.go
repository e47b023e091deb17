package main

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"orca-delegate/plugin"
	"orca-delegate/receipts/problem"
)

// add derives a command from an action: its input's fields become arguments and flags.
func (p *program) add(root *cobra.Command, action plugin.Action) {
	parent, name := root, action.Name
	if groupName, member, grouped := strings.Cut(action.Name, " "); grouped {
		parent, name = group(root, groupName, member), member
	}
	input := action.NewInput()
	command := &cobra.Command{
		Use: name, Short: action.Summary,
		Example: "  orca-delegate " + strings.ReplaceAll(action.Example, "\n", "\n  orca-delegate "),
	}
	// Only a command that is named needs its flags, and every call pays for those that are built.
	var positional []reflect.Value
	if slices.Contains(os.Args, name) {
		positional = bind(command, action.Args, reflect.ValueOf(input).Elem())
	}
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := fill(positional, action.Args, args); err != nil {
			return err
		}
		p.run(command, action, input)
		return nil
	}
	command.ValidArgsFunction = func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		return p.complete(action, len(args))
	}
	parent.AddCommand(command)
}

func (p *program) run(command *cobra.Command, action plugin.Action, input any) {
	c, err := p.coordinator()
	if err != nil && action.Name != plugin.Doctor {
		p.conclude(nil, err)
		return
	}
	call := &plugin.Call{Coordinator: c, Unopened: err, Hosts: installations, Typed: os.Args[1:], Stdin: os.Stdin, Say: p.say}
	clearProgress := p.showProgress(command, action, call)
	result, err := action.Run(command.Context(), call, input)
	clearProgress()
	p.conclude(result, err)
}

func group(root *cobra.Command, name, member string) *cobra.Command {
	if i := slices.IndexFunc(root.Commands(), func(c *cobra.Command) bool { return c.Name() == name }); i >= 0 {
		root.Commands()[i].Short += ", " + member
		return root.Commands()[i]
	}
	command := &cobra.Command{Use: name, Short: "Work with a " + name + ": " + member, RunE: func(command *cobra.Command, args []string) error {
		if len(args) == 0 {
			return command.Help()
		}
		var members []string
		for _, member := range command.Commands() {
			members = append(members, member.Name())
		}
		return fmt.Errorf("unknown command %q for %q%s", args[0], command.CommandPath(), problem.Suggest(args[0], members))
	}}
	root.AddCommand(command)
	return command
}

// bind makes a flag of each field that is not positional, and returns the positional ones in order.
func bind(command *cobra.Command, args []string, input reflect.Value) []reflect.Value {
	positional := make([]reflect.Value, len(args))
	command.Flags().SortFlags = false
	for _, field := range reflect.VisibleFields(input.Type()) {
		if field.Anonymous {
			continue
		}
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		value := input.FieldByIndex(field.Index)
		if i := slices.IndexFunc(args, func(arg string) bool { return strings.TrimRight(arg, "?.") == name }); i >= 0 {
			positional[i] = value
			continue
		}
		addFlag(command.Flags(), strings.ReplaceAll(name, "_", "-"), field.Tag, value.Addr().Interface())
	}
	for _, arg := range args {
		word := strings.ToUpper(strings.TrimSuffix(arg, "?"))
		if strings.ContainsAny(arg, "?.") {
			word = "[" + word + "]"
		}
		command.Use += " " + word
	}
	return positional
}

func addFlag(flags *pflag.FlagSet, name string, tag reflect.StructTag, target any) {
	help := tag.Get("jsonschema")
	switch target := target.(type) {
	case *string:
		flags.StringVar(target, name, "", help)
	case *bool:
		flags.BoolVar(target, name, false, help)
	case *int:
		flags.IntVar(target, name, 0, help)
	case **int:
		flags.Var(optionalInt{target}, name, help)
	case *float64:
		flags.Float64Var(target, name, 0, help)
	case *[]string:
		if tag.Get("split") != "" {
			flags.StringSliceVar(target, name, nil, help)
		} else {
			flags.StringArrayVar(target, name, nil, help)
		}
	default:
		panic(fmt.Sprintf("the flag --%s has the type %T, which the command line cannot take", name, target))
	}
}

// optionalInt is a flag for which zero is not the same as leaving it out.
type optionalInt struct{ target **int }

func (optionalInt) Type() string   { return "int" }
func (optionalInt) String() string { return "" }

func (o optionalInt) Set(text string) error {
	number, err := strconv.Atoi(text)
	*o.target = &number
	return err
}

func fill(positional []reflect.Value, names, args []string) error {
	for i, field := range positional {
		switch {
		case field.Kind() == reflect.Slice:
			field.Set(reflect.ValueOf(args))
			return nil
		case len(args) > 0:
			field.SetString(args[0])
			args = args[1:]
		case !strings.HasSuffix(names[i], "?"):
			return fmt.Errorf("%s is missing", strings.ToUpper(names[i]))
		}
	}
	if len(args) > 0 {
		return fmt.Errorf("one argument too many, %.40q; text with spaces and globs need quotes", args[0])
	}
	return nil
}

func flagNames(command *cobra.Command) (names []string) {
	command.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
	return names
}

// complete offers specialists' names where an action takes one that exists.
func (p *program) complete(action plugin.Action, given int) ([]string, cobra.ShellCompDirective) {
	if len(action.Args) == 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	arg := strings.TrimRight(action.Args[min(given, len(action.Args)-1)], "?.")
	if arg == "file" || arg == "paths" {
		return nil, cobra.ShellCompDirectiveDefault
	}
	c, err := p.coordinator()
	if err != nil || !strings.HasPrefix(arg, "name") || action.Name == "start" || action.Name == "guide" {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return c.Names(), cobra.ShellCompDirectiveNoFileComp
}
