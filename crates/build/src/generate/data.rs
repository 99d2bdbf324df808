//! `configMapGenerator` and `secretGenerator`.

use std::borrow::Cow;

use foldhash::HashMap;
use krustomize_core::secret::encode_in_lines;
use krustomize_core::{Code, Diagnostic, Result, Sink};
use krustomize_kustomization::{DataGenerator, DataKind, FileSource, Word};
use krustomize_yaml::{Dialect, Entry, Map, Node, Scalar, Sources, Span, Style, Text, Type};

use super::{Generated, env};
use crate::context::Context;
use crate::load::{Purpose, Reader};

/// The keys so far.
struct Data {
    kind: DataKind,
    text: Map,
    binary: Map,
    seen: HashMap<Text, Span>,
}

pub(crate) fn generate(generator: &DataGenerator, cx: Context) -> Result<Generated> {
    if generator.name.is_empty() {
        return Err(Diagnostic::error(generator.span, "this generator needs a `name`"));
    }
    let own = Sink::default();
    let data = read_data(generator, cx.reader.reporting_to(&own))?;
    cx.sink().adopt(&own.take(), generator.span);
    let mut resource = cx.resource(object(generator, data));
    mark_lost_keys(&mut resource.node, cx);
    resource.state.needs_hash |= !generator.options.disable_name_suffix_hash;
    resource.state.generated = true;
    resource.restate_annotations();
    let is_mutable = generator.options.immutable == Some(false);
    Ok(Generated { is_mutable, ..Generated::new(resource, generator.behavior, generator.span) })
}

fn read_data(generator: &DataGenerator, reader: Reader) -> Result<Data> {
    let Reader { loader, directory, sink, .. } = reader;
    let mut data =
        Data { kind: generator.kind, text: Map::default(), binary: Map::default(), seen: HashMap::default() };
    let is_secret = generator.kind == DataKind::Secret;
    let without_secret = |entry: &Word, path: &Word, error: Diagnostic| {
        if is_secret { loader.stray_literal(directory, entry, path).unwrap_or(error) } else { error }
    };
    for entry in &generator.envs {
        let file = reader.file(entry).map_err(|error| without_secret(entry, entry, error))?;
        let read = loader.plain_text(&file, is_secret.then_some(Purpose::SecretEnv), sink);
        let (source, _) = read.map_err(|error| error.through(entry.span))?;
        for env::Pair { key, value, span, is_fragment } in env::pairs(&source, sink) {
            let added = data.add((key, is_fragment), value.as_bytes(), span, sink);
            added.map_err(|error| error.through(entry.span))?;
        }
    }
    for literal in &generator.literals {
        let Some((key, value)) = literal.split_once('=').filter(|(key, _)| !key.is_empty()) else {
            return Err(Diagnostic::error(literal.span, "a literal must be written `key=value`"));
        };
        data.add((key, env::is_fragment(key, value)), env::unquote(value).as_bytes(), literal.span, sink)?;
    }
    for entry in &generator.files {
        let FileSource { key, path } = FileSource::parse(entry)?;
        let file = reader.data_file(&path).map_err(|error| without_secret(entry, &path, error))?;
        let bytes = loader.plain_bytes(&file, is_secret.then_some(Purpose::SecretFile(&key)))?;
        let span = loader.sources.stand_in(entry.span, loader.display(&file.path));
        data.add((&key, false), &bytes, span, sink)?;
    }
    Ok(data)
}

fn object(generator: &DataGenerator, data: Data) -> Node {
    let span = generator.span;
    let map = |key, map: &Map| (!map.is_empty()).then(|| (key, Node::new(map.clone(), span)));
    let metadata = [
        Some(("name", generator.name.to_node())),
        generator.namespace.clone().non_empty().map(|namespace| ("namespace", namespace.to_node())),
        map("labels", &quoted(&generator.options.labels)),
        map("annotations", &generator.options.annotations),
    ];
    let secret = generator.kind == DataKind::Secret;
    // A type that nobody wrote has no place, which is how a merge tells it from a chosen one.
    let secret_type = generator.secret_type.clone().non_empty().unwrap_or(Word::new("Opaque", Span::NONE));
    let fields = [
        Some(("apiVersion", Node::string("v1", span))),
        Some(("kind", Node::string(if secret { "Secret" } else { "ConfigMap" }, span))),
        Some(("metadata", Node::map(metadata.into_iter().flatten(), span))),
        secret.then(|| ("type", secret_type.to_node())),
        (secret || !data.text.is_empty()).then(|| ("data", Node::new(data.text, span))),
        map("binaryData", &data.binary),
        (generator.options.immutable == Some(true))
            .then(|| ("immutable", Node::new(Scalar::plain("true"), span))),
    ];
    Node::map(fields.into_iter().flatten(), span)
}

