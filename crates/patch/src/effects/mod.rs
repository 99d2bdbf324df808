//! What goes along with the writes to one object: its schema, and what there is to report.

mod links;
mod round_trip;
mod typing;

use krustomize_core::schema::Cursor;
use krustomize_core::{Cause, Code, Diagnostic, Schema};
use krustomize_yaml::{Entry, Link, Meter, Node, Scalar, Sources, Span, Text, Type, old_bool};

use crate::{Differences, Indexes};
pub use links::Sharing;
pub use round_trip::RoundTrip;
pub(crate) use round_trip::is_long_integer;
pub use typing::{Found, Question};

/// Accompanies the writes to one object.
#[derive(Debug)]
#[non_exhaustive]
pub struct Effects<'a> {
    /// The kinds of the build.
    pub schema: &'a Schema,
    /// The texts that the object and its patches were read from.
    pub sources: &'a Sources,
    /// Where kustomize has something else.
    pub differences: &'a Differences,
    /// Where in the object the current write is.
    pub cursor: Cursor,
    /// The repairs and the mistakes.
    pub diagnostics: Vec<Diagnostic>,
    /// The delete items that matched something.
    pub deletions: Vec<Span>,
    /// The keys such as `8080` that kustomize has had to print as JSON, which it can only if they are in quotes.
    pub printed_keys: Vec<Span>,
    /// What a CRD would have been asked, if the object's kind had one.
    pub questions: Vec<Question>,
    /// Which linked places follow one that is overwritten.
    pub sharing: Sharing,
    /// The build's account, if it has one.
    pub meter: Option<&'a Meter>,
    /// Whether a generator has made the object.
    pub is_generated: bool,
    /// How many bytes the writes have added. The caller charges them.
    pub growth: usize,
    /// What earlier writes have learnt of the object. A caller with many writes keeps it for the next.
    pub indexes: Indexes,
    /// New values of linked scalars, which [`spread`](Self::spread) has yet to deal with.
    linked: Vec<(Link, Node)>,
}

impl<'a> Effects<'a> {
    /// Effects with nothing to report yet.
    pub fn new(schema: &'a Schema, sources: &'a Sources, differences: &'a Differences) -> Self {
        Self {
            schema,
            sources,
            differences,
            cursor: Cursor::default(),
            diagnostics: Vec::new(),
            deletions: Vec::new(),
            printed_keys: Vec::new(),
            questions: Vec::new(),
            sharing: Sharing::default(),
            meter: None,
            is_generated: false,
            growth: 0,
            indexes: Indexes::default(),
            linked: Vec::new(),
        }
    }

