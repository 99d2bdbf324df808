//! The warnings for a finished object: what kustomize prints where the object is marked.

use std::fmt::Write as _;

use foldhash::HashSet;
use krustomize_core::{Cause, Code, Diagnostic};
use krustomize_yaml::{MASK, Node, Scalar, Settler, Span, Style, Text, Type, Value, to_json};

use super::{Differences, Theirs, item_name, key_texts};

/// How many characters of a value a message shows.
const SHOWN: usize = 60;

impl Differences {
    /// One notice for each cause that still shows in `object`, which is not yet settled.
    ///
    /// `reprinted` says whether kustomize prints the object and reads it again before its output.
    /// No secret value is quoted.
    pub fn report(&self, object: &Node, reprinted: bool) -> Vec<Diagnostic> {
        let mut report = Report {
            differences: self,
            reprinted,
            path: Vec::new(),
            told: HashSet::default(),
            diagnostics: Vec::new(),
        };
        report.walk(object, false);
        report.diagnostics
    }
}

enum Step<'n> {
    Key(&'n str),
    Item(usize, &'n Node),
}

struct Report<'r> {
    differences: &'r Differences,
    reprinted: bool,
    path: Vec<Step<'r>>,
    told: HashSet<(Code, Span)>,
    diagnostics: Vec<Diagnostic>,
}

impl<'r> Report<'r> {
    fn walk(&mut self, node: &'r Node, in_flow: bool) {
        let in_flow = match &node.value {
            Value::Scalar(scalar) => return self.scalar(node, scalar, in_flow),
            Value::Map(map) => in_flow || map.flow,
            Value::List(list) => in_flow || list.flow,
        };
        for record in self.differences.records(node) {
            self.collection(node, record.cause, &record.theirs);
        }
        for entry in node.entries() {
            self.below(Step::Key(shown_key(&entry.key, &entry.value)), &entry.value, in_flow);
        }
        for (at, item) in node.items().iter().enumerate() {
            self.below(Step::Item(at, item), item, in_flow);
        }
    }

    fn below(&mut self, step: Step<'r>, node: &'r Node, in_flow: bool) {
        self.path.push(step);
        self.walk(node, in_flow);
        self.path.pop();
    }

    fn scalar(&mut self, node: &Node, ours: &Scalar, in_flow: bool) {
        if ours.ty == Type::Null && self.is_at(&["metadata", "annotations"], 0) {
            return;
        }
        let respell = |scalar: &Scalar| {
            if self.reprinted {
                scalar.reprinted(in_flow)
            } else {
                scalar.by_its_tag().or_else(|| scalar.as_rfc_3339())
            }
        };
        let (cause, theirs) = match self.differences.latest(node).as_deref() {
            None => match respell(ours) {
                Some(theirs) if theirs.ty.is_number_or_bool() => {
                    (as_written(node.span), Node::new(theirs, node.span))
                }
                Some(theirs) if ours.marks.is_tagged() => {
                    (why_respelt(&Scalar::plain(ours.text.clone()), node.span), Node::new(theirs, node.span))
                }
                Some(theirs) => (why_respelt(ours, node.span), Node::new(theirs, node.span)),
                None => return,
            },
            Some(super::Record { cause, theirs: Theirs::Value(theirs), .. }) => {
                let respelt = theirs.as_scalar().and_then(respell).map(|scalar| Node::new(scalar, node.span));
                (*cause, respelt.unwrap_or_else(|| theirs.clone()))
            }
            Some(record) => return self.absent(node, record.cause),
        };
        // An annotation is printed as its text, even if that reads as null.
        let is_same_annotation = self.is_at(&["metadata", "annotations"], 1)
            && theirs.as_scalar().is_some_and(|theirs| theirs.text == ours.text);
        if *node != theirs && !is_same_annotation {
            self.instead(node, &theirs, cause);
        }
    }