/// kustomize puts a generator's labels in quotes, so whatever a patch writes over one is a string there too.
fn quoted(labels: &Map) -> Map {
    let mut labels = labels.clone();
    for scalar in labels.entries_mut().iter_mut().filter_map(|entry| entry.value.as_scalar_mut()) {
        scalar.style = Style::Single;
    }
    labels
}

fn mark_lost_keys(object: &mut Node, cx: Context) {
    let effects = cx.effects();
    for key in ["labels", "annotations"] {
        let map = object.get_mut("metadata").and_then(|metadata| metadata.get_mut(key)?.as_map_mut());
        for entry in map.map_or(&mut [][..], Map::entries_mut) {
            if let Some(cause) = effects.lost_key(entry) {
                cx.differences().mark_absent(&mut entry.value, cause);
            }
        }
    }
}

impl Data {
    /// A key that `is_fragment` may be a piece of a value, and so as secret as one.
    fn add(&mut self, (key, is_fragment): (&str, bool), value: &[u8], span: Span, sink: &Sink) -> Result<()> {
        if let Some(first) = self.seen.insert(key.into(), span) {
            // A value that runs over several lines of an env file is read as keys.
            let named =
                if self.kind == DataKind::Secret { "this key".into() } else { format!("the key `{key}`") };
            return Err(Diagnostic::error(span, format!("{named} is repeated"))
                .related(first, "it is first set here"));
        }
        if Type::of(key) != Type::Str {
            sink.push(Diagnostic::coded(Code::MapKey, span, "this key is taken as text"));
        }
        let (map, text) = match (self.kind, str::from_utf8(value)) {
            (DataKind::ConfigMap, Ok(text)) => (&mut self.text, Cow::Borrowed(text)),
            (DataKind::ConfigMap, Err(_)) => (&mut self.binary, encode_in_lines(value).into()),
            (DataKind::Secret, _) => (&mut self.text, encode_in_lines(value).into()),
        };
        if trips_kustomize(&text) {
            let message = "this text starts with a tab, or holds a control character";
            sink.push(Diagnostic::coded(Code::WholeInput, span, message));
        }
        let mut value = data_value(&text, span);
        if self.kind == DataKind::Secret {
            value.mark_secret();
            value.marks_mut().add_secret_key(is_fragment);
        }
        map.push(Entry::new(key, span, value));
        Ok(())
    }
}

/// Whether kustomize prints `text` in a way that it cannot read back.
fn trips_kustomize(text: &str) -> bool {
    let bytes = text.as_bytes();
    let is_control = |at: usize| bytes[at] == 0x7f || matches!(bytes.get(at + 1), Some(0x80..=0x9f));
    (text.starts_with('\t') && text.contains('\n')) || memchr::memchr2_iter(0x7f, 0xc2, bytes).any(is_control)
}

pub(super) fn data_value(text: &str, span: Span) -> Node {
    let mut scalar = Scalar::string(text);
    if text.contains('\n') {
        scalar.style = Style::Literal;
    } else if reads_as_no_string(text) {
        scalar.style = Style::Double;
    }
    Node::new(scalar, span)
}

/// Whether a line, such as `a: b`, `#x` or `1 #x`, is YAML for something other than a string. kustomize quotes those too.
fn reads_as_no_string(line: &str) -> bool {
    let may_be = line.starts_with(['[', '{', '-', '?', '#', '&', '!', ' '])
        || line.ends_with([':', ' '])
        || (line.contains(' ') && (line.contains(": ") || line.contains(" #")));
    let is_string = |document: &Node| document.as_scalar().is_some_and(|scalar| scalar.ty == Type::Str);
    may_be
        && krustomize_yaml::read(&Sources::default().add("", line), Dialect::Config)
            .is_ok_and(|stream| !stream.documents.first().is_some_and(is_string))
}
