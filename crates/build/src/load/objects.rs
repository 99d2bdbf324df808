//! From a text to the Kubernetes objects in it.

use std::collections::VecDeque;
use std::sync::Arc;

use krustomize_core::{Cause, Code, Diagnostic, Result, Sink, Suggestion, nearest};
use krustomize_patch::{Differences, RoundTrip};
use krustomize_yaml::{
    Dialect, Node, Oddity, Source, Sources, Span, Stream, intrusions, mentions_secret, read, sections,
};

use super::{Loader, Located, ParsedFiles, Repeats};
use crate::limits;

/// Below this many bytes a file's documents are not worth sharing out among threads.
const WORTH_SPLITTING: usize = 64 << 10;

/// The objects of a text, with lists unwrapped. Each has a kind and a name.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Parsed {
    /// The objects, in order.
    pub objects: Vec<Node>,
    /// What there is to say about the text.
    pub diagnostics: Vec<Diagnostic>,
    /// Roughly the bytes that the objects take, with their aliases written out.
    pub size: usize,
    /// Only this engine's [`Differences`] explain marks.
    may_have_marks: bool,
}

impl Loader {
    /// The objects of a file, which is parsed only once.
    pub fn objects(&self, file: &Located) -> Result<Arc<Parsed>> {
        self.parsed.get_or_try(file.key(), || match &self.lasting {
            Some(lasting) if lasting.may_hold(&file.path) => self.lasting_objects(lasting, file),
            _ => self.objects_in(self.display(&file.path), self.bytes(file)?, Repeats::Refused).map(Arc::new),
        })
    }

    fn lasting_objects(&self, lasting: &ParsedFiles, file: &Located) -> Result<Arc<Parsed>> {
        if let Some(parsed) = lasting.get(file.key(), &self.sources) {
            return Ok(parsed);
        }
        let sink = Sink::default();
        let source =
            self.decode_with(Sources::add_lasting, self.display(&file.path), self.bytes(file)?, &sink)?;
        let parsed = Arc::new(self.parse(&source, Repeats::Refused, sink)?);
        if !parsed.may_have_marks {
            lasting.insert(file.key(), source, Arc::clone(&parsed));
        }
        Ok(parsed)
    }

    /// The objects in `bytes`, which messages will call `name`.
    pub fn objects_in(&self, name: String, bytes: Vec<u8>, repeats: Repeats) -> Result<Parsed> {
        let sink = Sink::default();
        let source = self.decode(name, bytes, &sink)?;
        self.parse(&source, repeats, sink)
    }

    /// The objects in one of the [`sources`](Self::sources).
    pub fn parse_objects(&self, source: &Source) -> Result<Parsed> {
        self.parse(source, Repeats::Refused, Sink::default())
    }

    /// The first document of a file that configures the build, if it has one.
    pub fn config(&self, file: &Located, sink: &Sink) -> Result<Option<Node>> {
        let source = self.text(file, sink)?;
        self.budget.check(parsed_size(source.text())).map_err(|kind| kind.at(source.span(0)))?;
        Self::parse_config(&source, sink)
    }

    pub(crate) fn parse_config(source: &Source, sink: &Sink) -> Result<Option<Node>> {
        let stream = read(source, Dialect::Config)?;
        sink.extend(stream.oddities.iter().map(report_oddity));
        if let Some(second) = stream.documents.get(1) {
            sink.push(Diagnostic::coded(Code::IgnoredText, second.span, "this second document is ignored"));
        }
        Ok(stream.documents.into_iter().next())
    }

