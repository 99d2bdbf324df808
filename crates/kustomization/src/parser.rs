//! Reads typed settings out of a tree. After an error it goes on with a default, so that it finds all errors.

use std::cell::{Cell, RefCell};

use krustomize_core::{Code, Diagnostic, Gvk, Result, Sink};
use krustomize_patch::FieldSpec;
use krustomize_yaml::{Entry, ErrorKind, Node, Span, Text, Type};
use smallvec::SmallVec;

use crate::Word;

/// How forgiving kustomize is with a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strictness {
    /// A kustomization: an unknown field, or a boolean for a string, is an error.
    Strict,
    /// A kustomization that Flux has amended: a boolean for a string is only a warning.
    Amended,
    /// A builtin's config, or a file of replacements: both pass.
    Lenient,
}

/// Where the field `name` stands among `entries`.
///
/// As in kustomize, names match in any case, and of several spellings the one that sorts last counts.
pub fn field_position(entries: &[Entry], name: &str) -> Option<usize> {
    let mut found: Option<usize> = None;
    for (at, Entry { key, .. }) in entries.iter().enumerate() {
        if is_spelling(key, name) && found.is_none_or(|found| entries[found].key < *key) {
            found = Some(at);
        }
    }
    found
}

#[inline(always)]
pub(crate) fn is_spelling(key: &Text, name: &str) -> bool {
    key.len() == name.len() && key.eq_ignore_ascii_case(name)
}

/// Reads one file's settings, and reports to a [`Sink`].
pub struct Parser<'s> {
    strictness: Strictness,
    sink: &'s Sink,
    /// Whether kustomize refuses a number for a string here.
    notes_numbers: bool,
    error_count: Cell<usize>,
    last_error: Cell<Option<Span>>,
    /// The key that an editor asks about, and the fields that its map may have.
    pub(crate) probe: Option<(Span, RefCell<Vec<&'static str>>)>,
}

impl<'s> Parser<'s> {
    pub(crate) fn new(strictness: Strictness, sink: &'s Sink) -> Self {
        Self {
            strictness,
            sink,
            notes_numbers: false,
            error_count: Cell::new(0),
            last_error: Cell::new(None),
            probe: None,
        }
    }

    pub(crate) fn noting_numbers(self, notes_numbers: bool) -> Self {
        Self { notes_numbers, ..self }
    }

