package kernel

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

func detectInstructionSet() instructionSet {
	x := &cpu.X86
	switch {
	case !x.HasAVX2 || !x.HasFMA || !x.HasBMI2 || !x.HasPOPCNT:
		return portable
	case x.HasAVX512F && x.HasAVX512DQ && x.HasAVX512BW && x.HasAVX512VL:
		return avx512
	}
	return avx2
}

func getDataPointer[To, From any](s []From) *To { return (*To)(unsafe.Pointer(unsafe.SliceData(s))) }

func partitionVector[K Key](dst, src []K, pivot K) int {
	switch {
	case Is64Bit[K]() && activeInstructionSet == avx512:
		return partition64AVX512(getDataPointer[int64](dst), getDataPointer[int64](src), len(src), int64(pivot))
	case Is64Bit[K]():
		return partition64AVX2(getDataPointer[int64](dst), getDataPointer[int64](src), len(src), int64(pivot))
	case activeInstructionSet == avx512:
		return partition32AVX512(getDataPointer[int32](dst), getDataPointer[int32](src), len(src), int32(pivot))
	}
	return partition32AVX2(getDataPointer[int32](dst), getDataPointer[int32](src), len(src), int32(pivot))
}

func sortSmallVector[K Key](dst, src []K) {
	switch {
	case Is64Bit[K]() && activeInstructionSet == avx512:
		sortSmall64AVX512(getDataPointer[int64](dst), getDataPointer[int64](src), len(src))
	case Is64Bit[K]():
		sortSmall64AVX2(getDataPointer[int64](dst), getDataPointer[int64](src), len(src))
	case activeInstructionSet == avx512:
		sortSmall32AVX512(getDataPointer[int32](dst), getDataPointer[int32](src), len(src))
	default:
		sortSmall32AVX2(getDataPointer[int32](dst), getDataPointer[int32](src), len(src))
	}
}

func countOddVector[K Key](keys []K) (count int) {
	var lanes [16]int32
	switch {
	case Is64Bit[K]() && activeInstructionSet == avx512:
		countOdd64AVX512(getDataPointer[int64](keys), len(keys), &lanes)
	case Is64Bit[K]():
		countOdd64AVX2(getDataPointer[int64](keys), len(keys), &lanes)
	case activeInstructionSet == avx512:
		countOdd32AVX512(getDataPointer[int32](keys), len(keys), &lanes)
	default:
		countOdd32AVX2(getDataPointer[int32](keys), len(keys), &lanes)
	}
	for _, lane := range lanes {
		count += int(lane)
	}
	return count
}

func hasNaNVector[F Float](x []F) bool {
	switch {
	case Is64Bit[F]() && activeInstructionSet == avx512:
		return hasNaN64AVX512(getDataPointer[float64](x), len(x))
	case Is64Bit[F]():
		return hasNaN64AVX2(getDataPointer[float64](x), len(x))
	case activeInstructionSet == avx512:
		return hasNaN32AVX512(getDataPointer[float32](x), len(x))
	}
	return hasNaN32AVX2(getDataPointer[float32](x), len(x))
}

func ratioVector(out, a, b, c, d *float64, n int, factors *[2][4]float64) {
	if activeInstructionSet == avx512 {
		ratioAVX512(out, a, b, c, d, n, factors)
	} else {
		ratioAVX2(out, a, b, c, d, n, factors)
	}
}

func momentsVector(w, x, y *float64, n int, a, b, shift float64) (float64, float64) {
	if activeInstructionSet == avx512 {
		return momentsAVX512(w, x, y, n, a, b, shift)
	}
	return momentsAVX2(w, x, y, n, a, b, shift)
}

func dotVector(x, y *float64, n int) float64 {
	if activeInstructionSet == avx512 {
		return dotAVX512(x, y, n)
	}
	return dotAVX2(x, y, n)
}

func largestVector(x *float64, n int, sign, floor float64) float64 {
	if activeInstructionSet == avx512 {
		return largestAVX512(x, n, sign, floor)
	}
	return largestAVX2(x, n, sign, floor)
}

