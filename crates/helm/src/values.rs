//! A chart's values: a file, `valuesInline`, and the way in which the two are merged.

use std::path::Path;

use krustomize_build::{Loader, Reader};
use krustomize_core::path::{join, relative};
use krustomize_core::{Cause, Code, Diagnostic, Result, Schema, Severity, Sink};
use krustomize_kustomization::{HelmChart, Values, ValuesMerge, ValuesText, Word};
use krustomize_patch::{Effects, MergePatch, ObjectFate};
use krustomize_yaml::{Dialect, Entry, Node, Scalar, Settler, Source, Span, old_bool, read, to_yaml};

use crate::aliases::drop_aliases;
use crate::losses::{self, Loss};
use crate::release::ChartFiles;

/// The first file that helm is given, and what each of kustomize's losses would make of it.
pub(crate) struct Prepared {
    pub(crate) file: ValuesText,
    pub(crate) in_kustomize: Vec<(ValuesText, Cause)>,
}

fn text_of(merged: &Node) -> ValuesText {
    ValuesText { name: "valuesInline".to_owned(), content: to_yaml(merged).into_bytes() }
}

/// Where a kustomization expects its chart.
#[derive(Clone, Copy)]
pub(crate) struct ChartPlace<'a> {
    pub(crate) directory: &'a Path,
    /// The chart, if it has been fetched without being written there.
    pub(crate) fetched: Option<&'a ChartFiles>,
}

impl ChartPlace<'_> {
    /// The file of values that `entry` names. It may be one of the chart's own.
    pub(crate) fn read(self, entry: &Word, reader: Reader) -> Result<ValuesText> {
        let (loader, path) = (reader.loader, join(reader.directory, entry.as_str().as_ref()));
        if let Some(content) = self.fetched_file(&path) {
            return Ok(ValuesText { name: loader.display(&path), content: content.to_vec() });
        }
        let file = reader.file(entry)?;
        Ok(ValuesText { name: loader.display(&file.path), content: loader.bytes(&file)? })
    }

    /// The chart's own `values.yaml`, if it has one.
    fn defaults(self, reader: Reader, span: Span) -> Result<Option<ValuesText>> {
        let path = self.directory.join("values.yaml");
        if !path.exists() && self.fetched_file(&path).is_none() {
            reader.sink.push(Diagnostic::coded(Code::NoValues, span, "this chart has no `values.yaml`"));
            return Ok(None);
        }
        self.read(&Word::new(relative(reader.directory, &path).to_string_lossy(), span), reader).map(Some)
    }

    fn fetched_file(&self, path: &Path) -> Option<&[u8]> {
        self.fetched?.get(path.strip_prefix(self.directory).ok()?)
    }
}

pub(crate) fn prepare(chart: &HelmChart, place: ChartPlace, reader: Reader) -> Result<Prepared> {
    let (settings, loader, span) = (&chart.values, reader.loader, chart.span);
    let file = match &settings.file {
        _ if !settings.uses_file() => None,
        Some(entry) => Some(place.read(entry, reader)?),
        None => place.defaults(reader, span)?,
    };
    if chart.name.trim_start_matches("./").contains('/') {
        let message = "kustomize cannot write the values of a chart whose name has a `/`";
        reader.sink.push(Diagnostic::coded(Code::WholeInput, chart.name.span, message));
    }
    let Some(inline) = &settings.inline else {
        let file = file.unwrap_or_else(|| text_of(&Node::map([], span)));
        return Ok(Prepared { file, in_kustomize: Vec::new() });
    };
    let source = file.map(|file| loader.decode(file.name, file.content, &Sink::default())).transpose()?;
    if let Some(source) = &source {
        // A chart may put any of its values into a Secret.
        source.conceal();
    }
    let merged = |loss, sink: &Sink| merge(settings, loader, source.as_deref(), inline, loss, sink);
    let values = merged(None, reader.sink).map_err(|error| error.through(span))?;
    let mut in_kustomize = Vec::new();
    // kustomize refuses a build that amends the chart, so it has no result to compare with.
    for loss in Loss::ALL.into_iter().filter(|_| settings.amended.is_empty()) {
        let theirs = match merged(Some(loss), &Sink::default()) {
            Ok(theirs) => theirs,
            // kustomize fails, and so prints nothing to warn of.
            Err(repair) if repair.severity() == Severity::Note => {
                reader.sink.push(repair);
                in_kustomize.clear();
                break;
            }
            Err(_) => continue,
        };
        if let Some(place) = first_difference(&values, Some(&theirs)) {
            in_kustomize.push((text_of(&theirs), loss.cause(place)));
        }
    }
    Ok(Prepared { file: text_of(&values), in_kustomize })
}

