//! From a file's bytes to text with LF line ends.

use crate::ErrorKind;

/// A file's text.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Decoded {
    /// The text, with LF line ends.
    pub text: String,
    /// Whether it was saved in UTF-16 or with CR line ends, which kustomize misreads.
    pub beyond_kustomize: bool,
}

/// Turns a file's bytes into text: UTF-8, or UTF-16 with a byte order mark.
///
/// On failure the error comes with the readable text before the bad byte.
pub fn decode(bytes: impl Into<Vec<u8>>) -> Result<Decoded, (ErrorKind, String)> {
    // Most files are their own text, and copying them would double the memory that reading touches.
    let bytes = match String::from_utf8(bytes.into()) {
        Ok(text) if !text.starts_with('\u{feff}') && memchr::memchr2(0, b'\r', text.as_bytes()).is_none() => {
            return Ok(Decoded { text, beyond_kustomize: false });
        }
        Ok(text) => text.into_bytes(),
        Err(error) => error.into_bytes(),
    };
    let (text, encoding, malformed) = encoding_rs::UTF_8.decode(&bytes);
    let problem = match (malformed, memchr::memchr(0, text.as_bytes())) {
        (_, Some(at)) => Some((ErrorKind::NulByte, at)),
        (true, None) => Some((ErrorKind::Encoding, text.find('\u{fffd}').unwrap_or(0))),
        (false, None) => None,
    };
    if let Some((kind, at)) = problem {
        return Err((kind, unify_line_ends(text[..at].to_owned())));
    }
    let lone_cr = memchr::memchr_iter(b'\r', text.as_bytes()).any(|at| !text[at..].starts_with("\r\n"));
    let beyond_kustomize = lone_cr || encoding != encoding_rs::UTF_8;
    Ok(Decoded { text: unify_line_ends(text.into_owned()), beyond_kustomize })
}

pub(crate) fn unify_line_ends(text: String) -> String {
    match memchr::memchr(b'\r', text.as_bytes()) {
        Some(_) => text.replace("\r\n", "\n").replace('\r', "\n"),
        None => text,
    }
}
