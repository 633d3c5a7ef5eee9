package runstore

import (
	"math/bits"

	"github.com/thresher-sql/thresher/internal/kernel"
)

// frequentKeyTable is a hash table that counts the keys that a run set has already seen many times.
// With rounded scores, it counts nearly every row and avoids sorting.
type frequentKeyTable[K kernel.Key] struct {
	slots []frequentKeySlot[K]
	shift uint
}

type frequentKeySlot[K kernel.Key] struct {
	key   K
	count int64
}

const maxFrequentKeys = 1 << 15

// newFrequentKeyTable returns nil if the table would exceed the cache. Each key has two adjacent
// candidate slots. If both are occupied, the key is omitted and its rows are appended to runs.
func newFrequentKeyTable[K kernel.Key](keys []K) *frequentKeyTable[K] {
	if len(keys) == 0 || len(keys) > maxFrequentKeys {
		return nil
	}
	size := bits.Len(uint(len(keys))) + 2
	c := &frequentKeyTable[K]{slots: make([]frequentKeySlot[K], 1<<size+1), shift: uint(64 - size)}
	// The maximum key encodes NaN, or -0 among negative scores, so no row has it.
	emptyKey := ^kernel.GetMinKey[K]()
	for i := range c.slots {
		c.slots[i].key = emptyKey
	}
	for _, key := range keys {
		slotIndex := hashKey(key, c.shift)
		if slot := &c.slots[slotIndex+kernel.ToInt(c.slots[slotIndex].key != emptyKey)]; slot.key == emptyKey {
			slot.key = key
		}
	}
	return c
}

func hashKey[K kernel.Key](key K, shift uint) int {
	return int((uint64(key) ^ uint64(key)>>29) * 0x9e3779b97f4a7c15 >> (shift & 63))
}

// countKeys counts the keys that are in the table, and compacts the other keys in place.
func (t *frequentKeyTable[K]) countKeys(keys []K) []K {
	slots := t.slots
	shift := t.shift
	missCount := 0
	for _, key := range keys {
		slotIndex := hashKey(key, shift)
		if slot := &slots[slotIndex+kernel.ToInt(slots[slotIndex].key != key)]; slot.key == key {
			slot.count++
		} else {
			keys[missCount] = key
			missCount++
		}
	}
	return keys[:missCount]
}

func (t *frequentKeyTable[K]) drainCounts() (r run[K]) {
	for i := range t.slots {
		if slot := &t.slots[i]; slot.count > 0 {
			r.keys = append(r.keys, slot.key)
			r.payload = append(r.payload, float64(slot.count))
			slot.count = 0
		}
	}
	return r
}
