package cell

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/thresher-sql/thresher/internal/suggest"
)

// DateOrder is the order of day and month in dates such as 01/02/2027.
type DateOrder string

// The date orders. With UnknownOrder, a date that has two valid readings is an error.
const (
	UnknownOrder DateOrder = ""
	DayFirst     DateOrder = "dmy"
	MonthFirst   DateOrder = "mdy"
)

// Time is a parsed date or timestamp.
type Time struct {
	// Micros counts microseconds from 1970: in UTC if HasOffset is set, and otherwise as wall-clock time.
	Micros int64
	// Nanos is the part below a microsecond, which DuckDB truncates.
	Nanos     int
	HasClock  bool
	HasOffset bool
	// ProvenOrder is the only order in which the date is valid, if it has day and month before the year.
	ProvenOrder DateOrder
}

// MicrosPerDay is the length of a day without a change of offset.
const MicrosPerDay = 86_400_000_000

// GetInstant returns microseconds from 1970 in UTC. A time without an offset is in the given zone.
func (t Time) GetInstant(zone *time.Location) int64 {
	if t.HasOffset {
		return t.Micros
	}
	return ConvertToInstant(t.Micros, zone)
}

// ErrAmbiguousDate means that a date is valid both day-first and month-first.
var ErrAmbiguousDate = suggest.Errorf("may be day-first or month-first: set %s or %s",
	suggest.NewOption("date_order", "dmy"), suggest.NewOption("date_order", "mdy"))

var errNotTime = errors.New("is not a valid date or timestamp")

// ParseTime parses a date with an optional clock time and UTC offset. Its errors complete a sentence
// that starts with the text.
func (n Notation) ParseTime(text string) (Time, error) {
	parser := timeParser{text: text}
	result, err := parser.parseDate(n.DateOrder)
	if err != nil || parser.text == "" {
		return result, err
	}
	if !parser.consume("T") && !parser.consume(" ") && !parser.consume(", ") {
		return result, errNotTime
	}
	clock, ok := parser.parseClock()
	result.HasClock = true
	result.Nanos = parser.nanos
	result.Micros += clock
	if ok && parser.text != "" {
		var offset int64
		offset, ok = parser.parseOffset()
		result.HasOffset = true
		result.Micros -= offset
	}
	if !ok || parser.text != "" {
		return result, errNotTime
	}
	return result, nil
}

// timeParser consumes text from the left.
type timeParser struct {
	text  string
	nanos int
}

func (p *timeParser) consume(prefix string) bool {
	rest, found := strings.CutPrefix(p.text, prefix)
	p.text = rest
	return found
}

func (p *timeParser) parseDigits(maxLength int) (value, length int) {
	for length < len(p.text) && length < maxLength && p.text[length]-'0' <= 9 {
		value = value*10 + int(p.text[length]-'0')
		length++
	}
	p.text = p.text[length:]
	return value, length
}

func (p *timeParser) parseDate(order DateOrder) (Time, error) {
	original := p.text
	first, firstLength := p.parseDigits(4)
	if firstLength == 0 || p.text == "" || !strings.Contains("-/.", p.text[:1]) {
		return p.parseNamedMonth(original)
	}
	separator := p.text[:1]
	p.consume(separator)
	second, secondLength := p.parseDigits(2)
	if secondLength == 0 || !p.consume(separator) {
		return p.parseNamedMonth(original)
	}
	third, thirdLength := p.parseDigits(4)
	var result Time
	year, month, day := third, second, first
	switch {
	case firstLength == 4:
		year, day = first, third
	case thirdLength != 4 || firstLength > 2:
		return result, errNotTime
	case first > 12:
		result.ProvenOrder = DayFirst
	case second > 12:
		result.ProvenOrder = MonthFirst
	case order == UnknownOrder && first != second && separator != ".": // dotted dates are day-first
		return result, ErrAmbiguousDate
	}
	if firstLength != 4 && cmp.Or(order, result.ProvenOrder) == MonthFirst {
		month, day = day, month
	}
	date := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	if month < 1 || month > 12 || day < 1 || day > 28 && date.Day() != day {
		return result, errNotTime
	}
	result.Micros = date.UnixMicro()
	return result, nil
}

var namedMonthLayouts = []string{"2 Jan 2006", "2-Jan-2006", "2 January 2006", "Jan 2, 2006", "January 2, 2006", "2-Jan-06"}

func (p *timeParser) parseNamedMonth(text string) (Time, error) {
	p.text = ""
	if len(text) >= len("2-Jan-06") && text[len(text)-1]-'0' <= 9 && strings.ContainsAny(text, " -") {
		for _, layout := range namedMonthLayouts {
			if date, err := time.Parse(layout, text); err == nil {
				return Time{Micros: date.UnixMicro()}, nil
			}
		}
	}
	return Time{}, errNotTime
}

func (p *timeParser) parseClock() (micros int64, ok bool) {
	hour, hourLength := p.parseDigits(2)
	if hourLength == 0 || !p.consume(":") {
		return 0, false
	}
	minute, minuteLength := p.parseDigits(2)
	second := 0
	fraction := 0
	if p.consume(":") {
		second, _ = p.parseDigits(2)
		if p.consume(".") {
			var length int
			fraction, length = p.parseDigits(6)
			fraction *= int(exactPowersOfTen[6-length])
			p.nanos, length = p.parseDigits(3)
			p.nanos *= int(exactPowersOfTen[3-length])
		}
	}
	if p.consume(" AM") {
		hour %= 12
	} else if p.consume(" PM") {
		hour = hour%12 + 12
	}
	seconds := int64(hour*3600 + minute*60 + second)
	return seconds*1e6 + int64(fraction), minuteLength == 2 && hour < 24 && minute < 60 && second < 60
}

func (p *timeParser) parseOffset() (micros int64, ok bool) {
	p.consume(" ")
	if p.consume("Z") || p.consume("UTC") {
		return 0, true
	}
	sign := int64(1)
	if p.consume("-") {
		sign = -1
	} else if !p.consume("+") {
		return 0, false
	}
	hours, hoursLength := p.parseDigits(2)
	p.consume(":")
	minutes, _ := p.parseDigits(2)
	return sign * int64(hours*60+minutes) * 60e6, hoursLength == 2 && hours < 24 && minutes < 60
}
