package main

import "fmt"

// emitFloatKernels writes the loops over columns of doubles. Each takes whole steps of 16 values.
func (e *emitter) emitFloatKernels() {
	e.emitRatio()
	e.emitMoments()
	e.emitDot()
	e.emitMax()
	e.emitSteps()
	e.emitCells("32", "VCVTPS2PD", 4)
	e.emitCells("64", "VMOVUPD", 8)
	e.emitUniformBins("32", "VCVTPS2PD", 4)
	e.emitUniformBins("64", "VMOVUPD", 8)
	e.emitHasNaN("32", "PS", 4)
	e.emitHasNaN("64", "PD", 8)
}

// emitLoop repeats body for each vector of a step, with its number and byte offset. AX counts values.
func (e *emitter) emitLoop(vectors, valueBytes int, body func(i int, offset func(base string) string)) {
	e.emit("XORQ AX, AX\nPCALIGN $32\nloop:")
	for i := range vectors {
		body(i, func(base string) string { return fmt.Sprintf("%d(%s)(AX*%d)", i*e.bytes, base, valueBytes) })
	}
	e.emit("ADDQ $%d, AX\nCMPQ AX, CX\nJB loop", vectors*e.bytes/valueBytes)
}

// loadArguments loads the leading 8-byte arguments into the given registers: name, register, name ...
func (e *emitter) loadArguments(pairs ...string) {
	for i := 0; i < len(pairs); i += 2 {
		e.emit("MOVQ %s+%d(FP), %s", pairs[i], 4*i, pairs[i+1])
	}
}

func (e *emitter) zeroRegisters(first, count int) {
	for i := first; i < first+count; i++ {
		e.emit("VXORPS V%d, V%[1]d, V%[1]d", i)
	}
}

// emitReduction combines the lanes of a register and of the next one, and stores the result.
func (e *emitter) emitReduction(op string, reg int, result string) {
	e.emit("%s V%d, V%d, V%[3]d", op, reg+1, reg)
	if e.instructionSet == avx512 {
		e.emit("VEXTRACTF64X4 $1, Z%d, Y14\n%s Y14, Y%[1]d, Y%[1]d", reg, op)
	}
	e.emit(`VEXTRACTF128 $1, Y%d, X14
		%s X14, X%[1]d, X%[1]d
		VPERMILPD $1, X%[1]d, X14
		%[2]s X14, X%[1]d, X%[1]d
		VMOVSD X%[1]d, %[3]s`, reg, op, result)
}

func (e *emitter) emitRatio() {
	e.beginFunction("ratio", "(out, a, b, c, d *float64, n int, factors *[2][4]float64)", 56)
	e.loadArguments("out", "DI", "a", "R8", "b", "R9", "c", "R10", "d", "R11", "n", "CX", "factors", "DX")
	for i := range 8 {
		e.emit("VBROADCASTSD %d(DX), V%d", 8*i, i)
	}
	e.emitLoop(1, 8, func(_ int, offset func(string) string) {
		e.emit("VMOVUPD %s, V10\nVMULPD V10, V0, V8\nVMULPD V10, V4, V9", offset("R8"))
		for i, column := range []string{"R9", "R10", "R11"} {
			e.emit("VMOVUPD %s, V10\nVFMADD231PD V10, V%d, V8\nVFMADD231PD V10, V%d, V9", offset(column), i+1, i+5)
		}
		e.emit("VDIVPD V9, V8, V8\nVMOVUPD V8, %s", offset("DI"))
	})
	e.emitReturn()
}

