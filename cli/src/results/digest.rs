//! Hashes that tell whether a later run is of the same things.

use sha2::{Digest, Sha256};

/// The SHA-256 of a list, in which no piece can run into the next.
pub(crate) fn of(pieces: impl IntoIterator<Item: AsRef<[u8]>>) -> String {
    let mut hash = Sha256::new();
    for piece in pieces {
        hash.update(Sha256::digest(piece));
    }
    hash.finalize()
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}