    fn collection(&mut self, node: &Node, cause: Cause, theirs: &Theirs) {
        match theirs {
            Theirs::Value(theirs) => self.instead(node, theirs, cause),
            Theirs::Absent if self.differences.is_absent(node) => self.absent(node, cause),
            // It has been noted at the null, whether or not it still shows.
            Theirs::Field(..) if cause.code == Code::NullDeletes => {}
            Theirs::Field(key, lost) => {
                let is_dropped =
                    self.is_at(&["metadata"], 0) && key == "annotations" && lost.is_null_or_empty();
                if !is_dropped && lacks(node.as_map().and_then(|map| map.get(key)), lost) {
                    let secret = lost.has_secret() || node.has_secret();
                    self.tell(cause, |path| {
                        if secret {
                            format!("kustomize also prints `{}`", join(path, shown_key(key, lost)))
                        } else {
                            format!("kustomize also prints `{}: {}`", join(path, key), brief(lost))
                        }
                    });
                }
            }
            Theirs::Item { item: lost, .. } => {
                let item = if lost.has_secret() || node.has_secret() {
                    "an item".into()
                } else {
                    format!("`{}`", brief(lost))
                };
                self.tell(cause, |path| format!("kustomize also prints {item} in `{path}`"));
            }
            Theirs::Order(names) => self.order(node, names, cause),
            Theirs::Collapsed(keys) => {
                if let Some(item) = first_repeated(node.items(), keys) {
                    let same = if keys.is_empty() { "text".into() } else { format!("`{}`", keys[0]) };
                    self.tell(Cause { span: item.span, ..cause }, |path| {
                        format!("kustomize prints only one of the items of `{path}` that have this {same}")
                    });
                }
            }
            Theirs::Absent => {}
        }
    }

    fn absent(&mut self, node: &Node, cause: Cause) {
        // Neither prints annotations that are empty.
        if !(self.is_at(&["metadata", "annotations"], 0) && node.is_null_or_empty()) {
            self.tell(cause, |path| match path {
                "" => "kustomize leaves out this object".to_owned(),
                path => format!("kustomize leaves out `{path}`"),
            });
        }
    }

    fn instead(&mut self, ours: &Node, theirs: &Node, cause: Cause) {
        let secret = ours.has_secret() || theirs.has_secret();
        self.tell(cause, |path| {
            if !secret {
                let (theirs, ours) = where_they_part(&json(theirs), &json(ours));
                format!("kustomize prints `{theirs}` instead of `{ours}` at `{path}`")
            } else if theirs.describe() == ours.describe() {
                format!("kustomize prints a different value at `{path}`")
            } else {
                format!("kustomize prints {} instead of {} at `{path}`", theirs.describe(), ours.describe())
            }
        });
    }

    fn order(&mut self, list: &Node, theirs: &[Text], cause: Cause) {
        let ours: Vec<Text> = list.items().iter().map(item_name).collect();
        let shared = |names: &[Text], others: &[Text]| -> Vec<Text> {
            let mut others: HashSet<&Text> = others.iter().collect();
            names.iter().filter(|name| others.remove(name)).cloned().collect()
        };
        let (ours, theirs) = (shared(&ours, theirs), shared(theirs, &ours));
        if let Some((late, early)) = ours.iter().zip(&theirs).find(|(ours, theirs)| ours != theirs) {
            let secret = list.has_secret();
            self.tell(cause, |path| {
                if secret {
                    format!("kustomize prints the items of `{path}` in a different order")
                } else {
                    format!("kustomize prints `{}` before `{}` in `{path}`", cut(early), cut(late))
                }
            });
        }
    }

    /// Whether the walk is `depth` steps below the field at the end of `keys`.
    fn is_at(&self, keys: &[&str], depth: usize) -> bool {
        self.path.len() == keys.len() + depth
            && self.path.iter().zip(keys).all(|(step, key)| matches!(step, Step::Key(own) if own == key))
    }

    fn tell(&mut self, cause: Cause, message: impl FnOnce(&str) -> String) {
        if self.told.insert((cause.code, cause.span)) {
            self.diagnostics.push(Diagnostic::correction(cause, message(&self.path())));
        }
    }

