//! The allocator of the `rutter` command, on Linux.
//!
//! A run lasts a few milliseconds, and with the system's allocator a quarter of that goes to page faults. This one
//! packs all blocks densely into huge pages, so that a typical run takes one or two of them. General allocators that use
//! huge pages spread blocks out by size and thread, which triples the resident memory.
//!
//! Blocks are rounded up to a size class, and a freed block is kept for its class: first in a list of the thread, and
//! past a bound in a shared one. Blocks of a huge page or more are mapped alone, and go back to the system.
//!
//! Free blocks are never joined, so work whose sizes keep changing would strand ever more memory. A run that renders
//! many releases therefore calls [`stop_growing`], and gets the rest from the system's allocator, which joins free blocks.

#![cfg(target_os = "linux")]
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::{self, null_mut};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

const ALIGNMENT: usize = 16;
const HUGE_PAGE: usize = 2 << 20;
const REGION: usize = 16 * HUGE_PAGE;
/// Beyond these 8 GiB, blocks come from the system's allocator.
const MAX_REGIONS: usize = 256;
/// How much is used of the first region after [`stop_growing`]. Most charts need no more.
const BOUNDED_REGION: usize = 8 * HUGE_PAGE;
/// A thread cuts its small blocks from pieces of this size.
const PIECE: usize = 32 << 10;
const LARGEST_SMALL: usize = 2 << 10;
/// How many blocks of one class a thread keeps.
const MAX_KEPT: usize = 4096;
const SMALL_CLASSES: usize = class_of(LARGEST_SMALL).0 + 1;
const CLASSES: usize = class_of(HUGE_PAGE).0 + 1;

/// For `#[global_allocator]`.
pub struct Allocator;

/// Stops taking memory for the size classes once 16 MiB are in use. A process that has taken more already only fills the
/// huge page that it has begun. From then on, a block comes from a free list or from the system's allocator.
pub fn stop_growing() {
    let mut shared = shared();
    if !shared.is_bounded {
        if shared.regions == 0 {
            shared.add_region();
        }
        let used = shared.regions * REGION - shared.fresh.len;
        let allowed = BOUNDED_REGION.saturating_sub(used).max(shared.fresh.len % HUGE_PAGE);
        shared.fresh.len = shared.fresh.len.min(allowed);
        shared.is_bounded = true;
    }
}

/// Where each region starts, in the order in which they were mapped, and then zeros. Regions are never unmapped.
static REGION_STARTS: [AtomicUsize; MAX_REGIONS] = [const { AtomicUsize::new(0) }; _];
/// Whether no piece is left within the bound. Threads read this without the lock.
static IS_SPENT: AtomicBool = AtomicBool::new(false);
/// Whether the system's allocator has given a block that would fit a size class.
static USES_SYSTEM: AtomicBool = AtomicBool::new(false);

/// Whether a block came from the system's allocator.
///
/// Relaxed loads are enough: `USES_SYSTEM` or the region's start was stored before the block was handed out, and whatever
/// passed the block to this thread orders that store before this call.
#[inline]
fn is_systems(block: *mut u8, layout: Layout) -> bool {
    let is_in_a_region = || {
        let mut starts = REGION_STARTS.iter().map(|start| start.load(Relaxed)).take_while(|&start| start != 0);
        starts.any(|start| block.addr().wrapping_sub(start) < REGION)
    };
    layout.align() > ALIGNMENT || USES_SYSTEM.load(Relaxed) && layout.size() <= HUGE_PAGE && !is_in_a_region()
}

/// The class of a size that is not zero, and the size of its blocks: steps of 16 bytes, then four to each doubling.
#[inline]
const fn class_of(size: usize) -> (usize, usize) {
    if size <= 128 {
        return ((size - 1) / ALIGNMENT, size.next_multiple_of(ALIGNMENT));
    }
    let shift = (size - 1).ilog2() as usize - 2;
    let quarters = (size - 1) >> shift;
    (4 * (shift - 4) + quarters, (quarters + 1) << shift)
}

