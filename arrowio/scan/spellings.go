package scan

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/thresher-sql/thresher/internal/cell"
)

// Spellings are quoted constants that cells are compared with as text, so that 1.10 is not 1.1. A cell
// that is the same time or the same integer as a constant, like 5.0 for 5, takes its spelling.
type Spellings struct {
	constants map[string]bool
	byInteger map[string]string
	byInstant map[int64]string
	// byNumber is set if a constant may be meant as a number. Any other spelling of it is then an error.
	byNumber map[float64]string
}

// NewSpellings returns nil if no constant is a number or a time.
func NewSpellings(constants []string, mayBeNumbers bool, zone *time.Location) *Spellings {
	s := &Spellings{
		constants: map[string]bool{},
		byInteger: map[string]string{},
		byInstant: map[int64]string{},
		byNumber:  map[float64]string{},
	}
	for _, constant := range constants {
		s.constants[constant] = true
		if moment, err := (cell.Notation{}).ParseTime(constant); err == nil {
			s.byInstant[moment.GetInstant(zone)] = constant
		} else if number, err := strconv.ParseFloat(constant, 64); err == nil {
			s.byInteger[trimZeroFraction(constant)] = constant
			if mayBeNumbers {
				s.byNumber[number] = constant
			}
		}
	}
	if len(s.byInstant)+len(s.byInteger) == 0 {
		return nil
	}
	return s
}

// respell returns the constant that a cell equals, or else the cell.
func (p *cellParser) respell(text string) (string, error) {
	s := p.Spellings
	if s == nil || s.constants[text] {
		return text, nil
	} else if constant, exists := s.byInteger[trimZeroFraction(text)]; exists {
		return constant, nil
	}
	if len(s.byInstant) > 0 {
		moment, err := p.notation.ParseTime(text)
		if constant, exists := s.byInstant[moment.GetInstant(p.zone)]; err == nil && exists {
			return constant, nil
		}
	}
	if len(s.byNumber) > 0 {
		number, err := p.notation.ParseNumber(text)
		if constant, exists := s.byNumber[number]; err == nil && exists {
			return "", fmt.Errorf("%q and %q compare differently as text and as numbers: cast the column to DOUBLE or to VARCHAR", text, constant)
		}
	}
	return text, nil
}

func trimZeroFraction(number string) string {
	if integer, fraction, _ := strings.Cut(number, "."); strings.Trim(fraction, "0") == "" {
		return integer
	}
	return number
}
