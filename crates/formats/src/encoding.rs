//! Encoding a text as its file was saved: in the same encoding, and with the same line ends.

use std::collections::{HashMap, VecDeque};

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

/// `text`, whose lines end in LF, in the encoding and with the line ends of the `original` bytes.
pub fn encode_like(original: &[u8], text: &str) -> Vec<u8> {
    let (old, encoding, _) = encoding_rs::UTF_8.decode(original);
    let text = end_lines_like(&old, text);
    let mut bytes = original[..Encoding::for_bom(original).map_or(0, |(_, length)| length)].to_vec();
    if encoding == UTF_16LE {
        bytes.extend(text.encode_utf16().flat_map(u16::to_le_bytes));
    } else if encoding == UTF_16BE {
        bytes.extend(text.encode_utf16().flat_map(u16::to_be_bytes));
    } else {
        bytes.extend(text.bytes());
    }
    bytes
}

/// A line that `old` has keeps its own line end, and any other ends like the line before it.
fn end_lines_like(old: &str, new: &str) -> String {
    let mut ends: HashMap<&str, VecDeque<&str>> = HashMap::new();
    let mut usual = None;
    let mut rest = old;
    while let Some(at) = rest.find(['\r', '\n']) {
        let end = if rest[at..].starts_with("\r\n") { "\r\n" } else { &rest[at..=at] };
        ends.entry(&rest[..at]).or_default().push_back(end);
        usual.get_or_insert(end);
        rest = &rest[at + end.len()..];
    }
    let mut end = usual.unwrap_or("\n");
    let mut out = String::with_capacity(new.len());
    for line in new.split_inclusive('\n') {
        let Some(line) = line.strip_suffix('\n') else { return out + line };
        // After a CR, an empty line's LF would read as the same line break.
        let own =
            ends.get_mut(line).and_then(VecDeque::pop_front).filter(|_| !line.is_empty() || end != "\r");
        end = own.unwrap_or(end);
        out.extend([line, end]);
    }
    out
}
