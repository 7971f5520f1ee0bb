//! Cache keys: everything that a trace depends on, as a flat list of words.

use std::hash::{Hash, Hasher};

use smallvec::SmallVec;

use crate::{Array, Device, config};

/// As a [`Hasher`] it keeps all that it is fed, so equal keys mean equal values, not a collision.
#[derive(Default)]
pub(super) struct Key(SmallVec<[u64; 32]>);

impl Key {
    #[inline]
    pub fn new(device: Device) -> Self {
        let mut key = Self::default();
        key.add_settings(device);
        key
    }

    #[inline]
    pub fn add_settings(&mut self, device: Device) {
        self.0.push(device.fingerprint());
        self.0.push(config::fingerprint().into());
    }

    #[inline]
    pub fn add_operand(&mut self, operand: &Array) {
        let header = (operand.ndim() as u64) << 16
            | (operand.dtype() as u64) << 8
            | operand.spec.strength as u64;
        self.0.push(header);
        operand.shape().iter().for_each(|&length| self.0.push(length as u64));
    }

    /// Adds a value whose `Hash` covers all of it.
    pub fn add(&mut self, value: &impl Hash) {
        value.hash(self);
    }

    pub fn words(&self) -> &[u64] {
        &self.0
    }
}

impl Hasher for Key {
    /// The last word is filled with a byte that text never has.
    fn write(&mut self, bytes: &[u8]) {
        let (words, rest) = bytes.as_chunks();
        words.iter().for_each(|&word| self.0.push(u64::from_le_bytes(word)));
        if !rest.is_empty() {
            self.0.push(rest.iter().fold(u64::MAX, |word, &byte| word << 8 | u64::from(byte)));
        }
    }

    #[inline]
    fn write_u8(&mut self, byte: u8) {
        self.0.push(byte.into());
    }

    #[inline]
    fn write_u64(&mut self, word: u64) {
        self.0.push(word);
    }

    #[inline]
    fn write_usize(&mut self, word: usize) {
        self.0.push(word as u64);
    }

    fn finish(&self) -> u64 {
        use std::hash::BuildHasher;
        rustc_hash::FxBuildHasher.hash_one(self.words())
    }
}
