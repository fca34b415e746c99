//! Fermat's test to base 2, where nearly all of a search's time goes.
//!
//! The Montgomery squaring here, unrolled by columns, is twice as fast as crypto-bigint's. The test only picks candidates:
//! what it passes is confirmed with that crate's arithmetic.

use crypto_bigint::modular::FixedMontyParams;
use crypto_bigint::{WideWord, Word};

/// Whether 2 to the power of `n - 1` is 1 modulo `n`. No branch depends on `n`.
pub(crate) fn passes_base_two<const L: usize>(parameters: &FixedMontyParams<L>) -> bool {
    let candidate = parameters.modulus().as_ref();
    let modulus = Modulus { words: candidate.to_words(), inverse: parameters.mod_neg_inv().0 };
    let one = parameters.one().to_words();
    let bits = (1..L as u32 * Word::BITS).rev().map(|bit| Word::from(candidate.bit_vartime(bit)));
    bits.fold(one, |power, bit| modulus.square(&modulus.shift(&power, bit))) == one
}

struct Modulus<const L: usize> {
    words: [Word; L],
    /// The negated inverse of the lowest word.
    inverse: Word,
}

/// A sum of products, three words wide.
#[derive(Default)]
struct Sum {
    low: WideWord,
    high: Word,
}

impl Sum {
    #[inline(always)]
    fn add(&mut self, low: WideWord, high: Word) {
        let carry;
        (self.low, carry) = self.low.overflowing_add(low);
        self.high += high + Word::from(carry);
    }

    #[inline(always)]
    fn add_product(&mut self, a: Word, b: Word) {
        self.add(WideWord::from(a) * WideWord::from(b), 0);
    }

    #[inline(always)]
    fn take_word(&mut self) -> Word {
        let word = self.low as Word;
        *self = Sum { low: self.low >> Word::BITS | WideWord::from(self.high) << Word::BITS, high: 0 };
        word
    }
}

impl<const L: usize> Modulus<L> {
    /// Doubles if `bit` is 1.
    fn shift(&self, number: &[Word; L], bit: Word) -> [Word; L] {
        let mut carry = 0;
        let shifted = number.map(|word| word << bit | std::mem::replace(&mut carry, word >> (Word::BITS - 1) & bit));
        self.reduce(shifted, carry)
    }

    /// For a number below twice the modulus, whose highest bit is `carry`.
    #[inline(always)]
    fn reduce(&self, number: [Word; L], carry: Word) -> [Word; L] {
        let (mut difference, mut borrow) = ([0; L], false);
        for index in 0..L {
            (difference[index], borrow) = number[index].borrowing_sub(self.words[index], borrow);
        }
        let keep = (Word::from(borrow) & !carry).wrapping_neg();
        std::array::from_fn(|index| number[index] & keep | difference[index] & !keep)
    }

    #[inline(never)]
    fn square(&self, number: &[Word; L]) -> [Word; L] {
        const { assert!(L <= 64) };
        let (mut sum, mut words) = (Sum::default(), [0; L]);
        macro_rules! columns {
            ($($eight:literal)*) => { $(columns!(@ $eight: 0 1 2 3 4 5 6 7);)* };
            (@ $eight:literal: $($one:literal)*) => {$(
                if const { $eight + $one < 2 * L } {
                    self.add_column($eight + $one, number, &mut sum, &mut words);
                }
            )*};
        }
        columns!(0 8 16 24 32 40 48 56 64 72 80 88 96 104 112 120);
        self.reduce(words, sum.take_word())
    }

    /// The lower columns leave in `words` the multiple of the modulus that clears them. The upper ones replace
    /// each of its words, after its last use, by a word of the result.
    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "plain ranges are what the compiler unrolls")]
    fn add_column(&self, column: usize, number: &[Word; L], sum: &mut Sum, words: &mut [Word; L]) {
        let first = (column + 1).saturating_sub(L);
        let mut pairs = Sum::default();
        for index in first..column.div_ceil(2) {
            pairs.add_product(number[index], number[column - index]);
        }
        sum.add(pairs.low << 1, pairs.high << 1 | (pairs.low >> (WideWord::BITS - 1)) as Word);
        if column.is_multiple_of(2) {
            sum.add_product(number[column / 2], number[column / 2]);
        }
        for index in first..column.min(L) {
            sum.add_product(words[index], self.words[column - index]);
        }
        if column < L {
            words[column] = (sum.low as Word).wrapping_mul(self.inverse);
            sum.add_product(words[column], self.words[0]);
            sum.take_word();
        } else {
            words[column - L] = sum.take_word();
        }
    }
}