func (e *emitter) emitMoments() {
	e.beginFunction("moments", "(w, x, y *float64, n int, a, b, shift float64) (first, second float64)", 72)
	e.loadArguments("w", "R8", "x", "R9", "y", "R10", "n", "CX")
	e.emit("VBROADCASTSD a+32(FP), V4\nVBROADCASTSD b+40(FP), V5\nVBROADCASTSD shift+48(FP), V6")
	e.zeroRegisters(0, 4)
	e.emitLoop(2, 8, func(i int, offset func(string) string) {
		e.emit(`VMOVUPD %s, V7
			VFMSUB213PD V6, V4, V7
			VFMADD231PD %s, V5, V7
			VMULPD %s, V7, V8
			VADDPD V8, V%d, V%[4]d
			VFMADD231PD V8, V7, V%d`, offset("R9"), offset("R10"), offset("R8"), i, i+2)
	})
	e.emitReduction("VADDPD", 0, "first+56(FP)")
	e.emitReduction("VADDPD", 2, "second+64(FP)")
	e.emitReturn()
}

func (e *emitter) emitDot() {
	e.beginFunction("dot", "(x, y *float64, n int) float64", 32)
	e.loadArguments("x", "R8", "y", "R9", "n", "CX")
	e.zeroRegisters(0, 2)
	e.emitLoop(2, 8, func(i int, offset func(string) string) {
		e.emit("VMOVUPD %s, V2\nVFMADD231PD %s, V2, V%d", offset("R8"), offset("R9"), i)
	})
	e.emitReduction("VADDPD", 0, "ret+24(FP)")
	e.emitReturn()
}

// emitMax relies on VMAXPD giving its second source, the running maximum, when the first is NaN.
func (e *emitter) emitMax() {
	e.beginFunction("largest", "(x *float64, n int, sign, floor float64) float64", 40)
	e.loadArguments("x", "R8", "n", "CX")
	e.emit("VBROADCASTSD sign+16(FP), V3\nVBROADCASTSD floor+24(FP), V0\nVMOVAPD V0, V1")
	e.emitLoop(2, 8, func(i int, offset func(string) string) {
		e.emit("VMULPD %s, V3, V2\nVMAXPD V%d, V2, V%[2]d", offset("R8"), i)
	})
	e.emitReduction("VMAXPD", 0, "ret+32(FP)")
	e.emitReturn()
}

func (e *emitter) emitSteps() {
	e.beginFunction("steps", "(step, rest, below *float64, n int, total float64)", 40)
	e.loadArguments("step", "R8", "rest", "R9", "below", "R10", "n", "CX")
	e.emit("VBROADCASTSD total+32(FP), V0\nLEAQ 8(R10), R11")
	e.emitLoop(1, 8, func(_ int, offset func(string) string) {
		e.emit(`VMOVUPD %s, V1
			VMOVUPD %s, V2
			VSUBPD V1, V2, V2
			VSUBPD V1, V0, V1
			VMOVUPD V2, %s
			VMOVUPD V1, %s`, offset("R10"), offset("R11"), offset("R8"), offset("R9"))
	})
	e.emitReturn()
}

func (e *emitter) emitHasNaN(bits, suffix string, valueBytes int) {
	e.beginFunction("hasNaN"+bits, "(x *float"+bits+", n int) bool", 17)
	e.loadArguments("x", "R8", "n", "CX")
	e.emit("%s", e.selectSyntax("VXORPS V0, V0, V0", "KXORW K1, K1, K1"))
	e.emitLoop(1, valueBytes, func(_ int, offset func(string) string) {
		e.emit("VMOVUPS %s, V1", offset("R8"))
		e.emit(e.selectSyntax("VCMP%s $3, V1, V1, V1\nVORPS V1, V0, V0", "VCMP%s $3, V1, V1, K2\nKORW K2, K1, K1"), suffix)
	})
	e.emit("%s", e.selectSyntax("VPTEST V0, V0", "KORTESTW K1, K1"))
	e.emit("SETNE ret+16(FP)")
	e.emitReturn()
}

