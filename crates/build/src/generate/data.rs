//! `configMapGenerator` and `secretGenerator`.

use std::borrow::Cow;
use std::path::Path;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use foldhash::HashMap;
use krustomize_compat::Code;
use krustomize_yaml::{Dialect, Entry, Map, Node, Scalar, Sources, Span, Style, Text, Type};

use super::{Behavior, Generated, env};
use crate::config::{Fields, Home, Word};
use crate::load::{Loader, Located, Purpose, TextFile};
use crate::run::Run;
use crate::{Diagnostic, RemoteFile, Result};

/// What a file's name ends in, and a password does not.
const FILE_ENDINGS: [&str; 14] = [
    "conf",
    "crt",
    "enc",
    "env",
    "ini",
    "json",
    "key",
    "pem",
    "properties",
    "pub",
    "toml",
    "txt",
    "yaml",
    "yml",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DataKind {
    ConfigMap,
    Secret,
}

#[derive(Debug, Default)]
pub(crate) struct GeneratorOptions {
    labels: Map,
    annotations: Map,
    disable_hash: bool,
    immutable: bool,
}

impl GeneratorOptions {
    pub(crate) fn read(fields: &mut Fields) -> Result<Self> {
        Ok(Self {
            labels: fields.pairs("labels")?.into_iter().collect(),
            annotations: fields.pairs("annotations")?.into_iter().collect(),
            disable_hash: fields.flag("disableNameSuffixHash")?,
            immutable: fields.flag("immutable")?,
        })
    }

    /// Local labels and annotations win, but a global `true` cannot be undone.
    fn over(self, global: &Self) -> Self {
        let (mut labels, mut annotations) = (global.labels.clone(), global.annotations.clone());
        labels.overlay(&self.labels);
        annotations.overlay(&self.annotations);
        Self {
            labels,
            annotations,
            disable_hash: self.disable_hash || global.disable_hash,
            immutable: self.immutable || global.immutable,
        }
    }
}

#[derive(Debug)]
pub(crate) struct DataGenerator {
    kind: DataKind,
    span: Span,
    name: Word,
    namespace: Word,
    behavior: Behavior,
    secret_type: Word,
    envs: Vec<Word>,
    literals: Vec<Word>,
    files: Vec<Word>,
    options: GeneratorOptions,
}

/// The keys so far.
struct Data {
    kind: DataKind,
    text: Map,
    binary: Map,
    seen: HashMap<Text, Span>,
}

impl DataGenerator {
    pub(crate) fn read(fields: &mut Fields, kind: DataKind, global: &GeneratorOptions) -> Result<Self> {
        let mut envs = fields.words("envs")?;
        envs.extend(fields.word("env")?.non_empty());
        Ok(Self {
            kind,
            span: fields.span,
            name: fields.word("name")?,
            namespace: fields.word("namespace")?,
            behavior: Behavior::parse(&fields.word("behavior")?),
            secret_type: if kind == DataKind::Secret { fields.word("type")? } else { Word::default() },
            envs,
            literals: fields.words("literals")?,
            files: fields.words("files")?,
            options: fields.nested("options", GeneratorOptions::read)?.over(global),
        })
    }

    /// Takes the name and namespace of a builtin's own metadata, where the fields give none.
    pub(crate) fn default_to(&mut self, name: Word, namespace: Word) {
        self.name = std::mem::take(&mut self.name).non_empty().unwrap_or(name);
        self.namespace = std::mem::take(&mut self.namespace).non_empty().unwrap_or(namespace);
    }

    /// Whether it adds an object, and does not change one that is there.
    pub(crate) fn creates(&self) -> bool {
        self.behavior == Behavior::Create
    }

    pub(crate) fn kind_name(&self) -> &'static str {
        match self.kind {
            DataKind::ConfigMap => "ConfigMapGenerator",
            DataKind::Secret => "SecretGenerator",
        }
    }

    pub(crate) fn generate(&self, run: &Run, home: Home, notices: &mut Vec<Diagnostic>) -> Result<Generated> {
        if self.name.is_empty() {
            return Err(Diagnostic::error(self.span, "this generator needs a `name`"));
        }
        let mut own_notices = Vec::new();
        let data = self.data(home, &mut own_notices)?;
        notices.extend(own_notices.into_iter().map(|notice| notice.through(self.span)));
        let mut resource = run.resource(self.object(data));
        mark_lost_keys(&mut resource.node, run);
        resource.state.needs_hash |= !self.options.disable_hash;
        resource.state.generated = true;
        resource.restate_annotations();
        Ok(Generated::new(resource, self.behavior, self.span))
    }

    fn data(&self, home: Home, notices: &mut Vec<Diagnostic>) -> Result<Data> {
        let mut data =
            Data { kind: self.kind, text: Map::default(), binary: Map::default(), seen: HashMap::default() };
        let secret = self.kind == DataKind::Secret;
        for entry in &self.envs {
            let (TextFile { source, repair }, _) = home
                .loader
                .plain_text(&self.file(entry, entry, home, Home::file)?, secret.then_some(Purpose::SecretEnv))
                .map_err(|error| error.through(entry.span))?;
            notices.extend(repair);
            for env::Pair { key, value, span, is_fragment } in env::pairs(&source, notices) {
                let added = data.add((key, is_fragment), value.as_bytes(), span, notices);
                added.map_err(|error| error.through(entry.span))?;
            }
        }
        for literal in &self.literals {
            let pair = literal.split_once('=').filter(|(key, _)| !key.is_empty());
            let (key, value) =
                pair.ok_or_else(|| Diagnostic::error(literal.span, "a literal must be written `key=value`"))?;
            data.add((key, env::is_fragment(key, value)), unquote(value).as_bytes(), literal.span, notices)?;
        }
        for entry in &self.files {
            let (key, path) = file_source(entry)?;
            let purpose = secret.then_some(Purpose::SecretFile(&key));
            let bytes = home.loader.plain_bytes(&self.file(entry, &path, home, Home::data_file)?, purpose)?;
            data.add((&key, false), &bytes, entry.span, notices)?;
        }
        Ok(data)
    }

    fn file<'h>(
        &self,
        entry: &Word,
        path: &Word,
        home: Home<'h>,
        find: fn(&Home<'h>, &Word) -> Result<Located>,
    ) -> Result<Located> {
        find(&home, path).map_err(|error| match self.kind {
            DataKind::Secret => stray_literal(entry, path, home.loader, home.root).unwrap_or(error),
            DataKind::ConfigMap => error,
        })
    }

    fn object(&self, data: Data) -> Node {
        let span = self.span;
        let map = |key, map: &Map| (!map.is_empty()).then(|| (key, Node::new(map.clone(), span)));
        let metadata = [
            Some(("name", self.name.to_node())),
            self.namespace.clone().non_empty().map(|namespace| ("namespace", namespace.to_node())),
            map("labels", &self.options.labels),
            map("annotations", &self.options.annotations),
        ];
        let secret = self.kind == DataKind::Secret;
        // A type that nobody wrote has no place, which is how a merge tells it from a chosen one.
        let secret_type = self.secret_type.clone().non_empty().unwrap_or(Word::new("Opaque", Span::NONE));
        let fields = [
            Some(("apiVersion", Node::string("v1", span))),
            Some(("kind", Node::string(if secret { "Secret" } else { "ConfigMap" }, span))),
            Some(("metadata", Node::map(metadata.into_iter().flatten(), span))),
            secret.then(|| ("type", secret_type.to_node())),
            (secret || !data.text.is_empty()).then(|| ("data", Node::new(data.text, span))),
            map("binaryData", &data.binary),
            self.options.immutable.then(|| ("immutable", Node::new(Scalar::plain("true"), span))),
        ];
        Node::map(fields.into_iter().flatten(), span)
    }
}