func stepsVector(step, rest, below *float64, n int, total float64) {
	if activeInstructionSet == avx512 {
		stepsAVX512(step, rest, below, n, total)
	} else {
		stepsAVX2(step, rest, below, n, total)
	}
}

func cellsVector[F Float](out []int32, x []F, low, scale, last float64) {
	switch {
	case Is64Bit[F]() && activeInstructionSet == avx512:
		cells64AVX512(&out[0], getDataPointer[float64](x), len(x), low, scale, last)
	case Is64Bit[F]():
		cells64AVX2(&out[0], getDataPointer[float64](x), len(x), low, scale, last)
	case activeInstructionSet == avx512:
		cells32AVX512(&out[0], getDataPointer[float32](x), len(x), low, scale, last)
	default:
		cells32AVX2(&out[0], getDataPointer[float32](x), len(x), low, scale, last)
	}
}

func binUniformVector[F Float](out []int32, x []F, labels []bool, bounds []float64, spacing *[6]float64) {
	switch {
	case Is64Bit[F]() && activeInstructionSet == avx512:
		binUniform64AVX512(&out[0], getDataPointer[float64](x), &labels[0], len(x), &bounds[0], spacing)
	case Is64Bit[F]():
		binUniform64AVX2(&out[0], getDataPointer[float64](x), &labels[0], len(x), &bounds[0], spacing)
	case activeInstructionSet == avx512:
		binUniform32AVX512(&out[0], getDataPointer[float32](x), &labels[0], len(x), &bounds[0], spacing)
	default:
		binUniform32AVX2(&out[0], getDataPointer[float32](x), &labels[0], len(x), &bounds[0], spacing)
	}
}

func encodeVector[K Key](out, scores []K, labels []bool) (signed bool) {
	switch {
	case Is64Bit[K]() && activeInstructionSet == avx512:
		return encode64AVX512(getDataPointer[int64](out), getDataPointer[int64](scores), &labels[0], len(scores))
	case Is64Bit[K]():
		return encode64AVX2(getDataPointer[int64](out), getDataPointer[int64](scores), &labels[0], len(scores))
	case activeInstructionSet == avx512:
		return encode32AVX512(getDataPointer[int32](out), getDataPointer[int32](scores), &labels[0], len(scores))
	}
	return encode32AVX2(getDataPointer[int32](out), getDataPointer[int32](scores), &labels[0], len(scores))
}

func distinctVector[K Key](scores, positives, negatives *float64, keys []K, mask K, odd, all int) (kept, odds int) {
	wide := getDataPointer[int64](keys)
	narrow := getDataPointer[int32](keys)
	switch {
	case Is64Bit[K]() && activeInstructionSet == avx512:
		return distinct64AVX512(scores, positives, negatives, wide, len(keys), int64(mask), int64(odd), int64(all))
	case Is64Bit[K]():
		return distinct64AVX2(scores, positives, negatives, wide, len(keys), int64(mask), int64(odd), int64(all))
	case activeInstructionSet == avx512:
		return distinct32AVX512(scores, positives, negatives, narrow, len(keys), int64(mask), int64(odd), int64(all))
	}
	return distinct32AVX2(scores, positives, negatives, narrow, len(keys), int64(mask), int64(odd), int64(all))
}

func highestVector(codes []int32, lanes *[16]uint32) {
	if activeInstructionSet == avx512 {
		highestAVX512(&codes[0], len(codes), lanes)
	} else {
		highestAVX2(&codes[0], len(codes), lanes)
	}
}

func translateVector(out, codes []int32, table *[16]int32) {
	if activeInstructionSet == avx512 {
		translateAVX512(&out[0], &codes[0], len(codes), table)
	} else {
		translateAVX2(&out[0], &codes[0], len(codes), table)
	}
}

func matchVector(out []bool, codes []int32, code int32) {
	if activeInstructionSet == avx512 {
		matchAVX512(&out[0], &codes[0], len(codes), int(code))
	} else {
		matchAVX2(&out[0], &codes[0], len(codes), int(code))
	}
}
