package main

//go:noinline
func scramble(state uint64) uint64 {
	for turn := uint64(0); turn < 100000000; turn++ {
		state = (state ^ state>>7) * (turn | 1)
	}
	return state
}

func main() {
	println(scramble(1))
}