    fn parse(&self, source: &Source, repeats: Repeats, sink: Sink) -> Result<Parsed> {
        let size = parsed_size(source.text());
        self.budget.check(size).map_err(|kind| kind.at(source.span(0)))?;
        let sections = sections(source);
        let mut stream = if source.text().len() < WORTH_SPLITTING {
            Stream::join(sections.iter().map(|section| section.read(Dialect::Lenient)))
        } else {
            // So large a file seldom comes alone, and the sooner the threads start, the more they save.
            self.workers.expect(2 * source.text().len());
            Stream::join(self.workers.map(&sections, |section| section.read(Dialect::Lenient)))
        }?;
        sink.extend(stream.oddities.iter().map(report_oddity));
        sink.extend(super::repeats::resolve(&mut stream, repeats));
        let size = size + stream.expansion();
        // Even a `---` with nothing after it counts, unless it is the first line.
        let alone = || sections.len() == 1 && !source.text().trim_end_matches('-').contains("\n---");
        if mentions_secret(source.text()) {
            for document in &mut stream.documents {
                document.mark_secrets();
            }
        }
        let has_intrusions = stream.has_comment_after_property
            && mark_intrusions(&mut stream.documents, source, &self.differences);
        let may_have_marks =
            has_intrusions || stream.documents.iter().any(|document| document.get("items").is_some());
        let objects = unwrap_lists(stream.documents, alone, &self.differences)?;
        for object in &objects {
            // It is no manifest at all, and so may be a file of credentials that is in the wrong list.
            if ["kind", "apiVersion", "metadata", "spec"].iter().all(|field| object.get(field).is_none())
                && source.host().is_none()
            {
                source.conceal();
            }
            check_object(object, &sink).map_err(|error| name_odd_indent(error, object, &stream.oddities))?;
        }
        Ok(Parsed { objects, diagnostics: sink.take(), size, may_have_marks })
    }
}

/// What `text` will take once it is parsed. A large one is worth a look, since it may be all tiny nodes.
fn parsed_size(text: &str) -> usize {
    const PER_NODE: usize = 64;
    if text.len() < 1 << 20 {
        return text.len() * limits::PARSED_PER_BYTE;
    }
    let opens_node = |(&byte, &next): (&u8, &u8)| {
        (byte == b'\n') | (byte == b',') | (byte == b'[') | (byte == b'{') | ((byte == b'-') & (next == b' '))
    };
    // Sums that fit in a byte are what the compiler vectorises.
    let in_part = |(part, nexts): (&[u8], &[u8])| {
        part.iter().zip(nexts).map(|pair| u8::from(opens_node(pair))).sum::<u8>()
    };
    let parts = text.as_bytes().chunks(224).zip(text.as_bytes()[1..].chunks(224));
    let nodes: usize = parts.map(|part| usize::from(in_part(part))).sum();
    2 * text.len() + PER_NODE * nodes
}

/// Marks the texts that kustomize puts a comment into, and says whether there may be any.
fn mark_intrusions(documents: &mut [Node], source: &Source, differences: &Differences) -> bool {
    let found = intrusions(source);
    for document in documents.iter_mut().filter(|_| !found.is_empty()) {
        document.rewrite_scalars(&mut |ours, span| {
            let intrusion = found.get(&span)?;
            let reason =
                "after a comment beside an anchor or a tag, kustomize puts the next one into the text";
            let cause = Cause::new(Code::RespeltValue, intrusion.span, reason)
                .advice("move this comment to a line of its own");
            Some(differences.scalar(ours.clone(), Some(intrusion.applied_to(ours)?), span, cause))
        });
    }
    !found.is_empty()
}

fn report_oddity(&(oddity, span): &(Oddity, Span)) -> Diagnostic {
    let (code, message) = match oddity {
        Oddity::RepeatedKey => (Code::IgnoredText, "this key is repeated, so its earlier value is ignored"),
        Oddity::NonStringKey => (Code::MapKey, "this key is taken as text"),
        Oddity::NoBreakIndent => (Code::NoBreakSpace, "this line is indented with no-break spaces"),
        _ => (Code::WholeInput, "kustomize cannot read this, or reads it differently"),
    };
    Diagnostic::coded(code, span, message)
}

