//! Python's `random.Random`: a seed gives the numbers that it gives there.

use minijinja::Value;
use rand_mt::Mt;
use sha2::{Digest, Sha512};

use super::budget::{Result, charge, failure};

const STEPS_TO_SEED: usize = 1000;

pub(crate) struct Random(Mt);

impl Random {
    pub fn seeded(seed: &Value) -> Result<Random> {
        charge(STEPS_TO_SEED)?;
        if let Some(text) = seed.as_str() {
            charge(text.len())?;
            return Ok(Random::from_text(text));
        }
        let number = i128::try_from(seed.clone()).map_err(|_| failure("a seed must be a string or an integer"))?;
        Ok(Random::from_number(&number.unsigned_abs().to_be_bytes()))
    }

    /// A string stands for the number whose bytes are the string and its digest.
    pub fn from_text(text: &str) -> Random {
        Random::from_number(&[text.as_bytes(), &Sha512::digest(text)].concat())
    }

    pub fn unpredictable() -> Random {
        Random::from_number(&fastrand::u128(..).to_be_bytes())
    }

    /// The key is the number's 32-bit words, least significant first, without leading zeros.
    fn from_number(big_endian: &[u8]) -> Random {
        let word = |bytes: &[u8]| bytes.iter().fold(0, |word, &byte| word << 8 | u32::from(byte));
        let mut key: Vec<u32> = big_endian.rchunks(4).map(word).collect();
        while key.len() > 1 && key.last() == Some(&0) {
            key.pop();
        }
        Random(Mt::new_with_key(key))
    }

    /// A number below `bound`, which is not zero. Python draws as many bits as the bound has, until they are below it.
    pub fn below(&mut self, bound: u128) -> u128 {
        let bits = u128::BITS - bound.leading_zeros();
        loop {
            let mut drawn = 0;
            for shift in (0..bits).step_by(32) {
                let unwanted = 32u32.saturating_sub(bits - shift);
                drawn |= u128::from(self.0.next_u32() >> unwanted) << shift;
            }
            if drawn < bound {
                return drawn;
            }
        }
    }

    pub fn shuffle(&mut self, items: &mut [Value]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last as u128 + 1) as usize);
        }
    }
}
