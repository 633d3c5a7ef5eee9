package textread

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/thresher-sql/thresher/internal/kernel"
	"github.com/thresher-sql/thresher/internal/sqltext"
)

// jsonWrapper is a file's only object, if one of its members has the rows, as in {"predictions": [...]}.
type jsonWrapper struct {
	rows jsonMember
	// members are those up to and including rows.
	members []jsonMember
	// names are the requested columns, of which the rows have matchCount.
	names      []string
	matchCount int
}

// jsonMember is a member of a top-level object.
type jsonMember struct {
	name       string
	valueStart int
	// firstElement is the first byte of an array's content, and 0 for any other value.
	firstElement byte
}

func (m jsonMember) isArrayOfObjects() bool { return m.firstElement == '{' }

func (m jsonMember) isEmptyArray() bool { return m.firstElement == ']' }

// parseMembers lists an object's members from the brace or comma at an offset. end is -1 if the object is
// incomplete or invalid, and then the last member may be too.
func (p *jsonParser) parseMembers(offset int, separator byte) (members []jsonMember, end int) {
	for offset = p.skipSpaces(offset); p.peek(offset) == separator; separator = ',' {
		keyStart := p.skipSpaces(offset + 1)
		keyEnd := p.skipString(keyStart)
		colon := p.skipSpaces(keyEnd)
		if p.peek(keyStart) != '"' || p.peek(colon) != ':' {
			return members, -1
		}
		name, _ := unquoteJSON(p.text[keyStart:keyEnd]) // an invalid key matches no column
		member := jsonMember{name: strings.Clone(name), valueStart: p.skipSpaces(colon + 1)}
		if p.peek(member.valueStart) == '[' {
			member.firstElement = p.peek(p.skipSpaces(member.valueStart + 1))
		}
		members = append(members, member)
		offset = p.skipSpaces(p.parseValue(member.valueStart, nil, 1))
	}
	if p.peek(offset) != '}' {
		return members, -1
	}
	return members, offset + 1
}

// countMemberMatches returns the number of names that select a member, or a value inside one.
func countMemberMatches(members []jsonMember, names []string) (count int) {
	for _, name := range names {
		count += kernel.ToInt(slices.ContainsFunc(members, func(member jsonMember) bool {
			length := len(member.name)
			isPrefix := length < len(name) && (name[length] == '.' || name[length] == '[') && sqltext.IsSameName(name[:length], member.name)
			return isPrefix || !member.isArrayOfObjects() && sqltext.IsSameName(name, member.name)
		}))
	}
	return count
}

// newWrapper returns nil unless a member is an array of objects.
func newWrapper(text []byte, members []jsonMember, names []string) *jsonWrapper {
	index := slices.IndexFunc(members, jsonMember.isArrayOfObjects)
	if index < 0 {
		return nil
	}
	rows := text[members[index].valueStart+1:]
	root := &jsonNode{isCollecting: true}
	_ = parseObjects(&chunk{text: rows[:min(len(rows), schemaSampleSize)]}, root, 0) // the keys before an error are enough
	var columns []jsonMember
	for _, node := range root.members {
		columns = append(columns, jsonMember{name: node.name})
	}
	return &jsonWrapper{rows: members[index], members: members[:index+1], names: names, matchCount: countMemberMatches(columns, names)}
}

// isRow reports whether the object's own members have the requested columns, at least as well as its rows do.
func (w *jsonWrapper) isRow(members []jsonMember) bool {
	return countMemberMatches(members, w.names) >= max(1, w.matchCount)
}

// detectWrapper returns nil if the object at an offset is a row. It reads on until the object ends, or
// the requested names decide, or the object is longer than any row.
func (r *fileReader) detectWrapper(start int, names []string, isJSONLines bool) (_ *jsonWrapper, err error) {
	for size := schemaSampleSize; ; size *= 4 {
		r.pending, err = r.fill(r.pending, size)
		if err != nil {
			return nil, err
		}
		parser := newJSONParser(r.pending)
		members, end := parser.parseMembers(start, '{')
		if end >= 0 && parser.skipSpaces(end) < len(r.pending) { // another row follows
			return nil, nil
		}
		wrapper := newWrapper(r.pending, members, names)
		isFinal := r.isAtEnd || size >= MaxRowSize
		switch {
		case wrapper != nil && wrapper.isRow(members) && countMemberMatches(members, names) == wrapper.matchCount && !isJSONLines:
			return nil, wrapper.newAmbiguityError()
		case wrapper != nil && wrapper.isRow(members):
			return nil, nil
		case wrapper != nil && (isFinal || end < 0 && wrapper.matchCount > 0):
			return wrapper, locateError(wrapper.checkOneArray(members[len(wrapper.members):]), r.pending, r.line)
		case isFinal && end >= 0 && slices.ContainsFunc(members, jsonMember.isEmptyArray) && isEmptyWrapper(members, names):
			return nil, ErrEmpty
		case isFinal:
			return nil, nil
		}
	}
}

func (w *jsonWrapper) newAmbiguityError() error {
	return fmt.Errorf("the requested columns are both in the JSON object and in its member %q: "+
		"remove them from one of the two or, if the object is a row, end the file's name with .jsonl", w.rows.name)
}

// isEmptyWrapper takes an object that has an empty array. Without requested names, only that member proves it.
func isEmptyWrapper(members []jsonMember, names []string) bool {
	return (len(members) == 1 || len(names) > 0) && countMemberMatches(members, names) == 0
}

func (w *jsonWrapper) checkOneArray(laterMembers []jsonMember) error {
	index := slices.IndexFunc(laterMembers, jsonMember.isArrayOfObjects)
	if index < 0 {
		return nil
	}
	other := laterMembers[index]
	return &offsetError{offset: other.valueStart, error: fmt.Errorf(
		"the JSON object has two arrays of objects, %q and %q, and either may have the rows: save one of them as its own file",
		w.rows.name, other.name)}
}

// checkRemainder validates the text from the end of the rows, which detectWrapper may not have seen.
func (w *jsonWrapper) checkRemainder(parser *jsonParser, offset int, isLast bool) error {
	members, end := parser.parseMembers(offset, ',')
	err := w.checkOneArray(members)
	switch {
	case end >= 0 && parser.skipSpaces(end) < parser.length:
		offset = parser.skipSpaces(end)
		err = fmt.Errorf("text follows the JSON object whose member %q has the rows: save each object as its own file or, "+
			"if each is a row, put the requested columns before %[1]q", w.rows.name)
	case err != nil:
		return err
	case w.isRow(slices.Concat(w.members, members)):
		err = w.newAmbiguityError()
	case end < 0 && isLast:
		err = errors.New("the JSON object around the rows is invalid or not closed: check whether the file is truncated")
	default:
		return nil
	}
	return &offsetError{offset: offset, error: err}
}