/// The merged values or, with a `loss`, what that one alone would leave of them.
fn merge(
    settings: &Values,
    loader: &Loader,
    file: Option<&Source>,
    inline: &Node,
    loss: Option<Loss>,
    sink: &Sink,
) -> Result<Node> {
    let mut effects = Effects::new(Schema::kustomize(), loader.sources(), loader.differences());
    let mut values = inline.clone();
    if loss == Some(Loss::BooleanKeys) {
        losses::respell_keys(&mut values, &effects);
    }
    if let Some(source) = file {
        let mut file = parse(source, settings.merge, loss, sink)?;
        if loss == Some(Loss::Aliases) {
            drop_aliases(&mut file, Some(&mut values), settings.merge == ValuesMerge::InlineWins, source)
                .map_err(|alias| {
                    Diagnostic::coded(Code::Shape, alias, "this alias is merged over an inline value")
                })?;
        }
        // Helm reads the chart's own file again, so only the nulls that the user wrote are passed on.
        let keeps_nulls = loss != Some(Loss::Nulls);
        let (in_inline, in_file) = (keeps_nulls, keeps_nulls && settings.file.is_some());
        let (over, in_under, in_over) = match settings.merge {
            ValuesMerge::FileWins => (file, in_inline, in_file),
            _ => (std::mem::replace(&mut values, file), in_file, in_inline),
        };
        if !in_under {
            losses::drop_blanks(&mut values);
        }
        if MergePatch::parse(&over)?.apply_to_values(&mut values, &mut effects)? == ObjectFate::Deleted {
            values = Node::map([], over.span);
        }
        if in_over {
            restore_nulls(&mut values, &over);
        }
    }
    sink.extend(effects.diagnostics);
    if loss == Some(Loss::Dates) {
        losses::respell_dates(&mut values);
    }
    Settler::default().settle(&mut values)?;
    Ok(values)
}

fn map(node: Node) -> Result<Node> {
    match node.as_map() {
        Some(_) => Ok(node),
        None => Err(Diagnostic::expected("a map of values", &node)),
    }
}

/// Reads the file as Helm does: `no` is false, and the last of a repeated key wins.
fn parse(source: &Source, merge: ValuesMerge, loss: Option<Loss>, sink: &Sink) -> Result<Node> {
    let mut stream = read(source, Dialect::Lenient)?;
    // kustomize takes the first of them if the file is merged over the inline values, and otherwise fails.
    let takes_first = merge == ValuesMerge::FileWins;
    if !takes_first {
        let message = "this key is repeated, and the last one wins";
        sink.extend(
            stream.repeats.iter().map(|(_, last)| Diagnostic::coded(Code::WholeInput, last.span, message)),
        );
    }
    if !(takes_first && loss == Some(Loss::Repeats)) {
        stream.let_last_repeats_win();
    }
    let first = stream.documents.into_iter().next();
    let Some(mut values) = first.filter(|values| !values.is_null()) else {
        if source.text().lines().all(|line| line.trim_start().chars().next().is_none_or(|c| c == '#')) {
            sink.push(Diagnostic::coded(Code::NoValues, source.span(0), "this file has no values"));
        }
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
