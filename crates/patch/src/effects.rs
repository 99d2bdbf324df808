//! What writing to an object brings with it: kustomize's quirks, and notices of them.

use foldhash::{HashMap, HashSet};
use krustomize_compat::{Code, Codes};
use krustomize_yaml::{Link, Node, Respelling, Scalar, Settler, Sources, Span, Style, Text, Type};

use crate::Error;

/// A difference from kustomize that came into play, or a likely mistake.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Notice {
    /// Which.
    pub code: Code,
    /// Where.
    pub span: Span,
    /// What happened there.
    pub message: String,
    /// How to tell that a later step has not made the notice moot.
    pub witness: Witness,
}

/// A mark that a quirk leaves on an object.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Witness {
    /// The notice holds whatever follows.
    Always,
    /// The node that was written at this span is still there.
    Node(Span),
    /// The map that was written at this span is still there, and still lacks this key.
    Missing(Span, Text),
}

impl Witness {
    /// Those of `witnesses` whose mark `object` bears. It takes one walk, however many there are.
    pub fn present<'w>(witnesses: impl IntoIterator<Item = &'w Self>, object: &Node) -> HashSet<&'w Self> {
        let mut present = HashSet::default();
        let mut sought: HashMap<Span, Vec<&Self>> = HashMap::default();
        for witness in witnesses {
            match witness {
                Self::Always => drop(present.insert(witness)),
                Self::Node(span) | Self::Missing(span, _) => sought.entry(*span).or_default().push(witness),
            }
        }
        object.any(&mut |node| {
            if let Some(here) = sought.get_mut(&node.span) {
                let keys: HashSet<&Text> = node.entries().iter().map(|entry| &entry.key).collect();
                present.extend(here.extract_if(.., |witness| match witness {
                    Self::Missing(_, key) => node.as_map().is_some() && !keys.contains(key),
                    _ => true,
                }));
            }
            sought.is_empty()
        });
        present
    }
}

/// Accompanies the writes to one object.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Effects<'a> {
    /// The quirks to mend.
    pub lossless: Codes,
    /// Where to look for comments that give a list a merge key.
    pub sources: Option<&'a Sources>,
    /// What there is to report.
    pub notices: Vec<Notice>,
    /// The delete items that matched something.
    pub deletions: Vec<Span>,
    /// The patch's lists that took the place of items, for want of a merge key.
    pub replaced_lists: Vec<Span>,
    /// New values of linked scalars, which [`spread`](Self::spread) has yet to pass on.
    linked: Vec<(Link, Node)>,
}

impl Effects<'_> {
    /// Effects that mend the given quirks.
    pub fn new(lossless: Codes) -> Self {
        Self { lossless, ..Self::default() }
    }

    /// Whether a quirk is to be mended.
    pub fn mends(&self, code: Code) -> bool {
        self.lossless.contains(code)
    }

    /// Records a repair or a mistake.
    pub fn note(&mut self, code: Code, span: Span, message: impl Into<String>) {
        self.quirk(code, span, Witness::Always, message);
    }

    /// Records a quirk that was kept.
    pub fn quirk(&mut self, code: Code, span: Span, witness: Witness, message: impl Into<String>) {
        self.notices.push(Notice { code, span, message: message.into(), witness });
    }

    /// Writes `new` over `old`. As in kustomize the old quoting stays, and may make it a string.
    pub fn overwrite(&mut self, old: &mut Node, mut new: Scalar, span: Span) {
        let style = old.as_scalar().map_or(Style::Plain, |old| old.style);
        // kustomize prints a tag that the text does not imply, as in `!!float 1`, and that outweighs quotes.
        let quotes = style != Style::Plain && !(new.ty == Type::Float && Type::of(&new.text) == Type::Int);
        let retyped = quotes && matches!(new.ty, Type::Bool | Type::Int | Type::Float);
        new.style = style;
        if retyped && self.mends(Code::RetypedValue) {
            new.style = Style::Plain;
        } else if quotes {
            if retyped {
                let message = format!(
                    "{} becomes a string, because the value it replaces is quoted",
                    new.ty.describe()
                );
                self.quirk(Code::RetypedValue, span, Witness::Node(span), message);
            }
            new.ty = Type::Str;
        }
        self.store(old, new, span);
    }

    /// Writes text of no particular type over `old`: unless `old` is quoted, the text decides.
    pub fn overwrite_text(&mut self, old: &mut Node, text: Text, span: Span) {
        let quoted = old.as_scalar().is_some_and(Scalar::is_quoted);
        let mut new =
            if quoted { Scalar::new(text, Type::Str) } else { self.typed_by_text(text, Type::Str, span) };
        new.untyped = !quoted && !self.mends(Code::RetypedValue);
        self.overwrite(old, new, span);
    }

    /// A scalar that kustomize types by its text, though the text came from a value of type `meant`.
    pub fn typed_by_text(&mut self, text: Text, meant: Type, span: Span) -> Scalar {
        let scalar = Scalar::plain(text);
        if meant != Type::Str || scalar.ty == Type::Str {
            return scalar;
        }
        if self.mends(Code::RetypedValue) {
            return Scalar::new(scalar.text, Type::Str);
        }
        if scalar.ty != Type::Timestamp {
            let message = format!("a string is written as {}, because it reads as one", scalar.ty.describe());
            self.quirk(Code::RetypedValue, span, Witness::Node(span), message);
        }
        scalar
    }

    /// Puts `new` in `old`'s place as it is, and remembers to pass it on if `old` is linked.
    pub fn store(&mut self, old: &mut Node, mut new: Scalar, span: Span) {
        new.link = old.as_scalar().and_then(|old| old.link).filter(|_| !self.mends(Code::SharedLabel));
        let link = new.link;
        *old = Node::new(new, span);
        self.linked.extend(link.map(|link| (link, old.clone())));
    }

    /// Gives each linked scalar of `object` the last value that was written to one of its fellows.
    pub fn spread(&mut self, object: &mut Node) {
        if self.linked.is_empty() {
            return;
        }
        let latest: HashMap<Link, Node> = self.linked.drain(..).collect();
        let mut spread = Vec::new();
        object.rewrite_scalars(&mut |scalar, _| {
            let new = latest.get(&scalar.link?)?;
            let differs = new.as_scalar().is_some_and(|new| !new.same_value(scalar));
            spread.extend(differs.then_some(new.span));
            differs.then(|| new.clone())
        });
        for span in spread {
            let message = "this also changes the other places that got the label or annotation together";
            self.quirk(Code::SharedLabel, span, Witness::Node(span), message);
        }
    }

    /// Settles `object` with `settler`, and records the values that this respells.
    pub fn settle(&mut self, object: &mut Node, settler: &mut Settler) -> Result<(), Error> {
        settler.lossless = self.mends(Code::RespeltValue);
        settler.settle(object)?;
        for (how, span) in settler.respelt.drain(..) {
            let message = match how {
                Respelling::Timestamp => "this unquoted date is rewritten as an RFC 3339 time",
                Respelling::Folded => "the line breaks of this folded scalar change",
                _ => "inside `{}`, this blank value becomes an empty string",
            };
            self.quirk(Code::RespeltValue, span, Witness::Node(span), message);
        }
        Ok(())
    }
}