func (e *emitter) emitCells(bits, load string, valueBytes int) {
	e.beginFunction("cells"+bits, "(out *int32, x *float"+bits+", n int, low, scale, last float64)", 48)
	e.loadArguments("out", "DI", "x", "SI", "n", "CX")
	e.emit(`VBROADCASTSD low+24(FP), V0
		VBROADCASTSD scale+32(FP), V1
		VBROADCASTSD last+40(FP), V2
		VXORPS V3, V3, V3
		XORQ AX, AX
		PCALIGN $32
		loop:
		%s (SI)(AX*%d), V4
		VSUBPD V0, V4, V4
		VMULPD V1, V4, V4
		VMAXPD V3, V4, V4
		VMINPD V2, V4, V4`, load, valueBytes)
	e.emit("%s", e.selectSyntax("VCVTTPD2DQY Y4, X4\nVMOVUPS X4, (DI)(AX*4)", "VCVTTPD2DQ Z4, Y4\nVMOVUPS Y4, (DI)(AX*4)"))
	e.emit("ADDQ $%d, AX\nCMPQ AX, CX\nJB loop", e.bytes/8)
	e.emitReturn()
}

// emitUniformBins locates values among bounds that are evenly spaced. A value's distance from the nearest
// bound's place says which side it is on. Only where that is tiny is the bound itself fetched,
// and from then on always, since rounded scores would make that branch a coin toss.
func (e *emitter) emitUniformBins(bits, load string, valueBytes int) {
	e.beginFunction("binUniform"+bits, "(out *int32, x *float"+bits+", labels *bool, n int, bounds *float64, spacing *[6]float64)", 48)
	e.loadArguments("out", "DI", "x", "SI", "labels", "R8", "n", "CX", "bounds", "R9", "spacing", "DX")
	for i := range 6 { // low, scale, least, most, doubt squared, one
		e.emit("VBROADCASTSD %d(DX), V%d", 8*i, i)
	}
	e.zeroRegisters(6, 1)
	half := e.selectSyntax("X", "Y")
	e.emit(`XORQ AX, AX
		PCALIGN $32
		loop:
		%s (SI)(AX*%d), V7
		VSUBPD V0, V7, V8
		VMULPD V1, V8, V8
		VMAXPD V2, V8, V8
		VMINPD V3, V8, V8
		%s $0, V8, V9
		VSUBPD V9, V8, V8
		VMULPD V8, V8, V10`, load, valueBytes, e.selectSyntax("VROUNDPD", "VRNDSCALEPD"))
	e.emit("%s", e.selectSyntax(`VCMPPD $1, V4, V10, V10
		VCMPPD $13, V6, V8, V8
		VPTEST V10, V10
		JZ sure
		VCVTTPD2DQY Y9, X11
		VPCMPEQD V10, V10, V10
		VXORPS V12, V12, V12
		VGATHERDPD V10, (R9)(X11*8), V12
		VCMPPD $13, V12, V7, V8
		VMOVAPD V5, V4
		sure:
		VANDPD V5, V8, V8
		VADDPD V8, V9, V9
		VCVTTPD2DQY Y9, X9`, `VCMPPD $1, V4, V10, K2
		VCMPPD $13, V6, V8, K1
		KORTESTB K2, K2
		JZ sure
		VCVTTPD2DQ Z9, Y11
		KXNORB K2, K2, K2
		VXORPS V12, V12, V12
		VGATHERDPD (R9)(Y11*8), K2, V12
		VCMPPD $13, V12, V7, K1
		VMOVAPD V5, V4
		sure:
		VADDPD V5, V9, K1, V9
		VCVTTPD2DQ Z9, Y9`))
	e.emit(`VPMOVZXBD (R8)(AX*1), %s10
		VPADDD %[1]s9, %[1]s9, %[1]s9
		VPADDD %[1]s10, %[1]s9, %[1]s9
		VMOVUPS %[1]s9, (DI)(AX*4)
		ADDQ $%d, AX
		CMPQ AX, CX
		JB loop`, half, e.bytes/8)
	e.emitReturn()
}
