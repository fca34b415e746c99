//! Finds the primes of RSA and DSA keys: a sieve, a cheap test to base 2, then Miller-Rabin with random bases, on all cores.
//!
//! The result is always the first prime after a random start, so it does not depend on how threads are scheduled.
//! This is a crate of its own so that it can be optimised in debug builds too.

mod fermat;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

use crypto_bigint::modular::{FixedMontyForm, FixedMontyParams};
use crypto_bigint::{Limb, NonZero, Odd, U256, U1024, U2048, Uint, Word};

use fermat::passes_base_two;

const MAX_THREADS: usize = 8;
/// The sieve's divisors are no longer than this.
const DIVISOR_BITS: usize = 20;

/// Fills a buffer with random bytes.
pub type Random<'a> = dyn FnMut(&mut [u8]) + 'a;

/// A random prime of 256 bits. Like the others it has its two highest bits set, so a product has twice the bits.
pub fn prime_256(random: &mut Random) -> U256 {
    search(&Uint::from_u8(2), random)
}

/// A random prime of 1,024 bits.
pub fn prime_1024(random: &mut Random) -> U1024 {
    search(&Uint::from_u8(2), random)
}

/// A random prime of 2,048 bits that is one more than a multiple of the odd number `factor`.
pub fn prime_2048(factor: &Odd<U256>, random: &mut Random) -> U2048 {
    search(&factor.as_ref().resize::<{ U2048::LIMBS }>().shl(1), random)
}

fn random_number<const L: usize>(random: &mut Random, high_bits: u8) -> Uint<L> {
    let mut bytes = vec![0; Uint::<L>::BYTES];
    random(&mut bytes);
    bytes[0] |= high_bits;
    Uint::from_be_slice(&bytes)
}

/// A random prime that is one more than a multiple of the even number `step`.
fn search<const L: usize>(step: &Uint<L>, random: &mut Random) -> Uint<L> {
    let bits = Uint::<L>::BITS as usize;
    let divisors = odd_primes_below((bits * bits / 8).min(1 << DIVISOR_BITS));
    let modulus = NonZero::new(*step).expect("the step is not zero");
    loop {
        let start = random_number::<L>(random, 0xc0);
        let start = start.wrapping_sub(&start.rem_vartime(&modulus)).wrapping_add(&Uint::ONE);
        let offsets = sieve(&start, step, &divisors, 4 * bits);
        let candidate = |index: usize| start.wrapping_add(&step.wrapping_mul(&Uint::<L>::from_u64(offsets[index])));
        let found = first_index(offsets.len(), |index| passes_base_two(&parameters(&candidate(index)))).map(candidate);
        // One that wrapped around has lost its high bits.
        if let Some(prime) = found.filter(|found| *found >= start && is_prime(found, random)) {
            return prime;
        }
    }
}

fn odd_primes_below(bound: usize) -> Vec<u64> {
    let mut composite = vec![false; bound / 2];
    let mut primes = Vec::new();
    for half in 1..composite.len() {
        if !composite[half] {
            let prime = 2 * half + 1;
            primes.push(prime as u64);
            composite.iter_mut().skip(prime.saturating_mul(prime) / 2).step_by(prime).for_each(|mark| *mark = true);
        }
    }
    primes
}

/// Each `k` below `count` for which none of `divisors` divides `start + k * step`.
fn sieve<const L: usize>(start: &Uint<L>, step: &Uint<L>, divisors: &[u64], count: usize) -> Vec<u64> {
    let mut alive = vec![true; count];
    let step_is_two = *step == Uint::from_u8(2);
    // One long division serves as many divisors as fit a word.
    for group in divisors.chunks(Word::BITS as usize / DIVISOR_BITS) {
        let product = NonZero::new(Limb(group.iter().product::<u64>() as Word)).expect("primes are not zero");
        let residue = |number: &Uint<L>| u64::from(number.rem_limb(product));
        let start = residue(start);
        let step = (!step_is_two).then(|| residue(step));
        for &divisor in group {
            let inverse = step.map_or(divisor.div_ceil(2), |step| power(step % divisor, divisor - 2, divisor));
            let first = (divisor - start % divisor) * inverse % divisor;
            alive.iter_mut().skip(first as usize).step_by(divisor as usize).for_each(|alive| *alive = false);
        }
    }
    (0..).zip(alive).filter_map(|(k, alive)| alive.then_some(k)).collect()
}

