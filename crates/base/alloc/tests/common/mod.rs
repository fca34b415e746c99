#![allow(unsafe_code, reason = "only raw calls can choose an alignment")]

use std::alloc::{self, Layout};
use std::sync::Mutex;

#[global_allocator]
static ALLOCATOR: rutter_alloc::Allocator = rutter_alloc::Allocator;

/// An allocation that is filled with one byte.
struct Block {
    start: *mut u8,
    layout: Layout,
    mark: u8,
}

// SAFETY: a block owns its memory.
unsafe impl Send for Block {}

impl Block {
    fn new(size: usize, alignment: usize, mark: u8) -> Block {
        let layout = Layout::from_size_align(size, alignment).unwrap();
        // SAFETY: no size here is zero.
        let mut block = Block { start: unsafe { alloc::alloc(layout) }, layout, mark };
        block.fill_from(0);
        block
    }

    fn resize(&mut self, size: usize) {
        let kept = size.min(self.layout.size());
        // SAFETY: the block was allocated with this layout, and no size here is zero.
        self.start = unsafe { alloc::realloc(self.start, self.layout, size) };
        self.layout = Layout::from_size_align(size, self.layout.align()).unwrap();
        self.fill_from(kept);
    }

    fn fill_from(&mut self, offset: usize) {
        assert!(!self.start.is_null() && self.start.addr().is_multiple_of(self.layout.align()), "{:?}", self.layout);
        // SAFETY: the range lies within the block.
        unsafe { self.start.add(offset).write_bytes(self.mark, self.layout.size() - offset) };
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: the whole block was filled, and was allocated with this layout.
        unsafe {
            assert!(std::slice::from_raw_parts(self.start, self.layout.size()) == vec![self.mark; self.layout.size()]);
            alloc::dealloc(self.start, self.layout);
        }
    }
}

/// Allocates, resizes and frees blocks of all sizes and alignments, which pass between threads, and checks their contents.
pub fn churn() {
    const SLOTS: usize = 20_000;
    let pool = Mutex::new(Vec::from_iter((0..SLOTS).map(|_| None::<Block>)));
    let churn = |seed| {
        let mut rng = fastrand::Rng::with_seed(seed);
        for _ in 0..60_000 {
            let is_rare = rng.u16(..2000) == 0;
            let (size_bits, alignment_bits) =
                if is_rare { (23, 22) } else { (rng.u32(1..13), if rng.u8(..32) == 0 { 13 } else { 4 }) };
            let size = rng.usize(1..1 << size_bits);
            let mut block = pool.lock().unwrap()[rng.usize(..SLOTS)].take();
            match &mut block {
                Some(block) => block.resize(size),
                None => block = Some(Block::new(size, 1 << rng.u32(..=alignment_bits), rng.u8(..))),
            }
            pool.lock().unwrap()[rng.usize(..SLOTS)] = block;
        }
    };
    std::thread::scope(|scope| (0..3).for_each(|seed| _ = scope.spawn(move || churn(seed))));
}

/// Without the bound, each round would strand its 10 MiB.
#[allow(dead_code, reason = "one test program has no bound")]
pub fn assert_changing_sizes_share_memory() {
    let before = peak_mebibytes();
    for round in 0..40 {
        let size = (200.0 * 1.25f64.powi(round)) as usize;
        std::hint::black_box(vec![vec![1u8; size]; (10 << 20) / size]);
    }
    assert!(peak_mebibytes() - before < 60, "{before} MiB grew to {} MiB", peak_mebibytes());
}

fn peak_mebibytes() -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    line.trim_end_matches("kB").trim().parse::<usize>().unwrap() >> 10
}
