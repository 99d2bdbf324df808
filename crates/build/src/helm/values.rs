//! A chart's values: a file, `valuesInline`, and the way in which the two are merged.

use std::path::Path;

use krustomize_compat::{Code, Codes};
use krustomize_patch::{Effects, MergePatch, Outcome, Schema};
use krustomize_yaml::{Dialect, Entry, Node, Scalar, Settler, Source, Span, read, to_yaml};

use super::aliases::drop_aliases;
use crate::config::{Fields, Home, Word, expected};
use crate::load::Located;
use crate::{Diagnostic, Result};

/// The quirks that merging has, and what to say of each.
const QUIRKS: [(Code, &str); 4] = [
    (Code::DroppedNull, "this null does not reach helm, so it does not unset the chart's default"),
    (Code::DroppedAlias, "with `valuesInline`, a field that is a YAML alias in the file is lost"),
    (Code::RetypedValue, "with `valuesInline`, this boolean reaches helm as a string"),
    (Code::RespeltValue, "with `valuesInline`, this unquoted date is rewritten as an RFC 3339 time"),
];

#[derive(Debug, Default)]
pub(super) struct Values {
    /// Takes the place of the chart's own `values.yaml`.
    file: Option<Word>,
    inline: Option<Node>,
    merge: Merge,
    pub(super) additional: Vec<Word>,
}

/// `valuesMerge`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Merge {
    #[default]
    InlineWins,
    FileWins,
    InlineOnly,
}

/// The text of a file of values, and what messages call it.
pub(super) struct ValuesFile {
    pub(super) name: String,
    pub(super) content: Vec<u8>,
}

/// The first file that helm is given, and what mending each kept quirk would make of it.
pub(super) struct Prepared {
    pub(super) file: ValuesFile,
    pub(super) mended: Vec<(ValuesFile, Diagnostic)>,
}

impl ValuesFile {
    pub(super) fn read(home: Home, file: &Located) -> Result<Self> {
        Ok(Self { name: home.loader.display(&file.path), content: home.loader.bytes(file)? })
    }

    fn merged(values: &Node) -> Self {
        Self { name: "valuesInline".to_owned(), content: to_yaml(values).into_bytes() }
    }
}

impl Values {
    pub(super) fn read(fields: &mut Fields, file: &'static str, inline: &'static str) -> Result<Self> {
        let word = fields.word("valuesMerge")?;
        let merge = match word.as_str() {
            "" | "override" => Merge::InlineWins,
            "merge" => Merge::FileWins,
            "replace" => Merge::InlineOnly,
            _ => return Err(Diagnostic::error(word.span, "expected `override`, `merge` or `replace`")),
        };
        let inline = fields.optional(inline, |node, _| map(node.clone()))?;
        Ok(Self {
            file: fields.word(file)?.non_empty(),
            inline: inline.filter(|values| !values.is_null_or_empty()),
            merge,
            additional: Vec::new(),
        })
    }

    /// Whether the chart's own `values.yaml` is read, which the load restrictor must then allow.
    pub(super) fn uses_defaults(&self) -> bool {
        self.file.is_none() && self.uses_file()
    }

    fn uses_file(&self) -> bool {
        self.inline.is_none() || self.merge != Merge::InlineOnly
    }

    pub(super) fn prepare(
        &self,
        home: Home,
        (chart, span): (&Path, Span),
        lossless: Codes,
        notices: &mut Vec<Diagnostic>,
    ) -> Result<Prepared> {
        let file = match &self.file {
            _ if !self.uses_file() => None,
            Some(entry) => Some(home.file(entry)?),
            None => defaults(home, chart, span, notices)?,
        };
        let Some(inline) = &self.inline else {
            let empty = || Ok(ValuesFile::merged(&Node::map([], span)));
            let file = file.map_or_else(empty, |file| ValuesFile::read(home, &file))?;
            return Ok(Prepared { file, mended: Vec::new() });
        };
        let source = file.map(|file| home.loader.text(&file)).transpose()?.map(|text| text.source);
        let merge = |lossless, notices: &mut _| self.merge(source.as_deref(), inline, lossless, notices);
        let values = merge(lossless, notices).map_err(|error| error.secret(true).through(span))?;
        let mut mended = Vec::new();
        for (code, message) in QUIRKS.into_iter().filter(|(code, _)| !lossless.contains(*code)) {
            let Ok(other) = merge(lossless.with(code), &mut Vec::new()) else { continue };
            if let Some(place) = first_difference(&other, Some(&values)) {
                mended.push((ValuesFile::merged(&other), Diagnostic::coded(code, place, message)));
            }
        }
        Ok(Prepared { file: ValuesFile::merged(&values), mended })
    }