    /// Reads the map `node` with `read`. It fails with all errors, and `sink` gets the warnings.
    pub fn parse<'n, T>(
        node: &'n Node,
        strictness: Strictness,
        sink: &Sink,
        read: impl FnOnce(&mut Fields<'n, '_>) -> T,
    ) -> Result<T> {
        let parser = Parser::new(strictness, sink);
        let value = parser.map(node, read);
        if parser.error_count.get() > 0 {
            sink.take_errors()?;
        }
        Ok(value)
    }

    /// Reports an error, unless it is the second in a row about one node.
    pub fn error(&self, error: Diagnostic) {
        self.error_count.set(self.error_count.get() + 1);
        if self.last_error.replace(Some(error.span())) != Some(error.span()) {
            self.sink.push(error);
        }
    }

    /// The value of `result`. An error is reported.
    pub fn recover<T>(&self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.error(error)).ok()
    }

    /// Reports that the `kind` of `config` is none of the builtins that are `known` for its `role`.
    pub(crate) fn unknown_builtin(&self, config: &Node, role: &str, known: &[&str]) {
        let kind = config.get("kind").and_then(Word::of).unwrap_or(Word::new("", config.span));
        let error = Diagnostic::error(kind.span, format!("`{kind}` is not a builtin {role}"));
        self.error(error.suggest(&kind, known.iter().copied()));
    }

    /// A field of the `metadata` of a builtin's config.
    pub(crate) fn metadata(config: &Node, key: &str) -> Word {
        config.at(&["metadata", key]).and_then(Word::of).unwrap_or_default()
    }

    pub(crate) fn warn(&self, warning: Diagnostic) {
        self.sink.push(warning);
    }

    /// Reads a map or null with `read`, and then refuses the fields that it did not ask for.
    pub fn map<'n, T>(&self, node: &'n Node, read: impl FnOnce(&mut Fields<'n, '_>) -> T) -> T {
        let errors_before = self.error_count.get();
        if node.as_map().is_none() && !node.is_null() {
            self.error(Diagnostic::expected("a map", node));
        }
        let mut fields = Fields {
            parser: self,
            span: node.span,
            entries: node.entries(),
            asked: SmallVec::new(),
            refusal: None,
        };
        let value = read(&mut fields);
        if let Some((key, known)) = &self.probe
            && node.entries().iter().any(|entry| entry.span == *key)
        {
            known.borrow_mut().extend(&fields.asked);
        }
        fields.review_keys();
        if let Some(refusal) = fields.refusal.filter(|_| self.error_count.get() == errors_before) {
            self.error(refusal);
        }
        value
    }

    pub(crate) fn word(&self, node: &Node) -> Word {
        let ty = node.as_scalar().map(|scalar| scalar.ty);
        if ty == Some(Type::Bool) {
            let error = Diagnostic::expected("a string", node);
            match self.strictness {
                Strictness::Strict => self.error(error.with_help("put it in quotes")),
                Strictness::Amended => {
                    let message = format!("{}; it passes here, but not in a plain build", error.message());
                    self.warn(
                        Diagnostic::coded(Code::IgnoredText, node.span, message)
                            .with_help("put it in quotes"),
                    );
                }
                Strictness::Lenient => self.note_as_text("boolean", node),
            }
        } else if matches!(ty, Some(Type::Int | Type::Float)) {
            self.note_as_text("number", node);
        }
        Word::of(node).unwrap_or_else(|| {
            self.error(Diagnostic::expected("a string", node));
            Word::new("", node.span)
        })
    }

    fn note_as_text(&self, noun: &str, node: &Node) {
        if self.notes_numbers {
            let message = format!("this {noun} is taken as text, as it is written");
            self.warn(Diagnostic::coded(Code::WholeInput, node.span, message).with_help("put it in quotes"));
        }
    }

    pub(crate) fn flag(&self, node: &Node) -> bool {
        match node.as_scalar().map(|scalar| (scalar.ty, &scalar.text)) {
            Some((Type::Bool, text)) => text.eq_ignore_ascii_case("true"),
            Some((Type::Null, _)) => false,
            _ => {
                self.error(Diagnostic::expected("`true` or `false`", node));
                false
            }
        }
    }
}

/// The fields of one map. An absent or null field reads as its type's default.
pub struct Fields<'n, 'p> {
    /// Where errors go.
    pub parser: &'p Parser<'p>,
    /// Where the map is.
    pub span: Span,
    entries: &'n [Entry],
    asked: SmallVec<[&'static str; 12]>,
    refusal: Option<Diagnostic>,
}

impl<'n> Fields<'n, '_> {
    /// Refuses the map as a whole, as for a field that it lacks. If one of its fields is misspelt or has the
    /// wrong type, that is the likely cause, and only that is reported.
    pub fn refuse(&mut self, error: Diagnostic) {
        self.refusal.get_or_insert(error);
    }

    fn review_keys(&self) {
        for entry in self.entries {
            match self.asked.iter().find(|name| is_spelling(&entry.key, name)) {
                Some(name) if entry.key == *name => {}
                Some(_) => self.review_repeat(entry),
                None if self.parser.strictness == Strictness::Lenient => {}
                None => self.refuse_unknown(entry),
            }
        }
    }

    /// Names match in any case, so `Resources` beside `resources` is a repeat. `odd` is not spelt as usual.
    ///
    /// kustomize reads one over the other. That blends maps, and of other values loses the one that sorts first.
    fn review_repeat(&self, odd: &Entry) {
        let is_repeat = |other: &&Entry| other.key != odd.key && is_spelling(&other.key, &odd.key);
        let Some(other) = self.entries.iter().find(is_repeat) else { return };
        let (lost, kept) = if odd.key < other.key { (odd, other) } else { (other, odd) };
        let message = format!("`{}` is repeated as `{}`", kept.key, lost.key);
        if kept.value.any(&mut |part| part.as_map().is_some() || part.is_null())
            && !lost.value.is_null_or_empty()
        {
            let error = Diagnostic::error(lost.span, message).with_code(Code::FoldedEntry);
            self.parser.error(error.with_help("merge the two"));
        } else {
            self.parser.warn(Diagnostic::coded(Code::IgnoredText, lost.span, message + ", which is ignored"));
        }
    }