/// A block that nobody uses. Every class has room for one.
struct Free {
    next: *mut Free,
    /// In the shared lists, blocks of a small class come in chains; the first of each leads to the next chain.
    next_chain: *mut Free,
}

/// Memory that belongs to no block.
#[derive(Clone, Copy)]
struct Fresh {
    start: *mut u8,
    len: usize,
}

impl Fresh {
    const NONE: Fresh = Fresh { start: null_mut(), len: 0 };

    #[inline]
    fn cut(&mut self, size: usize) -> Option<*mut u8> {
        self.len = self.len.checked_sub(size)?;
        let rest = self.start.wrapping_add(size);
        Some(std::mem::replace(&mut self.start, rest))
    }
}

struct Shared {
    fresh: Fresh,
    /// What is left of a free block that is being cut up.
    spare: Fresh,
    chains: [*mut Free; CLASSES],
    regions: usize,
    is_bounded: bool,
}

// SAFETY: the pointers lead to memory that only the holder of the lock may touch.
unsafe impl Send for Shared {}

static SHARED: Mutex<Shared> = Mutex::new(Shared::EMPTY);

/// Whether the shared list of a class has blocks, which threads ask without the lock before they cut fresh memory.
static HAS_CHAIN: [AtomicBool; CLASSES] = [const { AtomicBool::new(false) }; _];

/// A thread's own blocks. Having no destructor, this works until the thread's very end, and then stays unused.
struct Local {
    fresh: Cell<Fresh>,
    /// Each class's free blocks, and at least how many of them this thread freed.
    lists: [Cell<(*mut Free, usize)>; SMALL_CLASSES],
}

thread_local! {
    static LOCAL: Local = const { Local { fresh: Cell::new(Fresh::NONE), lists: [const { Cell::new((null_mut(), 0)) }; _] } };
}

fn shared() -> MutexGuard<'static, Shared> {
    SHARED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether taking the lock would give no block of a class.
fn is_out_of(class: usize) -> bool {
    IS_SPENT.load(Relaxed) && !HAS_CHAIN[class].load(Relaxed)
}

impl Shared {
    const EMPTY: Shared =
        Shared { fresh: Fresh::NONE, spare: Fresh::NONE, chains: [null_mut(); CLASSES], regions: 0, is_bounded: false };

    /// Null if there is no room.
    fn cut(&mut self, size: usize) -> *mut u8 {
        if self.is_bounded {
            IS_SPENT.store(self.fresh.len < PIECE, Relaxed);
        } else if let Some(block) = self.cut_from_freed(size) {
            return block;
        } else if self.fresh.len < size {
            self.add_region();
        }
        self.fresh.cut(size).unwrap_or_default()
    }

    /// Replaces the fresh memory with a new region, if one can be had.
    fn add_region(&mut self) {
        let Some(slot) = REGION_STARTS.get(self.regions) else { return };
        let region = map(REGION + HUGE_PAGE);
        if !region.is_null() {
            self.fresh = Fresh { start: region.map_addr(|start| start.next_multiple_of(HUGE_PAGE)), len: REGION };
            slot.store(self.fresh.start.addr(), Relaxed);
            self.regions += 1;
        }
    }

    /// Cuts up a larger free block, where fresh memory would need another huge page. What is left of the one before is
    /// lost, so this is done only in the first region.
    fn cut_from_freed(&mut self, size: usize) -> Option<*mut u8> {
        let needs_huge_page = self.fresh.len % HUGE_PAGE < size;
        if self.spare.len < size && needs_huge_page && self.regions == 1 {
            let (mut class, mut len) = class_of(size.max(PIECE));
            while self.chains.get(class)?.is_null() {
                (class, len) = class_of(len + 1);
            }
            self.spare = Fresh { start: self.take_chain(class)?.cast(), len };
        }
        self.spare.cut(size)
    }

    fn take_chain(&mut self, class: usize) -> Option<*mut Free> {
        let first = self.chains[class];
        // SAFETY: the list holds only free blocks, each written by `give_chain`.
        self.chains[class] = unsafe { first.as_ref() }?.next_chain;
        HAS_CHAIN[class].store(!self.chains[class].is_null(), Relaxed);
        Some(first)
    }