fn power(base: u64, exponent: u64, modulus: u64) -> u64 {
    let times = |result: u64, bit: u32| result * result % modulus * if exponent >> bit & 1 == 1 { base } else { 1 };
    (0..u64::BITS - exponent.leading_zeros()).rev().fold(1, |result, bit| times(result, bit) % modulus)
}

/// The lowest index below `count` that passes `test`.
fn first_index(count: usize, test: impl Fn(usize) -> bool + Sync) -> Option<usize> {
    static THREADS: OnceLock<usize> = OnceLock::new();
    let threads = *THREADS.get_or_init(|| thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS));
    let next = AtomicUsize::new(0);
    let best = AtomicUsize::new(count);
    let work = || {
        while let index = next.fetch_add(1, Relaxed)
            && index < best.load(Relaxed)
        {
            if test(index) {
                best.fetch_min(index, Relaxed);
            }
        }
    };
    thread::scope(|scope| {
        // Where the system refuses a thread, the others do its share.
        (1..threads).for_each(|_| _ = thread::Builder::new().spawn_scoped(scope, work));
        work();
    });
    Some(best.into_inner()).filter(|&index| index < count)
}

fn parameters<const L: usize>(odd: &Uint<L>) -> FixedMontyParams<L> {
    FixedMontyParams::new_vartime(Odd::new(*odd).expect("candidates are odd"))
}

/// As many rounds as Go makes for a random candidate of that size.
fn is_prime<const L: usize>(candidate: &Uint<L>, random: &mut Random) -> bool {
    let rounds = match Uint::<L>::BITS {
        1345.. => 4,
        476.. => 5,
        _ => 34,
    };
    let bases: Vec<Uint<L>> = (0..rounds).map(|_| random_number::<L>(random, 0).shr_vartime(1)).collect();
    first_index(rounds, |round| is_witness(&bases[round], candidate)).is_none()
}

/// Whether `base` proves `candidate` composite.
fn is_witness<const L: usize>(base: &Uint<L>, candidate: &Uint<L>) -> bool {
    let parameters = parameters(candidate);
    let one = FixedMontyForm::one(&parameters);
    let even = candidate.wrapping_sub(&Uint::ONE);
    let twos = even.trailing_zeros();
    let first = FixedMontyForm::new(base, &parameters).pow(&even.shr(twos));
    let mut squares = std::iter::successors(Some(first), |power| Some(power.square())).take(twos as usize);
    first != one && squares.all(|power| power != -one)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seeded(mut state: u64) -> impl FnMut(&mut [u8]) {
        move |bytes| {
            for byte in bytes {
                state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
                *byte = (state >> 56) as u8;
            }
        }
    }

    #[test]
    fn the_search_skips_no_prime() {
        for seed in 0..5 {
            let mut candidate: U256 = random_number(&mut seeded(seed), 0xc0) | U256::ONE;
            while is_witness(&U256::from_u8(3), &candidate) {
                candidate = candidate.wrapping_add(&U256::from_u8(2));
            }
            assert_eq!(prime_256(&mut seeded(seed)), candidate);
        }
    }

    #[test]
    fn a_pseudoprime_to_base_two_is_found_out() {
        // 2^251 - 1 is composite, and 2^255 - 19 is prime.
        for (bit, less, prime) in [(251, 1, false), (255, 19, true)] {
            let number = U256::ONE.shl(bit).wrapping_sub(&U256::from_u8(less));
            assert!(passes_base_two(&parameters(&number)));
            assert_eq!(is_prime(&number, &mut seeded(1)), prime);
        }
    }

    #[test]
    fn the_sieve_keeps_exactly_what_has_no_small_divisor() {
        let divisors = odd_primes_below(50);
        assert_eq!(divisors, [3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47]);
        for step in [2, 202] {
            let expected = (0..500).filter(|k| divisors.iter().all(|divisor| (1001 + k * step) % divisor != 0));
            assert_eq!(sieve(&U256::from_u64(1001), &U256::from_u64(step), &divisors, 500), Vec::from_iter(expected));
        }
    }
}
