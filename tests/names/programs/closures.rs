use std::time::Instant;

#[inline(always)]
fn spin(factor: u64) -> u64 {
    let mut state = Instant::now().elapsed().subsec_nanos() as u64;
    for turn in 0..40_000_000 {
        state = (state ^ (state >> 7)).wrapping_mul(turn | factor);
    }
    state
}

fn main() {
    let closures: [&dyn Fn() -> u64; 2] = [&|| spin(1), &|| spin(3)];
    for closure in closures.iter() {
        println!("{}", closure());
    }
}
