// Command gen writes the AVX2 kernels. It is a module of its own, so that
// users of Ballast do not depend on avo.
package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	vectorBytes = 32
	widestStrip = 8 // vectors held in registers at once
)

func main() {
	ConstraintExpr("!purego")
	dot()
	addScaled()
	mulVec()
	rankOne()
	rowKernels()
	Generate()
}

func base(name string) reg.Register { return Load(Param(name).Base(), GP64()) }

// byteLength loads the size in bytes of the slice x.
func byteLength() reg.Register {
	size := Load(Param("x").Len(), GP64())
	SHLQ(Imm(3), size)
	return size
}

// loop emits body for each offset from 0 up to size.
func loop(label string, size reg.Register, step uint64, body func(offset reg.Register)) {
	offset := GP64()
	XORQ(offset, offset)
	JMP(LabelRef(label + "Test"))
	Label(label)
	body(offset)
	ADDQ(Imm(step), offset)
	Label(label + "Test")
	CMPQ(offset, size)
	JLT(LabelRef(label))
}

func at(pointer, offset reg.Register) Mem { return Mem{Base: pointer, Index: offset, Scale: 1} }

func finish() {
	VZEROUPPER()
	RET()
}

func dot() {
	TEXT("dotAVX2", NOSPLIT, "func(x, y []float64) float64")
	Pragma("noescape")
	x, y, sum := base("x"), base("y"), YMM()
	VXORPD(sum, sum, sum)
	loop("vector", byteLength(), vectorBytes, func(offset reg.Register) {
		v := YMM()
		VMOVUPD(at(x, offset), v)
		VFMADD231PD(at(y, offset), v, sum)
	})
	total := XMM()
	VEXTRACTF128(Imm(1), sum, total)
	VADDPD(sum.AsX(), total, total)
	VHADDPD(total, total, total)
	VZEROUPPER()
	Store(total, ReturnIndex(0))
	RET()
}

func addScaled() {
	TEXT("addScaledAVX2", NOSPLIT, "func(dst, x []float64, scale float64)")
	Pragma("noescape")
	dst, x, scale := base("dst"), base("x"), YMM()
	VBROADCASTSD(Load(Param("scale"), XMM()), scale)
	loop("vector", byteLength(), vectorBytes, func(offset reg.Register) {
		v := YMM()
		VMOVUPD(at(dst, offset), v)
		VFMADD231PD(at(x, offset), scale, v)
		VMOVUPD(v, at(dst, offset))
	})
	finish()
}

// strips walks the matrix m in strips of columns, each as wide as fits in the
// registers. For each it emits strip, which gets those registers, the strip's
// offset, and a loop over the rows at which x is not zero.
func strips(strip func(held []reg.VecVirtual, column reg.Register, rows func(body func(row, xi Mem)))) {
	m, x, size := base("m"), base("x"), byteLength()
	column, left := GP64(), GP64()
	XORQ(column, column)
	Label("strip")
	MOVQ(size, left)
	SUBQ(column, left)
	for width := widestStrip; width >= 1; width-- {
		CMPQ(left, U32(width*vectorBytes))
		JGE(LabelRef(fmt.Sprint("width", width)))
	}
	finish()
	for width := widestStrip; width >= 1; width-- {
		Label(fmt.Sprint("width", width))
		held := make([]reg.VecVirtual, width)
		for i := range held {
			held[i] = YMM()
		}
		strip(held, column, func(body func(row, xi Mem)) {
			row, next := GP64(), fmt.Sprint("next", width)
			LEAQ(at(m, column), row)
			loop(fmt.Sprint("row", width), size, 8, func(offset reg.Register) {
				CMPQ(at(x, offset), Imm(0))
				JEQ(LabelRef(next))
				body(Mem{Base: row}, at(x, offset))
				Label(next)
				ADDQ(size, row)
			})
		})
		ADDQ(U32(width*vectorBytes), column)
		JMP(LabelRef("strip"))
	}
}

func mulVec() {
	TEXT("mulVecAVX2", NOSPLIT, "func(dst, m, x []float64)")
	Pragma("noescape")
	dst := base("dst")
	strips(func(sums []reg.VecVirtual, column reg.Register, rows func(func(row, xi Mem))) {
		for _, sum := range sums {
			VXORPD(sum, sum, sum)
		}
		rows(func(row, xi Mem) {
			factor := YMM()
			VBROADCASTSD(xi, factor)
			for i, sum := range sums {
				VFMADD231PD(row.Offset(i*vectorBytes), factor, sum)
			}
		})
		for i, sum := range sums {
			VMOVUPD(sum, at(dst, column).Offset(i*vectorBytes))
		}
	})
}

func rankOne() {
	TEXT("rankOneAVX2", NOSPLIT, "func(m, x []float64, scale float64)")
	Pragma("noescape")
	x, scale := base("x"), YMM()
	VBROADCASTSD(Load(Param("scale"), XMM()), scale)
	strips(func(scaled []reg.VecVirtual, column reg.Register, rows func(func(row, xi Mem))) {
		for i, v := range scaled {
			VMULPD(at(x, column).Offset(i*vectorBytes), scale, v)
		}
		rows(func(row, xi Mem) {
			factor := YMM()
			VBROADCASTSD(xi, factor)
			for i, v := range scaled {
				sum := YMM()
				VMOVUPD(row.Offset(i*vectorBytes), sum)
				VFMADD231PD(v, factor, sum)
				VMOVUPD(sum, row.Offset(i*vectorBytes))
			}
		})
	})
}
