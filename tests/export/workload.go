// Writes real CPU and heap profiles of itself to the two files that it is given.
package main

import (
	"os"
	"runtime"
	"runtime/pprof"
)

var kept [][]byte
var sink uint64

func mix(x uint64) uint64 { return (x ^ x>>7) * 0x9e3779b97f4a7c15 }

//go:noinline
func spin(rounds int) {
	x := uint64(1)
	for i := 0; i < rounds; i++ {
		x = mix(x)
	}
	sink = x
}

//go:noinline
func hoard() { kept = append(kept, make([]byte, 8<<20)) }

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func main() {
	cpu, err := os.Create(os.Args[1])
	must(err)
	must(pprof.StartCPUProfile(cpu))
	spin(200000000)
	pprof.StopCPUProfile()

	hoard()
	runtime.GC()
	heap, err := os.Create(os.Args[2])
	must(err)
	must(pprof.WriteHeapProfile(heap))
}
