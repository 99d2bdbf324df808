//! The digest that a source gives for its artifact.

use std::fs::File;
use std::io::{self, Read, Seek};

use sha2::{Sha256, Sha384, Sha512};

use super::FetchError;
use crate::text::hex;

pub(super) struct Digest {
    algorithm: String,
    hex: String,
    hasher: fn(&mut File) -> io::Result<String>,
}

impl Digest {
    /// As in Flux, one that names no algorithm is sha256.
    pub(super) fn parse(text: &str) -> Result<Self, FetchError> {
        let (algorithm, hex) = text.split_once(':').unwrap_or(("sha256", text));
        let hasher = match algorithm {
            _ if hex.is_empty() => return Err(FetchError::Permanent("the artifact has no digest".into())),
            "sha256" => sha::<Sha256>,
            "sha384" => sha::<Sha384>,
            "sha512" => sha::<Sha512>,
            "blake3" => blake3,
            _ => {
                let message =
                    format!("the artifact's digest `{text}` is not sha256, sha384, sha512 or blake3");
                return Err(FetchError::Permanent(message));
            }
        };
        Ok(Self { algorithm: algorithm.to_owned(), hex: hex.to_owned(), hasher })
    }

    pub(super) fn verify(&self, file: &mut File) -> Result<(), FetchError> {
        let Self { algorithm, hex, hasher } = self;
        let found = file.rewind().and_then(|()| hasher(file)).map_err(FetchError::on_disk)?;
        if found != *hex {
            return Err(FetchError::Permanent(format!(
                "the artifact's digest is {algorithm}:{found}, but its source gives {algorithm}:{hex}"
            )));
        }
        Ok(())
    }
}

fn sha<D: sha2::Digest>(file: &mut File) -> io::Result<String> {
    let (mut digest, mut buffer) = (D::new(), vec![0; 64 << 10]);
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hex(&digest.finalize())),
            read => digest.update(&buffer[..read]),
        }
    }
}

fn blake3(file: &mut File) -> io::Result<String> {
    Ok(blake3::Hasher::new().update_reader(file)?.finalize().to_string())
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn verify_abc(digest: &str) -> Result<(), String> {
        let mut file = tempfile::tempfile().expect("a file");
        file.write_all(b"abc").expect("room");
        Digest::parse(digest).and_then(|digest| digest.verify(&mut file)).map_err(|error| error.to_string())
    }

    #[test]
    fn each_algorithm_gives_its_published_digest_of_abc() {
        for (algorithm, start) in
            [("sha256", "ba7816bf"), ("sha384", "cb00753f"), ("sha512", "ddaf35a1"), ("blake3", "6437b3ac")]
        {
            let message = verify_abc(&format!("{algorithm}:00")).expect_err("a mismatch");
            assert!(
                message.starts_with(&format!("the artifact's digest is {algorithm}:{start}")),
                "{message}"
            );
        }
        assert!(verify_abc("md5:00").is_err_and(|message| message.contains("is not sha256")));
    }

    #[test]
    fn with_no_algorithm_it_is_sha256() {
        assert_eq!(verify_abc("ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"), Ok(()));
        assert_eq!(verify_abc(""), Err("the artifact has no digest".into()));
    }
}
