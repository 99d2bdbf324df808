//! Labels, annotations and `buildMetadata`.

use std::str::FromStr;

use krustomize_core::Setting;
use krustomize_yaml::{Node, Span};

use crate::fields::{self, string, text_of};
use crate::{Diagnostic, Editor, Result};

const BUILD_METADATA: [&str; 3] = ["originAnnotations", "transformerAnnotations", "managedByLabel"];

/// A label or annotation, parsed from `key:value`, `key:"value"` or `key`.
#[derive(Clone, Debug)]
pub struct Pair {
    key: String,
    value: String,
}

impl FromStr for Pair {
    type Err = Diagnostic;

    fn from_str(operand: &str) -> Result<Self> {
        let (key, value) = operand.split_once(':').unwrap_or((operand, ""));
        if key.is_empty() {
            return Err(Diagnostic::unplaced("expected key:value, but the key is empty"));
        }
        let unquoted = value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        Ok(Self { key: key.to_owned(), value: unquoted.unwrap_or(value).to_owned() })
    }
}

/// Where [`Pair`]s go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Metadata {
    /// `commonAnnotations`.
    Annotations,
    /// `commonLabels`, which also go into selectors and templates.
    CommonLabels,
    /// The first entry of `labels` that changes neither selectors nor templates.
    Labels,
    /// The first entry of `labels` that changes templates, but not selectors.
    TemplateLabels,
}

impl Metadata {
    fn field(self) -> &'static str {
        match self {
            Self::Annotations => "commonAnnotations",
            Self::CommonLabels => "commonLabels",
            Self::Labels | Self::TemplateLabels => "labels",
        }
    }

    /// The map of pairs, which is made if there is none.
    fn pairs_in(self, tree: &mut Node) -> Result<&mut Node> {
        if matches!(self, Self::Annotations | Self::CommonLabels) {
            return fields::get_or_add(tree, self.field());
        }
        let templates = self == Self::TemplateLabels;
        let fits = |entry: &Node| {
            !fields::flag(entry, "includeSelectors")
                && fields::flag(entry, "includeTemplates") == templates
                && (templates || !fields::flag(entry, "includeVolumeClaimTemplates"))
        };
        let labels = fields::list(tree, self.field())?;
        let at = labels.iter().position(fits).unwrap_or_else(|| {
            let mut entry = vec![("pairs", Node::null(Span::NONE))];
            if templates {
                entry.push(("includeTemplates", fields::true_value()));
            }
            labels.push(Node::map(entry, Span::NONE));
            labels.len() - 1
        });
        fields::get_or_add(&mut labels.items_mut()[at], "pairs")
    }
}

impl Editor {
    /// Adds labels or annotations. Without `overwrite`, a key that is there already is an error.
    pub fn add_pairs(&mut self, to: Metadata, pairs: &[Pair], overwrite: bool) -> Result<()> {
        if pairs.is_empty() {
            return Ok(());
        }
        let map = fields::as_map(to.pairs_in(&mut self.tree)?)?;
        if let Some(Pair { key, .. }) = pairs.iter().find(|pair| !overwrite && map.get(&pair.key).is_some()) {
            let error = Diagnostic::unplaced(format!("`{key}` is already in `{}`", to.field()));
            return Err(error.needs(Setting::EditForce));
        }
        for Pair { key, value } in pairs {
            map.insert(key, string(value));
        }
        Ok(())
    }

    /// Adds or overwrites annotations, whose keys must be ones that Kubernetes accepts.
    pub fn set_annotations(&mut self, pairs: &[Pair]) -> Result<()> {
        if let Some(Pair { key, .. }) = pairs.iter().find(|pair| !is_qualified_name(&pair.key)) {
            let help = "a key is an optional `dns.prefix/`, then up to 63 letters, digits, `-`, `_` and `.`, \
                        with a letter or digit at each end";
            return Err(
                Diagnostic::unplaced(format!("`{key}` is not a valid annotation key")).with_help(help)
            );
        }
        self.add_pairs(Metadata::Annotations, pairs, true)
    }