    /// `first` must be a free block of the class, which nothing else refers to.
    unsafe fn give_chain(&mut self, class: usize, first: *mut Free) {
        // SAFETY: by the contract.
        unsafe { (*first).next_chain = std::mem::replace(&mut self.chains[class], first) };
        HAS_CHAIN[class].store(true, Relaxed);
    }
}

impl Local {
    #[inline]
    fn take(&self, class: usize, size: usize) -> *mut u8 {
        let (first, count) = self.lists[class].get();
        // SAFETY: the list holds only free blocks, each written by `give`.
        if let Some(block) = unsafe { first.as_ref() } {
            self.lists[class].set((block.next, count.saturating_sub(1)));
            prefetch(block.next);
            return first.cast();
        }
        let mut fresh = self.fresh.get();
        let Some(block) = fresh.cut(size).filter(|_| !HAS_CHAIN[class].load(Relaxed)) else {
            return self.refill(class, size);
        };
        self.fresh.set(fresh);
        block
    }

    #[cold]
    fn refill(&self, class: usize, size: usize) -> *mut u8 {
        if is_out_of(class) {
            return null_mut();
        }
        let chain = shared().take_chain(class);
        match chain {
            Some(chain) => self.lists[class].set((chain, MAX_KEPT / 2)),
            None => match shared().cut(PIECE) {
                start if start.is_null() => return start,
                start => self.fresh.set(Fresh { start, len: PIECE }),
            },
        }
        self.take(class, size)
    }

    /// `block` must be of the class, and no longer in use.
    #[inline]
    unsafe fn give(&self, class: usize, block: *mut Free) {
        let (first, count) = self.lists[class].get();
        // SAFETY: by the contract.
        unsafe {
            (*block).next = first;
            if count < MAX_KEPT {
                self.lists[class].set((block, count + 1));
            } else {
                self.lists[class].set((null_mut(), 0));
                shared().give_chain(class, block);
            }
        }
    }
}

/// In a long run the free blocks lie scattered, and the next one of a list is seldom in the processor's cache.
#[inline]
fn prefetch(block: *const Free) {
    cfg_select! {
        // SAFETY: a prefetch is a hint, which reads nothing and may be given any address.
        target_arch = "x86_64" => unsafe {
            std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(block.cast())
        },
        _ => _ = block,
    }
}

/// How much is mapped for a block that is mapped alone. Each small page of a remainder costs a page fault, so it gets a huge
/// one, unless that would let a runaway chart take far more memory than its budget counts.
fn mapped_size(size: usize) -> usize {
    const LARGEST_SMALL_PAGE: usize = 64 << 10;
    let whole = size.next_multiple_of(HUGE_PAGE);
    if whole - size <= size / 3 { whole } else { size.next_multiple_of(LARGEST_SMALL_PAGE) }
}

fn map_alone(size: usize) -> *mut u8 {
    // Linux aligns only a mapping of whole huge pages.
    let (whole, kept) = (size.next_multiple_of(HUGE_PAGE), mapped_size(size));
    let block = map(whole);
    if !block.is_null() && kept < whole {
        // SAFETY: this is the end of the new mapping, beyond the block.
        unsafe { libc::munmap(block.add(kept).cast(), whole - kept) };
    }
    block
}

/// Zeroed memory from the system, in huge pages where it has them; null if it has none.
fn map(size: usize) -> *mut u8 {
    // SAFETY: a new anonymous mapping touches no other memory, and the advice is about that mapping alone.
    unsafe {
        let start = libc::mmap(
            null_mut(),
            size,
            libc::PROT_READ | libc::PROT_WRITE,
            libc::MAP_PRIVATE | libc::MAP_ANONYMOUS,
            -1,
            0,
        );
        if start == libc::MAP_FAILED {
            return null_mut();
        }
        libc::madvise(start, size, libc::MADV_HUGEPAGE);
        start.cast()
    }
}

