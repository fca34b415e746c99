//! What cryptography takes from the budget of a render.

use rutter_value::limits;

use crate::error::Result;

/// Pays for hashing or encrypting `text`.
pub(super) fn pay_for_hashing(text: &[u8]) -> Result<()> {
    Ok(limits::charge(20 + text.len() / 6)?)
}
