//! The formats, and how a file's name tells which it has.

use std::fmt;

/// How a file is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// One document or several.
    Yaml,
    /// It may have `//` comments.
    Json,
    /// TOML 1.1.
    Toml,
    /// Pairs under `[section]` headers.
    Ini,
    /// Java's properties.
    Properties,
    /// `KEY=value`, as dotenv libraries read it.
    Env,
}

impl Format {
    /// The format that the extension of `name` stands for, if it stands for one.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        Some(match name.rsplit_once('.')?.1 {
            "yaml" | "yml" => Self::Yaml,
            "json" => Self::Json,
            "toml" => Self::Toml,
            "ini" | "cnf" => Self::Ini,
            "properties" => Self::Properties,
            "env" => Self::Env,
            _ if name.starts_with(".env.") => Self::Env,
            _ => return None,
        })
    }

    /// The same, or else YAML.
    pub fn of(name: &str) -> Self {
        Self::named(name).unwrap_or(Self::Yaml)
    }

    /// Whether it has no maps, so that a dot in a key is only a dot.
    pub fn is_flat(self) -> bool {
        matches!(self, Self::Properties | Self::Env)
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Yaml => "YAML",
            Self::Json => "JSON",
            Self::Toml => "TOML",
            Self::Ini => "INI",
            Self::Properties => "properties",
            Self::Env => "env",
        })
    }
}
