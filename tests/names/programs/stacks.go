// Works on each kind of stack that Go has: a goroutine's, the system's, and that of C code.
package main

/*
__attribute__((noinline)) void spin_in_c(long turns) {
	for (long turn = 0; turn < turns; turn++) __asm__ volatile("");
}
*/
import "C"
import "runtime"

//go:noinline
func grind(state uint64) uint64 {
	for turn := uint64(0); turn < 100000000; turn++ {
		state = (state ^ state>>7) * (turn | 1)
	}
	return state
}

//go:noinline
func worker(done chan uint64) {
	done <- grind(1)
}

//go:noinline
func onSystemStack() {
	callers := make([]uintptr, 16)
	for turn := 0; turn < 300000; turn++ {
		runtime.Callers(0, callers)
	}
}

//go:noinline
func throughC() {
	C.spin_in_c(300000000)
}

func main() {
	done := make(chan uint64)
	go worker(done)
	println(<-done)
	onSystemStack()
	throughC()
}
