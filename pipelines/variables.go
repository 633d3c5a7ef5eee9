package pipelines

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/token"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// tokenize treats octal, hexadecimal and binary literals as strings, so that the class 007 is not read
// as 7. The decoder still parses a string for a numeric setting.
func tokenize(text []byte) token.Tokens {
	text, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	tokens := lexer.Tokenize(string(text))
	for _, t := range tokens {
		if t.Type == token.OctetIntegerType || t.Type == token.HexIntegerType || t.Type == token.BinaryIntegerType {
			t.Type = token.StringType
		}
	}
	return tokens
}

var variablePattern = regexp.MustCompile(`\$(\$|\{\w+\}|[A-Za-z_]\w*)`)

// variableExpander substitutes variables in the scalars of parsed YAML, so a value cannot change its
// structure. SQL is not expanded: there a variable is bound as a parameter.
type variableExpander struct {
	values map[string]string
	used   map[string]bool
	err    *error
	inSQL  bool
}

// expandVariables expands the variables in root, and returns the defaults merged with set.
func expandVariables(root ast.Node, set map[string]string) (values map[string]string, err error) {
	var defaults struct {
		Variables map[string]string `json:"variables"`
	}
	if err := yaml.NodeToValue(root, &defaults); err != nil {
		return nil, err
	}
	f := variableExpander{values: map[string]string{}, used: map[string]bool{}, err: &err}
	maps.Copy(f.values, defaults.Variables)
	maps.Copy(f.values, set)
	ast.Walk(f, root)
	for name := range set {
		if !f.used[name] && err == nil {
			err = fmt.Errorf("the pipeline has no variable $%s to set", name)
		}
	}
	return f.values, err
}

func (e variableExpander) Visit(node ast.Node) ast.Visitor {
	switch n := node.(type) {
	case *ast.MappingValueNode:
		key := n.Key.GetToken().Value
		e.inSQL = e.inSQL || key == "query" || key == "filter" || key == "labels_filter" || key == "derive"
		if key == "variables" {
			return nil
		}
	case *ast.StringNode:
		n.Value = variablePattern.ReplaceAllStringFunc(n.Value, func(reference string) string { return e.expand(n, reference) })
	}
	return e
}

func (e variableExpander) expand(n *ast.StringNode, reference string) string {
	name := strings.Trim(reference[1:], "{}")
	value, known := e.values[name]
	e.used[name] = true
	line := n.Token.Position.Line
	switch {
	case e.inSQL && known && (reference[1] == '{' || strings.Contains(n.Value, "'"+reference+"'")):
		*e.err = cmp.Or(*e.err, fmt.Errorf("line %d: in SQL write $%s, with no braces or quotes: it is passed as data", line, name))
	case e.inSQL:
		return reference
	case name == "$":
		return "$"
	case !known:
		*e.err = cmp.Or(*e.err,
			fmt.Errorf("line %d: the variable %s has no value: add --set %[2]s=VALUE, or write $$ for a dollar sign", line, name))
		return reference
	}
	return value
}