/// No-break spaces turn fields into odd top-level keys, which is the real cause of their absence.
fn name_odd_indent(error: Diagnostic, object: &Node, oddities: &[(Oddity, Span)]) -> Diagnostic {
    let inside = |span: Span| {
        object.any(&mut |node| node.span == span || node.entries().iter().any(|entry| entry.span == span))
    };
    match oddities.iter().find(|&&(oddity, span)| oddity == Oddity::NoBreakIndent && inside(span)) {
        Some(&(_, span)) => krustomize_yaml::ErrorKind::NoBreakIndent.at(span).into(),
        None => error,
    }
}

fn unwrap_lists(
    documents: Vec<Node>,
    alone: impl FnOnce() -> bool,
    differences: &Differences,
) -> Result<Vec<Node>> {
    let mut queue = VecDeque::from(documents);
    if let (1, Some(list)) = (queue.len(), queue.front())
        && matches!(list.text_at(&["kind"]), Some("List" | "ResourceList"))
        && let Some(items) =
            list.get("items").filter(|items| items.as_list().is_some() || items.is_null_or_empty())
        && alone()
    {
        queue = items.items().iter().cloned().collect();
    }
    let mut objects = Vec::with_capacity(queue.len());
    while let Some(node) = queue.pop_front() {
        let is_list = node.text_at(&["kind"]).is_some_and(|kind| kind.ends_with("List"));
        match node.as_map().and_then(|map| map.get("items")).filter(|_| is_list) {
            Some(items) if items.is_null() || items.as_list().is_some() => {
                for item in items.items() {
                    queue.push_back(as_from_json(item, differences)?);
                }
            }
            Some(items) => {
                return Err(Diagnostic::error(
                    items.span,
                    format!("`items` must be a list, not {}", items.describe()),
                ));
            }
            None if node.is_null_or_empty() => {}
            None => objects.push(node),
        }
    }
    Ok(objects)
}

/// kustomize takes the items of most lists through JSON, which leaves them in flow style
/// and every string quoted.
fn as_from_json(item: &Node, differences: &Differences) -> Result<Node> {
    let mut item = item.clone();
    differences.round_trip(&mut item, RoundTrip::Unwrapped)?;
    if let Some(map) = item.as_map_mut() {
        map.flow = true;
    }
    Ok(item)
}

fn check_object(object: &Node, sink: &Sink) -> Result<()> {
    let error = |span, message: String| Err(Diagnostic::error(span, message));
    let lacks = |within: &Node, field: &str, key: &str| {
        let error = Diagnostic::error(within.span, format!("this object has no `{field}`"));
        match nearest(key, within.entries().iter().map(|entry| entry.key.as_str())) {
            Some(given) => Err(error
                .suggesting(Suggestion::respell(given, key))
                .with_help(format!("did you mean `{key}` instead of `{given}`?"))),
            None => Err(error),
        }
    };
    if object.as_map().is_none() {
        return error(
            object.span,
            format!("expected a Kubernetes object, but this is {}", object.describe()),
        );
    }
    let given = |keys: &[&str]| object.text_at(keys).filter(|text| !text.is_empty());
    let Some(kind) = given(&["kind"]) else { return lacks(object, "kind", "kind") };
    if let Some(list) = object.at(&["metadata", "annotations"]).filter(|node| !node.items().is_empty()) {
        return error(list.span, "`metadata.annotations` must be a map, not a list".to_owned());
    }
    if given(&["metadata", "name"]).is_some() || kind.ends_with("List") {
        return Ok(());
    }
    match (
        object.get("metadata"),
        object.at(&["metadata", "generateName"]).filter(|name| name.text().is_some()),
    ) {
        (_, Some(name)) => sink.push(Diagnostic::coded(
            Code::GenerateName,
            name.span,
            "`generateName` identifies this object",
        )),
        (Some(metadata), None) => return lacks(metadata, "metadata.name", "name"),
        (None, None) => return lacks(object, "metadata.name", "metadata"),
    }
    Ok(())
}
