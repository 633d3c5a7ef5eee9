//go:build !amd64

package kernel

func detectInstructionSet() instructionSet { return portable }

// The portable implementations never call these.
const noVectors = "kernel: no vector implementation on this architecture"

func partitionVector[K Key](_, _ []K, _ K) int                                  { panic(noVectors) }
func sortSmallVector[K Key](_, _ []K)                                           { panic(noVectors) }
func countOddVector[K Key]([]K) int                                             { panic(noVectors) }
func hasNaNVector[F Float]([]F) bool                                            { panic(noVectors) }
func ratioVector(_, _, _, _, _ *float64, _ int, _ *[2][4]float64)               { panic(noVectors) }
func dotVector(_, _ *float64, _ int) float64                                    { panic(noVectors) }
func largestVector(_ *float64, _ int, _, _ float64) float64                     { panic(noVectors) }
func stepsVector(_, _, _ *float64, _ int, _ float64)                            { panic(noVectors) }
func momentsVector(_, _, _ *float64, _ int, _, _, _ float64) (float64, float64) { panic(noVectors) }
func cellsVector[F Float](_ []int32, _ []F, _, _, _ float64)                    { panic(noVectors) }
func binUniformVector[F Float]([]int32, []F, []bool, []float64, *[6]float64)    { panic(noVectors) }
func encodeVector[K Key](_, _ []K, _ []bool) bool                               { panic(noVectors) }
func distinctVector[K Key](_, _, _ *float64, _ []K, _ K, _, _ int) (int, int)   { panic(noVectors) }
func highestVector([]int32, *[16]uint32)                                        { panic(noVectors) }
func translateVector(_, _ []int32, _ *[16]int32)                                { panic(noVectors) }
func matchVector([]bool, []int32, int32)                                        { panic(noVectors) }

func matchRangeVector[T Number](_ []uint64, _ []T, _, _ T) int { panic(noVectors) }
func lookupBitsVector([]uint64, []int32, []uint64)             { panic(noVectors) }
func compressVector[K Key](_, _ []K, _ []uint64) int           { panic(noVectors) }
func extractBitsVector(_, _ uint64) uint64                     { panic(noVectors) }
func indexBytesVector([]int32, []byte, byte, int) int          { panic(noVectors) }
func decodeRunsVector([]int32, []byte, uint) (int, int)        { panic(noVectors) }
func scanDecimalsVector([]Decimal, string, []Span, byte)       { panic(noVectors) }
