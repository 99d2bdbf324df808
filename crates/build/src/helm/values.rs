//! A chart's values: a file, `valuesInline`, and the way in which the two are merged.

use std::path::Path;

use krustomize_compat::Code;
use krustomize_patch::{Cause, MergePatch, Outcome};
use krustomize_yaml::{Dialect, Entry, Node, Scalar, Settler, Source, Span, old_bool, read, to_yaml};

use super::aliases::drop_aliases;
use super::losses::{self, Loss};
use crate::config::{Fields, Home, Word, expected};
use crate::load::Located;
use crate::run::Run;
use crate::{Diagnostic, Result};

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

/// The first file that helm is given, and what each of kustomize's losses would make of it.
pub(super) struct Prepared {
    pub(super) file: ValuesFile,
    pub(super) in_kustomize: Vec<(ValuesFile, Cause)>,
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
        run: &Run,
        home: Home,
        (chart, span): (&Path, Span),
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
            return Ok(Prepared { file, in_kustomize: Vec::new() });
        };
        let source = file.map(|file| home.loader.text(&file)).transpose()?.map(|text| text.source);
        let merge = |loss, notices: &mut _| self.merge(run, source.as_deref(), inline, loss, notices);
        // A chart may put any of its values into a Secret.
        source.iter().for_each(|source| source.conceal());
        let values = merge(None, notices).map_err(|error| error.through(span))?;
        let mut in_kustomize = Vec::new();
        for loss in Loss::ALL {
            let Ok(theirs) = merge(Some(loss), &mut Vec::new()) else { continue };
            if let Some(place) = first_difference(&values, Some(&theirs)) {
                in_kustomize.push((ValuesFile::merged(&theirs), loss.cause(place)));
            }
        }
        Ok(Prepared { file: ValuesFile::merged(&values), in_kustomize })
    }

    /// The merged values or, with a `loss`, what that one alone would leave of them.
    fn merge(
        &self,
        run: &Run,
        file: Option<&Source>,
        inline: &Node,
        loss: Option<Loss>,
        notices: &mut Vec<Diagnostic>,
    ) -> Result<Node> {
        let mut effects = run.effects();
        let mut values = inline.clone();
        if loss == Some(Loss::BooleanKeys) {
            losses::respell_keys(&mut values, &effects);
        }
        if let Some(source) = file {
            let mut file = parse(source, loss)?;
            if loss == Some(Loss::Aliases) {
                drop_aliases(&mut file, Some(&mut values), self.merge == Merge::InlineWins, source);
            }
            // Helm reads the chart's own file again, so only the nulls that the user wrote are passed on.
            let keeps_nulls = loss != Some(Loss::Nulls);
            let (in_inline, in_file) = (keeps_nulls, keeps_nulls && self.file.is_some());
            let (over, in_under, in_over) = match self.merge {
                Merge::FileWins => (file, in_inline, in_file),
                _ => (std::mem::replace(&mut values, file), in_file, in_inline),
            };
            if !in_under {
                losses::drop_blanks(&mut values);
            }
            if MergePatch::parse(&over)?.apply_to_values(&mut values, &mut effects)? == Outcome::Deleted {
                values = Node::map([], over.span);
            }
            if in_over {
                restore_nulls(&mut values, &over);
            }
        }
        notices.extend(effects.notices.into_iter().map(Diagnostic::from));
        if loss == Some(Loss::Dates) {
            losses::respell_dates(&mut values);
        }
        Settler::default().settle(&mut values)?;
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
fn parse(source: &Source, loss: Option<Loss>) -> Result<Node> {
    let first = read(source, Dialect::Resource)?.documents.into_iter().next();
    let Some(mut values) = first.filter(|values| !values.is_null()) else {
        return Ok(Node::map([], source.span(0)));
    };
    if loss != Some(Loss::Booleans) {
        values.rewrite_scalars(&mut |scalar, span| {
            let truth = old_bool(&scalar.text).filter(|_| scalar.needs_quotes())?;
            Some(Node::new(Scalar::plain(truth.to_string()), span))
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
            if let Some(map) = values.as_map_mut() {
                map.insert(&entry.key, entry.value.clone());
            }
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