/// The error for a Secret's `entry` if it may be a literal in the wrong list. It does not repeat the `path`.
pub(crate) fn stray_literal(entry: &Word, path: &Word, loader: &Loader, root: &Path) -> Option<Diagnostic> {
    let (key, value) = entry.split_once('=')?;
    // Base64 has slashes too, but not without capitals.
    let is_path = value.contains('/')
        && value
            .bytes()
            .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"/-._".contains(&byte));
    let value = Path::new(value);
    let is_file_name = is_path
        || value.file_name().is_some_and(|name| name == key)
        || value.extension().is_some_and(|end| FILE_ENDINGS.iter().any(|known| end == *known));
    let is_stray = !is_file_name && RemoteFile::parse(path).is_none() && loader.locate(root, path).is_err();
    is_stray.then(|| {
        Diagnostic::error(entry.span, "this entry names no file that can be read")
            .with_help("check the path after `=`, or put a value under `literals`")
    })
}

fn mark_lost_keys(object: &mut Node, run: &Run) {
    let effects = run.effects();
    for key in ["labels", "annotations"] {
        let map = object.get_mut("metadata").and_then(|metadata| metadata.get_mut(key)?.as_map_mut());
        for entry in map.map_or(&mut [][..], Map::entries_mut) {
            if let Some(cause) = effects.lost_key(entry) {
                run.differences().mark_absent(&mut entry.value, cause);
            }
        }
    }
}

