mod numbers {
    #[inline(never)]
    pub fn scramble(mut state: u64) -> u64 {
        for turn in 0..100_000_000 {
            state = (state ^ (state >> 7)).wrapping_mul(turn | 1);
        }
        state
    }
}

fn main() {
    println!("{}", numbers::scramble(std::env::args().count() as u64));
}
