package textread

import (
	"cmp"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/internal/kernel"
)

// jsonNode is a position in a row's object. A tree of nodes selects the values to extract or, while
// collecting, grows into the schema.
type jsonNode struct {
	name     string
	members  []*jsonNode
	byName   map[string]*jsonNode
	elements map[int]*jsonNode
	// required is the step to the last element that an array must have.
	required *scan.Step
	// outputs are the paths that end here.
	outputs []int
	// predictions are the keys of the previous object. Most objects repeat them.
	predictions []keyPrediction

	isCollecting bool
	anyElement   *jsonNode
	// firstBytes has the first byte of each kind of scalar that was collected.
	firstBytes string
}

type keyPrediction struct {
	// prefix is the text from the end of the previous value to the start of this one.
	prefix string
	// words are the first 16 bytes of prefix, and masks select those that it has.
	words, masks [2]uint64
	member       *jsonNode // nil if the value is skipped
}

func newKeyPrediction(prefix string) (p keyPrediction) {
	p.prefix = prefix
	length := copy(kernel.ViewAs[byte](p.words[:]), prefix)
	for index := range length {
		p.masks[index/8] |= 0xff << (index % 8 * 8)
	}
	return p
}

// maxMemberCount bounds the schema of an object whose keys are data.
const maxMemberCount = 100_000

func (n *jsonNode) addMember(name string) *jsonNode {
	if n.byName == nil {
		n.byName = map[string]*jsonNode{}
	}
	if n.byName[name] == nil {
		member := &jsonNode{name: strings.Clone(name), isCollecting: n.isCollecting}
		n.byName[member.name] = member
		n.members = append(n.members, member)
	}
	return n.byName[name]
}

func (n *jsonNode) addStep(step scan.Step) *jsonNode {
	if step.Member != "" {
		return n.addMember(step.Member)
	}
	if n.elements == nil {
		n.elements = map[int]*jsonNode{}
	}
	if !step.IsOptional && (n.required == nil || step.Element > n.required.Element) {
		n.required = &step
	}
	n.elements[step.Element] = cmp.Or(n.elements[step.Element], new(jsonNode))
	return n.elements[step.Element]
}

// getMember returns the node of an object's member, or nil.
func (n *jsonNode) getMember(name string) *jsonNode {
	if n.isCollecting && len(n.members) < maxMemberCount {
		return n.addMember(name)
	}
	return n.byName[name]
}

// getElement returns the node of an array's element, or nil.
func (n *jsonNode) getElement(index int) *jsonNode {
	if !n.isCollecting {
		return n.elements[index]
	}
	if n.anyElement == nil {
		n.anyElement = &jsonNode{name: "element", isCollecting: true}
	}
	return n.anyElement
}

func (n *jsonNode) recordScalar(firstByte byte) {
	if strings.IndexByte(n.firstBytes, firstByte) < 0 {
		n.firstBytes += string(firstByte)
	}
}

func (n *jsonNode) listFields() (fields []arrow.Field) {
	for _, member := range n.members {
		fields = append(fields, member.getField())
	}
	return fields
}

func (n *jsonNode) getField() arrow.Field {
	field := scan.NewUntypedField(n.name)
	sqlType := "VARCHAR"
	switch {
	case len(n.members) > 0:
		field.Type = arrow.StructOf(n.listFields()...)
	case n.anyElement != nil:
		field.Type = arrow.ListOfField(n.anyElement.getField())
	case strings.Contains(n.firstBytes, `"`):
	case strings.ContainsAny(n.firstBytes, "-0123456789"):
		sqlType = "DOUBLE"
	case strings.ContainsAny(n.firstBytes, "tf"):
		sqlType = "BOOLEAN"
	}
	field.Metadata = arrow.NewMetadata(append(field.Metadata.Keys(), scan.JSONTypeKey), append(field.Metadata.Values(), sqlType))
	if strings.Trim(n.firstBytes, "n") == `"` {
		field.Metadata = arrow.NewMetadata(append(field.Metadata.Keys(), scan.JSONStringKey), append(field.Metadata.Values(), "true"))
	}
	return field
}
