package core

import (
	"slices"

	"github.com/thresher-sql/thresher/internal/core/runstore"
	"github.com/thresher-sql/thresher/internal/kernel"
)

// store keeps the exact scores of one type. It hides the width of their keys.
type store interface {
	add(rows *Rows) error
	merge(other store, takeOwnership bool) error
	// visitRows visits every row that was added, in any order.
	visitRows(visit func(*Rows) error) error
	// splitIntoRanges divides the scores into ascending ranges that can be read independently.
	splitIntoRanges(threads int, isForRanking bool) ([]scoreRange, error)
	getEntryCount() int
	// release releases the store's memory from the budget. The store can still be read.
	release()
}

// sign selects one of a store's two run sets.
type sign int

const (
	negativeSign sign = iota
	nonNegativeSign
)

type keyStore[K kernel.Key] struct {
	runSets        [2]*runstore.RunSet[K] // by sign
	budget         *Budget
	scoreType      ScoreType
	hasRivalScores bool
}

func newStore(p ScoreType, budget *Budget, paired bool) store {
	if p == Float64 {
		return &keyStore[int64]{budget: budget, scoreType: p, hasRivalScores: paired}
	}
	return &keyStore[int32]{budget: budget, scoreType: p, hasRivalScores: paired}
}

func (s *keyStore[K]) getRunSet(signIndex sign) *runstore.RunSet[K] {
	if s.runSets[signIndex] == nil {
		s.runSets[signIndex] = runstore.NewRunSet[K](s.budget, s.hasRivalScores)
	}
	return s.runSets[signIndex]
}

// encodeBatchLength is the number of rows encoded at a time, which fit the L1 cache.
const encodeBatchLength = 1024

func (s *keyStore[K]) add(rows *Rows) error {
	scores := kernel.ViewAs[K](rows.Scores)
	payload := rows.Weights
	if rows.Scores32 != nil {
		scores = kernel.ViewAs[K](rows.Scores32)
	}
	if s.hasRivalScores {
		payload = rows.Rival
	}
	pool := &encodeBufferPools[kernel.ToInt(kernel.Is64Bit[K]())]
	buffers := pool.Get().(*encodeBuffers[K])
	defer pool.Put(buffers)
	negativeKeys := buffers.encoded[negativeSign][:]
	nonNegativeKeys := buffers.encoded[nonNegativeSign][:]
	for start := 0; start < len(scores); start += encodeBatchLength {
		end := min(start+encodeBatchLength, len(scores))
		negatives := kernel.EncodeKeys(negativeKeys, nonNegativeKeys, scores[start:end], rows.Labels[start:end])
		batches := [2]keyBatch[K]{{keys: negativeKeys[:negatives]}, {keys: nonNegativeKeys[:end-start-negatives]}}
		if payload != nil {
			buffers.splitPayload(&batches, scores[start:end], payload[start:end], s.hasRivalScores)
		}
		for signIndex := range batches {
			if len(batches[signIndex].keys) > 0 {
				if err := s.getRunSet(sign(signIndex)).Add(batches[signIndex].keys, batches[signIndex].payload); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// keyBatch is the keys of one sign, with their optional payload.
type keyBatch[K kernel.Key] struct {
	keys    []K
	payload []float64
}

// splitPayload divides payload between the two signs. Unless keepZeros is set, it drops rows of weight
// 0.
func (b *encodeBuffers[K]) splitPayload(batches *[2]keyBatch[K], scores []K, payload []float64, keepZeros bool) {
	if len(batches[negativeSign].keys) == 0 && (keepZeros || !slices.Contains(payload, 0)) {
		batches[nonNegativeSign].payload = payload
		return
	}
	var read, kept [2]int
	for i, value := range payload {
		signIndex := kernel.ToInt(scores[i] >= 0 || scores[i] == kernel.GetMinKey[K]())
		b.encoded[signIndex][kept[signIndex]] = b.encoded[signIndex][read[signIndex]]
		b.encodedPayload[signIndex][kept[signIndex]] = value
		read[signIndex]++
		kept[signIndex] += kernel.ToInt(value != 0 || keepZeros)
	}
	for signIndex, n := range kept {
		batches[signIndex] = keyBatch[K]{keys: b.encoded[signIndex][:n], payload: b.encodedPayload[signIndex][:n]}
	}
}

func (s *keyStore[K]) merge(other store, takeOwnership bool) error {
	for signIndex, source := range other.(*keyStore[K]).runSets {
		if source != nil {
			if err := s.getRunSet(sign(signIndex)).Merge(source, takeOwnership); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *keyStore[K]) visitRows(visit func(*Rows) error) error {
	var scores [encodeBatchLength]K
	var labels [encodeBatchLength]bool
	for signIndex, p := range s.runSets {
		mask := kernel.GetScoreMask[K](sign(signIndex) == negativeSign)
		err := p.VisitRuns(func(keys []K, values []float64) error {
			for start := 0; start < len(keys); start += encodeBatchLength {
				n := min(encodeBatchLength, len(keys)-start)
				for i, key := range keys[start : start+n] {
					scores[i] = kernel.DecodeScoreBits(key, mask)
					labels[i] = key&1 == 1
				}
				rows := s.buildRows(scores[:n], labels[:n], kernel.SliceColumn(values, start, start+n))
				if err := visit(&rows); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *keyStore[K]) buildRows(scores []K, labels []bool, values []float64) Rows {
	rows := Rows{Labels: labels, Weights: values, IsFloat16: s.scoreType == Float16}
	if s.hasRivalScores {
		rows.Weights = nil
		rows.Rival = values
	}
	if kernel.Is64Bit[K]() {
		rows.Scores = kernel.ViewAs[float64](scores)
	} else {
		rows.Scores32 = kernel.ViewAs[float32](scores)
	}
	return rows
}

func (s *keyStore[K]) splitIntoRanges(threads int, isForRanking bool) (all []scoreRange, err error) {
	for signIndex, p := range s.runSets {
		if p == nil {
			continue
		}
		ranges, err := p.SplitIntoRanges(threads, isForRanking)
		if err != nil {
			return nil, err
		}
		for i := range ranges {
			all = append(all, signedRange[K]{Range: &ranges[i], sign: sign(signIndex)})
		}
	}
	return all, nil
}

func (s *keyStore[K]) getEntryCount() (entries int) {
	for _, p := range s.runSets {
		if p != nil {
			entries += p.GetEntryCount()
		}
	}
	return entries
}

func (s *keyStore[K]) release() {
	for _, p := range s.runSets {
		if p != nil {
			p.Release()
		}
	}
}
