package query

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/thresher-sql/thresher/internal/textmap"
)

// Dictionary assigns codes, from 1, to the distinct values of a column. Code 0 is NULL. It is safe for
// concurrent use; readers keep their own caches to avoid its lock.
type Dictionary struct {
	mu               sync.RWMutex
	codes            textmap.Map
	values           []string
	normalize        func(string) string
	spellings        map[int32][]string // sorted, of each code that has several
	maxCode          atomic.Int32       // the highest code
	limit            int
	memory           *groupMemory // nil unless the values are groups
	hasRenamedValues bool
	newLimitError    func(values []string) error
	// IsNumeric makes the values sort as numbers.
	IsNumeric bool
}

// NewDictionary returns an empty dictionary that takes a limited number of values.
func NewDictionary(limit int) *Dictionary {
	return newDictionary(limit, func([]string) error { return fmt.Errorf("the column has more than %d distinct values", limit) })
}

func newDictionary(limit int, newLimitError func(values []string) error) *Dictionary {
	return &Dictionary{values: []string{""}, limit: limit, newLimitError: newLimitError}
}

func newFixedDictionary(values ...string) *Dictionary {
	return &Dictionary{values: append([]string{""}, values...)}
}

// GetCode returns a value's code. It does not retain value.
func (d *Dictionary) GetCode(value string) (int32, error) {
	key := value
	if d.normalize != nil {
		key = d.normalize(value)
		value = strings.TrimSpace(value)
		if key == "" {
			return 0, nil
		}
	} else if code := d.lookupCode(key); code != 0 {
		return code, nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if code, known := d.codes.Get(key); known {
		if value != d.values[code] {
			d.addSpelling(code, value)
		}
		return code, nil
	}
	if len(d.values) > d.limit {
		return 0, d.newLimitError(d.values[1:])
	}
	if err := d.memory.reserveGroup(value); err != nil {
		return 0, err
	}
	code := d.maxCode.Add(1)
	stored := d.codes.Insert(key, code)
	if stored != value {
		stored = strings.Clone(value)
	}
	d.values = append(d.values, stored)
	return code, nil
}

// lookupCode takes only the read lock, because every reader looks up every group once.
func (d *Dictionary) lookupCode(key string) int32 {
	d.mu.RLock()
	defer d.mu.RUnlock()
	code, _ := d.codes.Get(key)
	return code
}

// ListValues lists the values by code. Entry 0 is NULL.
func (d *Dictionary) ListValues() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.values)
}

// RenameValue replaces a code's value. If another code already has that value, the two become one
// group.
func (d *Dictionary) RenameValue(code int32, value string) {
	if _, known := d.codes.Get(value); !known {
		d.codes.Insert(value, code)
	}
	d.values[code] = value
	d.hasRenamedValues = true
}

// getCanonicalCode returns the code that represents all codes with the same value.
func (d *Dictionary) getCanonicalCode(code int32) int32 {
	if d.hasRenamedValues && code != 0 {
		code, _ = d.codes.Get(d.values[code])
	}
	return code
}

// computeRanks returns each code's rank in ascending order, with NULL last.
func (d *Dictionary) computeRanks() []int32 {
	order := make([]int32, len(d.values))
	numbers := make([]float64, len(d.values))
	for code := range order {
		order[code] = int32(code)
		if d.IsNumeric {
			numbers[code], _ = strconv.ParseFloat(d.values[code], 64)
		}
	}
	slices.SortFunc(order[1:], func(a, b int32) int {
		if numbers[a] != numbers[b] {
			return -cmp.Compare(-numbers[a], -numbers[b]) // NaN comes last
		}
		if d.IsNumeric { // integers and decimals that differ past a double's precision
			x, xOK := new(big.Rat).SetString(d.values[a])
			if y, yOK := new(big.Rat).SetString(d.values[b]); xOK && yOK {
				return x.Cmp(y)
			}
		}
		return strings.Compare(d.values[a], d.values[b])
	})
	ranks := make([]int32, len(order))
	for rank, code := range order {
		ranks[code] = int32(rank)
	}
	ranks[0] = int32(len(order))
	return ranks
}

// HasOnlyIntegers reports whether every value is an integer in canonical form, so that converting to
// integers is lossless.
func (d *Dictionary) HasOnlyIntegers() bool {
	return len(d.values) > 1 && !slices.ContainsFunc(d.values[1:], func(value string) bool {
		number, err := strconv.ParseInt(value, 10, 64)
		return err != nil || strconv.FormatInt(number, 10) != value
	})
}
