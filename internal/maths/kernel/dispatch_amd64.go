//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

//go:generate go run -C gen . -out ../avx2_amd64.s -stubs ../avx2_amd64.go -pkg kernel

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasFMA
