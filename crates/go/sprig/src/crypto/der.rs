//! The little of ASN.1's DER that keys and certificates need. Names are copied as bytes, as Go copies them.

pub const BOOLEAN: u8 = 0x01;
pub const INTEGER: u8 = 0x02;
pub const BIT_STRING: u8 = 0x03;
pub const OCTET_STRING: u8 = 0x04;
pub const OBJECT_ID: u8 = 0x06;
pub const UTF8_STRING: u8 = 0x0c;
pub const PRINTABLE_STRING: u8 = 0x13;
pub const UTC_TIME: u8 = 0x17;
pub const GENERALIZED_TIME: u8 = 0x18;
pub const SEQUENCE: u8 = 0x30;
pub const SET: u8 = 0x31;
/// Plus the number of a context-specific tag, on a primitive.
pub const IMPLICIT: u8 = 0x80;
/// Plus the number of a context-specific tag, around a whole value.
pub const EXPLICIT: u8 = 0xa0;
pub const NULL: &[u8] = &[0x05, 0];

pub fn tagged(tag: u8, contents: &[u8]) -> Vec<u8> {
    let length = contents.len().to_be_bytes();
    match without_leading_zeros(&length) {
        _ if contents.len() < 0x80 => [&[tag, contents.len() as u8], contents].concat(),
        length => [&[tag, 0x80 | length.len() as u8], length, contents].concat(),
    }
}

pub fn sequence(parts: &[&[u8]]) -> Vec<u8> {
    tagged(SEQUENCE, &parts.concat())
}

/// From the big-endian bytes of a number that is not negative.
pub fn integer(magnitude: &[u8]) -> Vec<u8> {
    match without_leading_zeros(magnitude) {
        bytes @ [0..0x80, ..] => tagged(INTEGER, bytes),
        bytes => tagged(INTEGER, &[&[0], bytes].concat()),
    }
}

pub fn bit_string(bytes: &[u8]) -> Vec<u8> {
    tagged(BIT_STRING, &[&[0], bytes].concat())
}

pub fn object_id(encoded: &[u8]) -> Vec<u8> {
    tagged(OBJECT_ID, encoded)
}

pub fn without_leading_zeros(bytes: &[u8]) -> &[u8] {
    &bytes[bytes.iter().take_while(|&&byte| byte == 0).count()..]
}

/// A run of values.
#[derive(Clone, Copy)]
pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    /// The contents of the next value, if it has this tag. Otherwise nothing is read.
    pub fn read(&mut self, tag: u8) -> Option<&'a [u8]> {
        let (&first, mut rest) = self.0.strip_prefix(&[tag])?.split_first()?;
        let length = match first {
            ..=0x7f => first.into(),
            0x81..=0x84 => {
                let bytes = rest.split_off(..usize::from(first & 0x7f))?;
                bytes.iter().fold(0, |length, &byte| length << 8 | usize::from(byte))
            }
            _ => return None,
        };
        let contents = rest.split_off(..length)?;
        self.0 = rest;
        Some(contents)
    }

    pub fn enter(&mut self, tag: u8) -> Option<Reader<'a>> {
        self.read(tag).map(Reader)
    }
}
