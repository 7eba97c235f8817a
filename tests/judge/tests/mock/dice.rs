//! Seeded choices.

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::Value;

pub struct Dice(TestRng);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(TestRng::from_seed(
            RngAlgorithm::ChaCha,
            &seed.to_le_bytes().repeat(4),
        ))
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.0.next_u32() as usize % limit
    }

    pub fn one_in(&mut self, times: usize) -> bool {
        self.below(times) == 0
    }

    /// One member of a JSON array.
    pub fn pick(&mut self, options: Value) -> Value {
        options[self.below(options.as_array().unwrap().len())].clone()
    }
}