    fn path(&self) -> String {
        let mut path = String::new();
        for step in &self.path {
            match *step {
                Step::Key(key) => path = join(&path, key),
                Step::Item(at, item) => {
                    let _ = match item.get("name").filter(|name| !name.has_secret()).and_then(Node::text) {
                        Some(name) => write!(path, "[name={}]", cut(name)),
                        None => write!(path, "[{at}]"),
                    };
                }
            }
        }
        path
    }
}

pub(crate) fn as_written(span: Span) -> Cause {
    Cause::new(Code::RetypedValue, span, "kustomize ignores the field's type")
        .advice("put a string in quotes, and leave a number or a boolean without")
}

/// Why kustomize reads `scalar` back as another value.
pub(crate) fn why_respelt(scalar: &Scalar, span: Span) -> Cause {
    let cause = |reason| Cause::new(Code::RespeltValue, span, reason);
    match (scalar.ty, scalar.style) {
        (Type::Timestamp, _) => cause("kustomize rewrites an unquoted date as an RFC 3339 time"),
        (Type::Null, _) => {
            cause("inside `{}` or `[]`, kustomize turns a blank value into a string").advice("write `null`")
        }
        (_, Style::Folded) => {
            cause("kustomize changes the line breaks of a folded scalar").advice("write it with `|`, not `>`")
        }
        _ => cause("kustomize reads this text as a number or a boolean, and rewrites it"),
    }
}

/// Whether some part of `lost` is missing in `now`. What a later step has written is the same in both.
fn lacks(now: Option<&Node>, lost: &Node) -> bool {
    let Some(now) = now else { return true };
    match (&now.value, &lost.value) {
        (Value::Map(now), Value::Map(lost)) => {
            lost.iter().any(|entry| lacks(now.get(&entry.key), &entry.value))
        }
        (Value::List(now), Value::List(lost)) => {
            let names: HashSet<Text> = now.iter().map(item_name).collect();
            lost.iter().any(|item| !names.contains(&item_name(item)))
        }
        _ => false,
    }
}

/// The first item whose keys a later one repeats.
fn first_repeated<'n>(items: &'n [Node], keys: &[Text]) -> Option<&'n Node> {
    let mut seen = HashSet::default();
    items.iter().rev().filter(|item| key_texts(item, keys).is_some_and(|texts| !seen.insert(texts))).last()
}

/// The `key` of `value`, unless it may be a piece of a secret.
fn shown_key<'k>(key: &'k str, value: &Node) -> &'k str {
    if value.marks().has_secret_key() { MASK } else { key }
}

fn join(path: &str, key: &str) -> String {
    if path.is_empty() { cut(key) } else { format!("{path}.{}", cut(key)) }
}

fn json(node: &Node) -> String {
    let mut node = node.clone();
    // A number that has no spelling fails the build, and then no warning is shown.
    let _ = Settler::default().settle(&mut node);
    // Go escapes these for the sake of HTML, which no output shows.
    let escapes = [("\\u003c", "<"), ("\\u003e", ">"), ("\\u0026", "&")];
    let unescaped =
        |part: &str| escapes.iter().fold(part.to_owned(), |text, (escape, c)| text.replace(escape, c));
    to_json(&node).split("\\\\").map(unescaped).collect::<Vec<_>>().join("\\\\")
}

fn brief(node: &Node) -> String {
    cut(&json(node))
}

fn cut(text: &str) -> String {
    match text.char_indices().nth(SHOWN) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// The two texts, from shortly before the first place where they differ.
fn where_they_part(a: &str, b: &str) -> (String, String) {
    let same = a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count();
    if same < SHOWN * 2 / 3 {
        return (cut(a), cut(b));
    }
    let start = a.floor_char_boundary(same - SHOWN / 3);
    (format!("…{}", cut(&a[start..])), format!("…{}", cut(&b[start..])))
}