    /// Removes keys from `commonLabels`. Unless `ignore_missing` is set, each must be there.
    pub fn remove_labels(&mut self, keys: &[String], ignore_missing: bool) -> Result<()> {
        self.remove_keys(Metadata::CommonLabels.field(), keys, ignore_missing)
    }

    /// Removes keys from `commonAnnotations`. Unless `ignore_missing` is set, each must be there.
    pub fn remove_annotations(&mut self, keys: &[String], ignore_missing: bool) -> Result<()> {
        self.remove_keys(Metadata::Annotations.field(), keys, ignore_missing)
    }

    fn remove_keys(&mut self, field: &str, keys: &[String], ignore_missing: bool) -> Result<()> {
        for key in keys {
            if key.is_empty() {
                return Err(Diagnostic::unplaced("a key is empty"));
            }
            let pairs = fields::get(&self.tree, field).and_then(Node::as_map);
            match pairs.filter(|pairs| pairs.get(key).is_some()).map(|pairs| pairs.len()) {
                Some(1) => fields::remove(&mut self.tree, field),
                Some(_) => fields::as_map(fields::get_or_add(&mut self.tree, field)?)?
                    .retain(|pair| pair.key != *key),
                None if ignore_missing => {}
                None => {
                    let error = Diagnostic::unplaced(format!("`{key}` is not in `{field}`"));
                    return Err(error.needs(Setting::EditIgnoreAbsent));
                }
            }
        }
        Ok(())
    }

    /// Adds `buildMetadata` options, none of which may be set yet.
    pub fn add_build_metadata(&mut self, options: &[String]) -> Result<()> {
        for option in check_options(options)? {
            if self.has_build_metadata(option) {
                return Err(Diagnostic::unplaced(format!("`{option}` is already in `buildMetadata`")));
            }
            fields::push(&mut self.tree, "buildMetadata", string(option))?;
        }
        Ok(())
    }

    /// Makes `options` the only `buildMetadata` options.
    pub fn set_build_metadata(&mut self, options: &[String]) -> Result<()> {
        for option in check_options(options)? {
            if !self.has_build_metadata(option) {
                fields::push(&mut self.tree, "buildMetadata", string(option))?;
            }
        }
        fields::remove_items(&mut self.tree, "buildMetadata", |item| !is_among(item, options)).map(drop)
    }

    /// Removes those of `options` that are set.
    pub fn remove_build_metadata(&mut self, options: &[String]) -> Result<()> {
        let options = check_options(options)?;
        fields::remove_items(&mut self.tree, "buildMetadata", |item| is_among(item, options)).map(drop)
    }

    fn has_build_metadata(&self, option: &str) -> bool {
        fields::items(&self.tree, "buildMetadata").iter().any(|item| text_of(item) == option)
    }
}

fn is_among(item: &Node, options: &[String]) -> bool {
    options.iter().any(|option| option == text_of(item))
}

fn check_options(options: &[String]) -> Result<&[String]> {
    match options.iter().find(|option| !BUILD_METADATA.contains(&option.as_str())) {
        Some(option) => Err(Diagnostic::unplaced(format!("`{option}` is not a `buildMetadata` option"))
            .with_help(format!("the options are {}", BUILD_METADATA.join(", ")))),
        None => Ok(options),
    }
}

fn is_qualified_name(key: &str) -> bool {
    let is_word = |word: &str, limit: usize, signs: &str| {
        let plain = |c: char| c.is_ascii_alphanumeric();
        word.len() <= limit
            && word.starts_with(plain)
            && word.ends_with(plain)
            && word.chars().all(|c| plain(c) || signs.contains(c))
    };
    match key.split_once('/') {
        Some((prefix, name)) => is_word(prefix, 253, "-.") && is_word(name, 63, "-_."),
        None => is_word(key, 63, "-_."),
    }
}