    /// Runs `work`, which writes what only kustomize would, and forgets what it had to report.
    pub fn aside<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let (diagnostics, deletions, questions, linked) =
            (self.diagnostics.len(), self.deletions.len(), self.questions.len(), self.linked.len());
        let result = work(self);
        self.diagnostics.truncate(diagnostics);
        self.deletions.truncate(deletions);
        self.questions.truncate(questions);
        self.linked.truncate(linked);
        result
    }

    /// Runs `work`, which writes where kustomize does not, so that nothing spreads from there in kustomize.
    pub fn alone(&mut self, work: impl FnOnce(&mut Self)) {
        let before = self.linked.len();
        work(self);
        for (link, _) in self.linked.iter_mut().skip(before) {
            *link = link.ours_alone();
        }
    }

    /// Counts `bytes` that a write is about to add, and says whether there is room. If not, the write can be
    /// left out, since charging the [`growth`](Self::growth) will fail.
    pub fn grow(&mut self, bytes: usize) -> bool {
        self.growth = self.growth.saturating_add(bytes);
        self.meter.is_none_or(|meter| meter.afford(self.growth).is_ok())
    }

    /// Records a repair or a mistake.
    pub fn note(&mut self, code: Code, span: Span, message: impl Into<String>) {
        self.diagnostics.push(Diagnostic::coded(code, span, message));
    }

    /// Writes `ours` over `field`, where kustomize writes `theirs`.
    pub fn write(
        &mut self,
        field: &mut Node,
        mut ours: Scalar,
        theirs: Option<Scalar>,
        span: Span,
        cause: Cause,
    ) {
        if !self.grow(ours.text.len().saturating_sub(field.text().map_or(0, |old| old.len()))) {
            return;
        }
        ours.link = field.as_scalar().and_then(|old| old.link);
        let link = ours.link;
        *field = self.differences.scalar(ours, theirs, span, cause);
        if let Some(link) = link {
            self.linked.push((link, field.clone()));
        }
    }

    /// Writes a transformer's value, whose type is certain, over `field`. Without `create`, kustomize does
    /// not write where it lacks the field.
    pub fn overwrite(&mut self, field: &mut Node, new: &Node, create: bool) {
        let Some(ours) = new.as_scalar() else { return };
        let (theirs, cause) = match self.differences.cause(field) {
            Some(cause) if !create && self.differences.is_absent(field) => (None, cause),
            _ => {
                let cause = self.differences.cause(new).unwrap_or(typing::old_quotes(new.span));
                (self.overwritten_in_kustomize(field, new), cause)
            }
        };
        self.write(field, ours.clone(), theirs, new.span, cause);
    }

    /// The text that kustomize has in `field`, where a null has none. If kustomize lacks the field there is
    /// no answer, unless the step is to `create` it.
    pub fn their_text(&self, field: &Node, create: bool) -> Option<Text> {
        match self.differences.their_scalar(field) {
            Some(theirs) if theirs.ty == Type::Null => Some(Text::new()),
            Some(theirs) => Some(theirs.text),
            None => create.then(Text::new),
        }
    }

    /// Writes the text `ours` over `field`, where for some `cause` kustomize has `theirs`. A string stays one.
    pub fn write_text(
        &mut self,
        field: &mut Node,
        ours: Text,
        theirs: Option<Text>,
        span: Span,
        cause: Option<Cause>,
    ) {
        let their_old = self.differences.their_scalar(field);
        let theirs = theirs.map(|text| match their_old.filter(Scalar::is_quoted) {
            Some(mut quoted) => {
                quoted.text = text;
                quoted
            }
            None => Scalar::untyped(text),
        });
        self.write(field, text_over(field, ours), theirs, span, cause.unwrap_or(typing::by_text(span)));
    }

    /// Writes `text` over `field`, which for some `cause` kustomize leaves as it is.
    pub fn write_text_alone(&mut self, field: &mut Node, text: Text, span: Span, cause: Cause) {
        self.write(field, text_over(field, text), self.differences.their_scalar(field), span, cause);
    }

    /// The word that stands unquoted at `span`, if YAML 1.1 reads it as a boolean.
    pub(crate) fn bool_word_at(&self, span: Span) -> Option<Text> {
        let source = self.sources.get(span)?;
        let word = source.text().get(span.offset()..)?.split(|c: char| !c.is_ascii_alphabetic()).next()?;
        old_bool(word).map(|_| word.into())
    }

    /// Why kustomize loses this key of a kustomization or a JSON patch, if it does: it reads `y` as `true`.
    pub fn lost_key(&self, entry: &Entry) -> Option<Cause> {
        old_bool(&entry.key)?;
        self.bool_word_at(entry.span)?;
        let cause =
            Cause::new(Code::RespeltValue, entry.span, "kustomize reads this key as `true` or `false`");
        Some(cause.advice("put the key in quotes"))
    }
}

/// `text` as the new value of `field`.
fn text_over(field: &Node, text: Text) -> Scalar {
    let was_string = field.as_scalar().is_none_or(|old| !old.ty.is_number_or_bool());
    let mut scalar = if was_string { Scalar::new(text, Type::Str) } else { Scalar::plain(text) };
    scalar.marks.add_secret(field.marks().is_secret());
    scalar
}
