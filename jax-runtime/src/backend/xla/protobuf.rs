//! As much of the wire format of Protocol Buffers as PJRT's few messages need.

pub(super) fn number(field: usize, value: usize) -> Vec<u8> {
    [varint(field << 3), varint(value)].concat()
}

pub(super) fn nested(field: usize, bytes: &[u8]) -> Vec<u8> {
    [&varint(field << 3 | 2), &varint(bytes.len())[..], bytes].concat()
}

fn varint(value: usize) -> Vec<u8> {
    match value {
        0..0x80 => vec![value as u8],
        _ => [vec![value as u8 | 0x80], varint(value >> 7)].concat(),
    }
}

/// A serialised message. Reading one that is malformed gives `None`.
#[derive(Clone, Copy)]
pub(super) struct Message<'a>(pub &'a [u8]);

impl<'a> Message<'a> {
    /// The contents of each occurrence of a field.
    pub fn all(mut self, field: usize) -> Option<Vec<Self>> {
        let mut found = Vec::new();
        while !self.0.is_empty() {
            let tag = self.take_number()?;
            let length = match tag & 7 {
                0 => 1 + self.0.iter().position(|byte| *byte < 0x80)?,
                1 => 8,
                2 => self.take_number()?,
                5 => 4,
                _ => return None,
            };
            let contents = Self(self.0.split_off(..length)?);
            found.extend((tag >> 3 == field).then_some(contents));
        }
        Some(found)
    }

    /// The integers of a field, packed or not. One that is left out because it is zero has none.
    pub fn numbers(self, field: usize) -> Option<Vec<usize>> {
        let mut numbers = Vec::new();
        for mut contents in self.all(field)? {
            while !contents.0.is_empty() {
                numbers.push(contents.take_number()?);
            }
        }
        Some(numbers)
    }

    fn take_number(&mut self) -> Option<usize> {
        let length = 1 + self.0.iter().position(|byte| *byte < 0x80)?;
        let digits = self.0.split_off(..length)?.iter().rev();
        Some(digits.fold(0, |number, digit| number << 7 | usize::from(digit & 0x7f)))
    }
}
