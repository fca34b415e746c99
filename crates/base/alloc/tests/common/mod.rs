use std::sync::Mutex;

#[global_allocator]
static ALLOCATOR: rutter_alloc::Allocator = rutter_alloc::Allocator;

/// Makes, resizes and frees blocks of all sizes on several threads, and checks what each holds.
pub fn churn() {
    let pool = Mutex::new(vec![Vec::<u8>::new(); 20_000]);
    let churn = |seed| {
        let mut rng = fastrand::Rng::with_seed(seed);
        for _ in 0..60_000 {
            let mut block = std::mem::take(&mut pool.lock().unwrap()[rng.usize(..20_000)]);
            let mark = block.first().copied().unwrap_or(rng.u8(..));
            assert!(block == vec![mark; block.len()]);
            let bits = if rng.u16(..2000) == 0 { 23 } else { rng.u32(1..13) };
            block.extend_from_slice(&vec![mark; rng.usize(..1 << bits)]);
            block.truncate(rng.usize(..1 << bits));
            block.shrink_to_fit();
            pool.lock().unwrap()[rng.usize(..20_000)] = block;
        }
    };
    std::thread::scope(|scope| (0..3).for_each(|seed| _ = scope.spawn(move || churn(seed))));
}