    fn refuse_unknown(&self, entry: &Entry) {
        if entry.key.starts_with('\u{a0}') {
            return self.parser.error(ErrorKind::NoBreakIndent.at(entry.span).into());
        }
        // What follows an `=` may be the value of a literal that has lost its place.
        let name = entry.key.split_inclusive('=').next().unwrap_or("");
        let error = Diagnostic::error(entry.span, format!("unknown field `{name}`"));
        self.parser.error(error.suggest(&entry.key, self.asked.iter().copied()));
    }

    /// The entry of a field that is there and not null.
    pub fn entry(&mut self, name: &'static str) -> Option<&'n Entry> {
        self.asked.push(name);
        Some(&self.entries[field_position(self.entries, name)?]).filter(|entry| !entry.value.is_null())
    }

    pub(crate) fn node(&mut self, name: &'static str) -> Option<&'n Node> {
        self.entry(name).map(|entry| &entry.value)
    }

    /// A nested map, if it is there.
    pub fn map<T>(&mut self, name: &'static str, read: impl FnOnce(&mut Fields<'n, '_>) -> T) -> Option<T> {
        self.node(name).map(|node| self.parser.map(node, read))
    }

    /// A string.
    pub fn word(&mut self, name: &'static str) -> Word {
        self.node(name).map_or(Word::new("", self.span), |node| self.parser.word(node))
    }

    /// A list of strings.
    pub fn words(&mut self, name: &'static str) -> Vec<Word> {
        let items = self.items(name);
        let mut words = Vec::with_capacity(items.len());
        for item in items {
            let word = self.parser.word(item);
            // What is no string has been reported, and would only pass for an empty one.
            if item.as_scalar().is_some() {
                words.push(word);
            }
        }
        words
    }

    /// A boolean.
    pub fn flag(&mut self, name: &'static str) -> bool {
        self.node(name).is_some_and(|node| self.parser.flag(node))
    }

    pub(crate) fn integer(&mut self, name: &'static str) -> i64 {
        let Some(node) = self.node(name) else { return 0 };
        let number = serde_json::to_value(node).unwrap_or_default();
        let is_whole = |n: &f64| n.fract() == 0.0 && n.abs() < i64::MAX as f64;
        let whole = number.as_i64().or(number.as_f64().filter(is_whole).map(|n| n as i64));
        self.parser.recover(whole.ok_or_else(|| Diagnostic::expected("a whole number", node))).unwrap_or(0)
    }

    /// The items of a list. Anything else is an error, and is taken for a lone item that lacks its dash.
    pub(crate) fn items(&mut self, name: &'static str) -> &'n [Node] {
        let Some(node) = self.node(name) else { return &[] };
        if node.as_list().is_none() {
            self.parser.error(Diagnostic::expected("a list", node));
            return std::slice::from_ref(node);
        }
        node.items()
    }

    /// A list of maps.
    pub fn maps<T>(&mut self, name: &'static str, mut read: impl FnMut(&mut Fields<'n, '_>) -> T) -> Vec<T> {
        self.items(name).iter().map(|item| self.parser.map(item, &mut read)).collect()
    }

    /// A map of strings, such as labels, in the order of its keys.
    pub(crate) fn pairs(&mut self, name: &'static str) -> Vec<Entry> {
        let Some(node) = self.node(name) else { return Vec::new() };
        if node.as_map().is_none() {
            self.parser.error(Diagnostic::expected("a map", node));
        }
        let pair = |entry: &Entry| {
            Entry::new(entry.key.clone(), entry.span, self.parser.word(&entry.value).to_node())
        };
        let mut pairs: Vec<Entry> = node.entries().iter().map(pair).collect();
        pairs.sort_unstable_by(|a, b| a.key.cmp(&b.key));
        pairs
    }

    /// This map's `group`, `version` and `kind`.
    pub fn gvk(&mut self) -> Gvk {
        Gvk {
            group: self.word("group").text,
            version: self.word("version").text,
            kind: self.word("kind").text,
        }
    }

    /// A list of field specs.
    pub fn field_specs(&mut self, name: &'static str) -> Vec<FieldSpec> {
        let specs = self.maps(name, |spec| {
            let (gvk, path, create) = (spec.gvk(), spec.word("path"), spec.flag("create"));
            spec.parser.recover(FieldSpec::new(gvk, &path, create, path.span).within_limits())
        });
        specs.into_iter().flatten().collect()
    }
}
