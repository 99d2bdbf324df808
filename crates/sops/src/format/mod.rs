//! The formats that SOPS stores. Each is printed exactly as sops prints it, since a Secret's name has a hash of that.

mod binary;
mod dotenv;
mod ini;
mod json;
mod yaml;

use std::sync::LazyLock;

use regex::RegexSet;

use crate::Cause;
use crate::tree::Item;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Json,
    Dotenv,
    Ini,
    Yaml,
    /// Any other. It is stored as JSON.
    Binary,
}

/// How each format writes the MAC. A file may quote another in a value, but then not at the start of a line.
const MARKS: [(Format, &str); 4] = [
    (Format::Json, r#"(?m)(?:\A\s*\{(?s:.*)|^\t)"sops"\s*:\s*\{(?s:.*)"mac"\s*:\s*"ENC\["#),
    (Format::Dotenv, r"(?m)^sops_mac=ENC\["),
    (Format::Ini, r"(?m)^\[sops\](?s:.*)^mac *= *ENC\["),
    (Format::Yaml, r#"(?m)^["']?sops["']?:(?s:.*)mac["']?:\s+["']?ENC\["#),
];

impl Format {
    /// The format of `text`, if SOPS seems to have written it.
    pub(crate) fn detect(text: &str) -> Option<Self> {
        static SET: LazyLock<Option<RegexSet>> =
            LazyLock::new(|| RegexSet::new(MARKS.map(|(_, mark)| mark)).ok());
        if !text.contains("ENC[") {
            return None;
        }
        SET.as_ref()?.matches(text).into_iter().next().map(|at| MARKS[at].0)
    }

    /// The format of a file, or of a Secret's key, that is called `name`.
    pub(crate) fn of_name(name: &str) -> Self {
        match name.rsplit_once('.').map(|(_, extension)| extension) {
            Some("json" | "dockerconfigjson") => Self::Json,
            Some("env") => Self::Dotenv,
            Some("ini") => Self::Ini,
            Some("yaml" | "yml") => Self::Yaml,
            _ => Self::Binary,
        }
    }

    /// The documents of `text`, with the metadata under the key `sops`.
    pub(crate) fn parse(self, text: &str) -> Result<Vec<Vec<Item>>, Cause> {
        match self {
            Self::Json | Self::Binary => json::parse(text).map(|items| vec![items]),
            Self::Dotenv => dotenv::parse(text).map(|items| vec![items]),
            Self::Ini => ini::parse(text).map(|items| vec![items]),
            Self::Yaml => yaml::parse(text),
        }
    }

    /// Prints `documents`, whichever format they were read from.
    pub(crate) fn print(self, documents: &[Vec<Item>]) -> Result<Vec<u8>, Cause> {
        let first = documents.first().map_or(&[][..], Vec::as_slice);
        match self {
            Self::Json => json::print(first).map(String::into_bytes),
            Self::Dotenv => dotenv::print(first),
            Self::Ini => ini::print(documents),
            Self::Binary => binary::print(documents),
            Self::Yaml => yaml::print(documents).map(String::into_bytes),
        }
    }
}