    fn merge(
        &self,
        file: Option<&Source>,
        inline: &Node,
        lossless: Codes,
        notices: &mut Vec<Diagnostic>,
    ) -> Result<Node> {
        let mut settler = Settler::default();
        (settler.skip_reprint, settler.lossless) = (true, lossless.contains(Code::RespeltValue));
        let mut inline = inline.clone();
        settler.settle(&mut inline)?;
        let Some(source) = file else { return Ok(inline) };
        let mut file = parse(source, lossless)?;
        if !lossless.contains(Code::DroppedAlias) {
            drop_aliases(&mut file, Some(&mut inline), self.merge == Merge::InlineWins, source);
        }

        // Helm reads the chart's own file again, so only nulls that the user wrote can be lost.
        let keeps_nulls = lossless.contains(Code::DroppedNull);
        let in_file = keeps_nulls && self.file.is_some();
        let (mut values, over, in_base, in_over) = match self.merge {
            Merge::FileWins => (inline, file, keeps_nulls, in_file),
            _ => (file, inline, in_file, keeps_nulls),
        };
        let mends = Codes::NONE.with(Code::RetypedValue).with(Code::IgnoredReplace);
        let mut effects = Effects::new(if in_base { mends.with(Code::DroppedNull) } else { mends });
        if MergePatch::parse(&over)?.apply(&mut values, Schema::kustomize(), &mut effects)?
            == Outcome::Deleted
        {
            values = Node::map([], over.span);
        }
        let repairs = effects.notices.into_iter().filter(|notice| notice.code != Code::DroppedNull);
        notices.extend(repairs.map(Diagnostic::from));
        if in_over {
            restore_nulls(&mut values, &over);
        }
        settler.settle(&mut values)?;
        Ok(values)
    }
}

fn map(node: Node) -> Result<Node> {
    match node.as_map() {
        Some(_) => Ok(node),
        None => Err(expected("a map of values", &node)),
    }
}

/// Helm reads `no` as false, and kustomize as text.
fn parse(source: &Source, lossless: Codes) -> Result<Node> {
    let first = read(source, Dialect::Resource)?.documents.into_iter().next();
    let Some(mut values) = first.filter(|values| !values.is_null()) else {
        return Ok(Node::map([], source.span(0)));
    };
    if lossless.contains(Code::RetypedValue) {
        values.rewrite_scalars(&mut |scalar, span| {
            let truth = match scalar.text.to_ascii_lowercase().as_str() {
                "y" | "yes" | "on" => "true",
                "n" | "no" | "off" => "false",
                _ => return None,
            };
            scalar.needs_quotes().then(|| Node::new(Scalar::plain(truth), span))
        });
    }
    map(values)
}

/// The chart's own `values.yaml`, if it has one.
fn defaults(home: Home, chart: &Path, span: Span, notices: &mut Vec<Diagnostic>) -> Result<Option<Located>> {
    let path = chart.join("values.yaml");
    if !path.exists() {
        notices.push(Diagnostic::coded(Code::NoValues, span, "this chart has no `values.yaml`"));
        return Ok(None);
    }
    home.file(&Word::new(crate::fs::relative(home.root, &path).to_string_lossy(), span)).map(Some)
}

/// Puts back the nulls of `over`, which merging took for deletions.
fn restore_nulls(values: &mut Node, over: &Node) {
    for entry in over.entries() {
        if entry.value.is_null() {
            values.as_map_mut().into_iter().for_each(|map| map.insert(&entry.key, entry.value.clone()));
        } else if let Some(value) = values.get_mut(&entry.key) {
            restore_nulls(value, &entry.value);
        }
    }
}

/// The place of the first value in `new` that `old` lacks or has otherwise.
fn first_difference(new: &Node, old: Option<&Node>) -> Option<Span> {
    let Some(old) = old else { return Some(new.span) };
    let field = |entry: &Entry| match old.as_map()?.get(&entry.key) {
        None => Some(entry.span),
        old => first_difference(&entry.value, old),
    };
    let item = |(at, item)| first_difference(item, old.items().get(at));
    let inner =
        || new.entries().iter().find_map(field).or_else(|| new.items().iter().enumerate().find_map(item));
    (new != old).then(|| inner().unwrap_or(new.span))
}
