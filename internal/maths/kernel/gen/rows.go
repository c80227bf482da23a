package main

import (
	"strings"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A row of 64 float32 fills half of the registers.
const (
	rowVectors = 8
	rowShift   = 8 // log₂ of its bytes
	entryBytes = 8
)

func rowKernels() {
	gather()
	scatter()
	project()
	rectify()
	gate()
	step()
}

// spelled gives the types for which package kernel has aliases.
var spelled = strings.NewReplacer(
	"Row", "[64]float32",
	"Entry", "struct{ Row uint32; Value float32 }",
	"Pace", "struct{ Rate, Keep, Smoothing, Floor, Averaging float32 }",
)

func text(name, signature string) {
	TEXT(name, NOSPLIT, spelled.Replace(signature))
	Pragma("noescape")
}

func pointer(name string) Mem { return Mem{Base: Load(Param(name), GP64())} }

func vector(row Mem, i int) Mem { return row.Offset(i * vectorBytes) }

// hold emits fill for each of the registers that hold a row.
func hold(fill func(i int, v reg.VecVirtual)) (held [rowVectors]reg.VecVirtual) {
	for i := range held {
		held[i] = YMM()
		fill(i, held[i])
	}
	return held
}

func holdParam(name string) [rowVectors]reg.VecVirtual {
	row := pointer(name)
	return hold(func(i int, v reg.VecVirtual) { VMOVUPS(vector(row, i), v) })
}

// eachEntry emits body for the row and the value of each entry.
func eachEntry(body func(row, value Mem)) {
	rows, entries, size := base("rows"), base("entries"), Load(Param("entries").Len(), GP64())
	SHLQ(Imm(3), size)
	loop("entry", size, entryBytes, func(offset reg.Register) {
		row := GP64()
		MOVL(at(entries, offset), row.As32())
		SHLQ(Imm(rowShift), row)
		ADDQ(rows, row)
		body(Mem{Base: row}, at(entries, offset).Offset(4))
	})
}

func broadcast(value Mem) reg.VecVirtual {
	v := YMM()
	VBROADCASTSS(value, v)
	return v
}

func gather() {
	text("gatherAVX2", "func(dst *Row, rows []Row, entries []Entry)")
	sums := hold(func(_ int, v reg.VecVirtual) { VXORPS(v, v, v) })
	eachEntry(func(row, value Mem) {
		factor := broadcast(value)
		for i, sum := range sums {
			VFMADD231PS(vector(row, i), factor, sum)
		}
	})
	dst := pointer("dst")
	for i, sum := range sums {
		VMOVUPS(sum, vector(dst, i))
	}
	finish()
}

func scatter() {
	text("scatterAVX2", "func(rows []Row, entries []Entry, x *Row)")
	x := holdParam("x")
	eachEntry(func(row, value Mem) {
		factor := broadcast(value)
		for i, v := range x {
			sum := YMM()
			VMOVUPS(vector(row, i), sum)
			VFMADD231PS(v, factor, sum)
			VMOVUPS(sum, vector(row, i))
		}
	})
	finish()
}

func project() {
	text("projectAVX2", "func(dst []float32, rows []Row, entries []Entry, x *Row)")
	dst, x := base("dst"), holdParam("x")
	eachEntry(func(row, _ Mem) {
		sums := [2]reg.VecVirtual{YMM(), YMM()}
		for i, v := range x {
			if i < len(sums) {
				VMULPS(vector(row, i), v, sums[i])
			} else {
				VFMADD231PS(vector(row, i), v, sums[i%2])
			}
		}
		VADDPS(sums[1], sums[0], sums[0])
		total, half := XMM(), XMM()
		VEXTRACTF128(Imm(1), sums[0], total)
		VADDPS(sums[0].AsX(), total, total)
		VMOVHLPS(total, total, half)
		VADDPS(half, total, total)
		VMOVSHDUP(total, half)
		VADDSS(half, total, total)
		VMOVSS(total, Mem{Base: dst})
		ADDQ(Imm(4), dst)
	})
	finish()
}

func rectify() {
	text("rectifyAVX2", "func(x, floor *Row)")
	x, floor := pointer("x"), pointer("floor")
	for i := range rowVectors {
		v := YMM()
		VMOVUPS(vector(x, i), v)
		VMAXPS(vector(floor, i), v, v)
		VMOVUPS(v, vector(x, i))
	}
	finish()
}

func gate() {
	const greater = 0x1e
	text("gateAVX2", "func(dst, x, floor *Row)")
	dst, x, floor := pointer("dst"), pointer("x"), pointer("floor")
	for i := range rowVectors {
		v := YMM()
		VMOVUPS(vector(x, i), v)
		VCMPPS(Imm(greater), vector(floor, i), v, v)
		VANDPS(vector(dst, i), v, v)
		VMOVUPS(v, vector(dst, i))
	}
	finish()
}

func step() {
	text("stepAVX2", "func(weights, gradient, squares, average *Row, p *Pace)")
	weights, gradient, squares, average, p := pointer("weights"), pointer("gradient"), pointer("squares"), pointer("average"), pointer("p")
	rate, keep, smoothing, floor, averaging := broadcast(p), broadcast(p.Offset(4)), broadcast(p.Offset(8)), broadcast(p.Offset(12)), broadcast(p.Offset(16))
	zero := YMM()
	VXORPS(zero, zero, zero)
	for i := range rowVectors {
		g, s, w, t := YMM(), YMM(), YMM(), YMM()
		VMOVUPS(vector(gradient, i), g)
		VMOVUPS(zero, vector(gradient, i))
		VMOVUPS(vector(squares, i), s)
		VSUBPS(s, floor, t)
		VFMADD231PS(g, g, t)
		VFMADD231PS(t, smoothing, s)
		VMOVUPS(s, vector(squares, i))

		VSQRTPS(s, s)
		VDIVPS(s, g, g)
		VMULPS(vector(weights, i), keep, w)
		VFNMADD231PS(g, rate, w)
		VMOVUPS(w, vector(weights, i))

		VMOVUPS(vector(average, i), t)
		VSUBPS(t, w, w)
		VFMADD231PS(w, averaging, t)
		VMOVUPS(t, vector(average, i))
	}
	finish()
}