#[inline(never)]
fn take_large(size: usize) -> *mut u8 {
    if size > HUGE_PAGE {
        return map_alone(size);
    }
    let (class, size) = class_of(size);
    if is_out_of(class) {
        return null_mut();
    }
    let mut shared = shared();
    shared.take_chain(class).map_or_else(|| shared.cut(size), <*mut Free>::cast)
}

/// `block` must have come from `take_large` for this size, and be no longer in use.
#[inline(never)]
unsafe fn give_large(block: *mut u8, size: usize) {
    // SAFETY: by the contract.
    unsafe {
        if size > HUGE_PAGE {
            _ = libc::munmap(block.cast(), mapped_size(size))
        } else {
            shared().give_chain(class_of(size).0, block.cast())
        }
    }
}

// SAFETY: each block is cut from memory that belongs to no other, at a multiple of `ALIGNMENT`, and is then either in use or
// in one list. A block's layout and its address tell where it came from, so it is freed to the same place.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let block = if layout.align() > ALIGNMENT {
            null_mut()
        } else if layout.size() > LARGEST_SMALL {
            take_large(layout.size())
        } else {
            let (class, size) = class_of(layout.size());
            LOCAL.with(|local| local.take(class, size))
        };
        // A block that is mapped alone is told by its size, so it must never come from the system's allocator.
        if block.is_null() && (layout.align() > ALIGNMENT || layout.size() <= HUGE_PAGE) {
            // Storing only once keeps the flag's cache line shared between cores.
            if layout.align() <= ALIGNMENT && !USES_SYSTEM.load(Relaxed) {
                USES_SYSTEM.store(true, Relaxed);
            }
            // SAFETY: the caller's contract is the same.
            return unsafe { System.alloc(layout) };
        }
        block
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller gives up a block that `alloc` made for this layout.
        unsafe {
            if is_systems(block, layout) {
                System.dealloc(block, layout);
            } else if layout.size() > LARGEST_SMALL {
                give_large(block, layout.size());
            } else {
                LOCAL.with(|local| local.give(class_of(layout.size()).0, block.cast()));
            }
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        let size = layout.size();
        let is_ours = !is_systems(block, layout);
        // SAFETY: the caller owns a block that `alloc` made for this layout, and the new size is valid for it.
        unsafe {
            if is_ours && size.min(new_size) > HUGE_PAGE {
                let moved = libc::mremap(block.cast(), mapped_size(size), mapped_size(new_size), libc::MREMAP_MAYMOVE);
                return if moved == libc::MAP_FAILED { null_mut() } else { moved.cast() };
            }
            if !is_ours && new_size <= HUGE_PAGE {
                return System.realloc(block, layout, new_size);
            }
            if is_ours && class_of(size) == class_of(new_size) {
                return block;
            }
            let moved = self.alloc(Layout::from_size_align_unchecked(new_size, layout.align()));
            if !moved.is_null() {
                ptr::copy_nonoverlapping(block, moved, size.min(new_size));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_that_is_mapped_alone_wastes_at_most_a_third_of_its_size() {
        for size in (HUGE_PAGE + 1..8 * HUGE_PAGE).step_by(4093) {
            assert!((size..=size + size / 3).contains(&mapped_size(size)), "{size}");
        }
    }

    #[test]
    fn a_free_block_is_cut_up_only_to_save_a_huge_page() {
        const HALF: usize = HUGE_PAGE / 2;
        let mut shared = Shared::EMPTY;
        let first = shared.cut(HALF);
        // SAFETY: the block is of this class, and nothing uses it.
        unsafe { shared.give_chain(class_of(HALF).0, first.cast()) };
        let offsets = [HALF / 2; 5].map(|size| shared.cut(size).addr() - first.addr());
        assert_eq!(offsets, [2, 3, 0, 1, 4].map(|quarters| quarters * HUGE_PAGE / 4));
    }

    #[test]
    fn classes_are_dense_and_hold_their_sizes() {
        for size in 2..=HUGE_PAGE {
            let ((class, block), before) = (class_of(size), class_of(size - 1));
            assert!(block >= size && block.is_multiple_of(ALIGNMENT) && block < size + size / 4 + ALIGNMENT);
            assert_eq!(class, before.0 + usize::from(block != before.1));
        }
    }
}
