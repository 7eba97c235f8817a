//! Compressed request bodies.

use std::io::{self, Read};

use http::{HeaderMap, header};

#[derive(Clone, Copy)]
pub(super) enum Encoding {
    Gzip,
    Zstd,
}

impl Encoding {
    /// Any other encoding, or several in a row, is left for the upstream to read.
    pub(super) fn of(headers: &HeaderMap) -> Option<Self> {
        let mut names = headers.get_all(header::CONTENT_ENCODING).iter();
        let (Some(name), None) = (names.next(), names.next()) else {
            return None;
        };
        match &name.as_bytes().to_ascii_lowercase()[..] {
            b"gzip" | b"x-gzip" => Some(Self::Gzip),
            b"zstd" => Some(Self::Zstd),
            _ => None,
        }
    }

    /// It stops one byte past the limit. zstd's window fills no further than the output does.
    pub(super) fn decode(self, encoded: &[u8], limit: usize) -> io::Result<Vec<u8>> {
        let decoder: Box<dyn Read> = match self {
            Self::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(encoded)),
            Self::Zstd => Box::new(zstd::Decoder::with_buffer(encoded)?),
        };
        let mut decoded = Vec::new();
        decoder.take(limit as u64 + 1).read_to_end(&mut decoded)?;
        Ok(decoded)
    }
}
