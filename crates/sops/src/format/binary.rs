//! Files of no known format, which sops keeps as the one string `data`.

use crate::Cause;
use crate::tree::{Item, Value};

pub(super) fn print(documents: &[Vec<Item>]) -> Result<Vec<u8>, Cause> {
    if let [items] = documents
        && let Some((_, Value::Text(data))) =
            items.iter().filter_map(Item::entry).find(|(key, _)| *key == "data")
    {
        return Ok(data.clone());
    }
    Err(Cause::Format(
        "binary data, and it was not encrypted as that; end the name in `.yaml`, `.json`, `.env` or `.ini`",
    ))
}