impl Data {
    /// A key that `is_fragment` may be a piece of a value, and so as secret as one.
    fn add(
        &mut self,
        (key, is_fragment): (&str, bool),
        value: &[u8],
        span: Span,
        notices: &mut Vec<Diagnostic>,
    ) -> Result<()> {
        if let Some(first) = self.seen.insert(key.into(), span) {
            // A value that runs over several lines of an env file is read as keys.
            let named =
                if self.kind == DataKind::Secret { "this key".into() } else { format!("the key `{key}`") };
            return Err(Diagnostic::error(span, format!("{named} is repeated"))
                .related(first, "it is first set here"));
        }
        if Type::of(key) != Type::Str {
            notices.push(Diagnostic::coded(Code::MapKey, span, "this key is taken as text"));
        }
        let (map, text) = match (self.kind, str::from_utf8(value)) {
            (DataKind::ConfigMap, Ok(text)) => (&mut self.text, Cow::Borrowed(text)),
            (DataKind::ConfigMap, Err(_)) => (&mut self.binary, encode(value).into()),
            (DataKind::Secret, _) => (&mut self.text, encode(value).into()),
        };
        if trips_kustomize(&text) {
            let message = "this text starts with a tab, or holds a control character";
            notices.push(Diagnostic::coded(Code::WholeInput, span, message));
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
    } else if reads_as_collection(text) {
        scalar.style = Style::Double;
    }
    Node::new(scalar, span)
}

/// Whether a line, such as `a: b` or `[1]`, is a YAML map or list. kustomize quotes those too.
fn reads_as_collection(line: &str) -> bool {
    let may_be = line.starts_with(['[', '{', '-', '?']) || line.ends_with(':') || line.contains(": ");
    may_be
        && krustomize_yaml::read(&Sources::default().add("", line), Dialect::Config)
            .is_ok_and(|stream| stream.documents.iter().any(|document| document.as_scalar().is_none()))
}

/// Base64 that, from 70 characters on, is cut into lines of 70 which each end in a line break.
pub(super) fn encode(bytes: &[u8]) -> String {
    const LINE: usize = 70;
    let text = BASE64_STANDARD.encode(bytes);
    if text.len() < LINE {
        return text;
    }
    (0..text.len()).step_by(LINE).flat_map(|at| [&text[at..text.len().min(at + LINE)], "\n"]).collect()
}

/// `value` without one matching pair of quotes around it.
pub(super) fn unquote(value: &str) -> &str {
    ['"', '\''].into_iter().find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(value)
}

/// The key and the path of an entry of `files`.
fn file_source(entry: &Word) -> Result<(Text, Word)> {
    match entry.split_once('=') {
        None => Ok((
            Path::new(entry.as_str()).file_name().unwrap_or_default().to_string_lossy().into(),
            entry.clone(),
        )),
        Some((key, path)) if !key.is_empty() && !path.is_empty() && !path.contains('=') => {
            Ok((key.into(), Word::new(path, entry.span)))
        }
        Some(_) => Err(Diagnostic::error(entry.span, "a file must be written `path` or `key=path`")),
    }
}
