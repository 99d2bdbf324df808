//! Errors, warnings and notes, each with its place.

mod excerpt;
mod render;

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use ecow::EcoVec;
use krustomize_compat::{Class, Code};
use krustomize_patch::{Notice, nearest};
use krustomize_yaml::{ErrorKind, Sources, Span};

/// How much a [`Diagnostic`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Severity {
    /// There is no result.
    Error,
    /// kustomize gives a wrong result here, or something looks like a mistake.
    Warning,
    /// A repair was made: kustomize would not give this result.
    Note,
}

/// A place in a file.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[non_exhaustive]
pub struct Place {
    /// The file, relative to the current directory.
    pub path: String,
    /// The line, from 1.
    pub line: usize,
    /// The column in characters, from 1.
    pub column: usize,
}

impl Place {
    pub(crate) fn of(sources: &Sources, span: Span) -> Option<Self> {
        let location = sources.locate(span)?;
        Some(Self { path: location.source.name().to_owned(), line: location.line, column: location.column })
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.path, self.line, self.column)
    }
}

/// An error, warning or note. It never shows a Secret's values, or the credentials in a URL.
///
/// [`Display`](fmt::Display) gives one line, and [`render`](Self::render) the whole message.
#[derive(Clone)]
pub struct Diagnostic {
    body: Arc<Body>,
    /// The entries that led here, innermost first.
    chain: EcoVec<Span>,
    /// Set when the diagnostic leaves the engine.
    sources: Option<Arc<Sources>>,
}

#[derive(Clone, Debug)]
struct Body {
    severity: Severity,
    code: Option<Code>,
    message: String,
    span: Span,
    related: Vec<(Span, String)>,
    help: Option<String>,
    notes: Vec<String>,
    /// An object that the help points to.
    suggested: Option<Span>,
    cause: Cause,
}

/// The errors that the engine itself acts on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    Input,
    /// It depends on the way by which a base was reached, so it is not remembered for the base.
    Route,
    /// The build needs more memory than it may take. That too is not the fault of one base.
    Budget,
    /// A base brings its own schema, so the build must start again and go in order.
    LateSchema,
    /// The key that was first set here is repeated, which is an error if it reaches the output.
    Repeat(Span),
    /// A kustomization has a number for a string, which kustomize refuses and Flux takes.
    NumberAsText,
    /// A server did not answer in time, so it is not asked in another way.
    Timeout,
}

impl Diagnostic {
    /// An error that no file has a place for, to be reported like any other.
    pub fn unplaced(message: impl Into<String>) -> Self {
        Self::error(Span::NONE, message)
    }

    /// How much it matters.
    pub fn severity(&self) -> Severity {
        self.body.severity
    }

    /// The row of the table of differences that it belongs to.
    pub fn code(&self) -> Option<Code> {
        self.body.code
    }

    /// Whether the build failed for lack of memory, and so may pass with a larger [`Budget`](crate::Budget).
    pub fn is_over_budget(&self) -> bool {
        self.body.cause == Cause::Budget
    }

    /// The cause, in one line.
    pub fn message(&self) -> &str {
        &self.body.message
    }

    /// Where it is, if a file has it.
    pub fn place(&self) -> Option<Place> {
        self.place_of(self.body.span)
    }

    /// How to put it right.
    pub fn help(&self) -> Option<String> {
        let advice = || Some(format!("for the same result in kustomize, {}", self.code()?.advice()?));
        let help = self.body.help.clone().or_else(advice)?;
        Some(match self.body.suggested.and_then(|span| self.place_of(span)) {
            Some(place) => format!("{} ({}:{})?", help.trim_end_matches('?'), place.path, place.line),
            None => help,
        })
    }

    /// The same diagnostic as an error, for callers that tolerate no warnings.
    #[must_use]
    pub fn into_error(self) -> Self {
        self.with(|body| body.severity = Severity::Error)
    }

    /// The same diagnostic as a warning, for a fault that does not stop the caller.
    #[must_use]
    pub fn into_warning(self) -> Self {
        self.with(|body| body.severity = Severity::Warning)
    }

    fn place_of(&self, span: Span) -> Option<Place> {
        Place::of(self.sources.as_ref()?, span)
    }

    /// An error at `span`. It shows its place once it is [`placed`](Self::placed).
    pub fn error(span: Span, message: impl Into<String>) -> Self {
        let body = Body {
            severity: Severity::Error,
            code: None,
            message: redacted(message),
            span,
            related: Vec::new(),
            help: None,
            notes: Vec::new(),
            suggested: None,
            cause: Cause::Input,
        };
        Self { body: Arc::new(body), chain: EcoVec::new(), sources: None }
    }

    /// A warning, or for a repair a note.
    pub fn coded(code: Code, span: Span, message: impl Into<String>) -> Self {
        Self::error(span, message).with(|body| {
            body.code = Some(code);
            body.severity = match code.class() {
                Class::Repair => Severity::Note,
                Class::Invalid => Severity::Error,
                _ => Severity::Warning,
            };
        })
    }

    /// A correction's warning, whose `message` says what kustomize prints.
    pub fn correction(cause: krustomize_patch::Cause, message: impl Into<String>) -> Self {
        Notice::correction(cause, message.into()).into()
    }

    /// Marks an error as the work of a repair or a correction: kustomize may have gone on.
    pub(crate) fn under(self, code: Code) -> Self {
        self.with(|body| body.code = Some(code))
    }

    /// Every change goes through here, so that what is added to a placed diagnostic is masked too.
    fn with(mut self, change: impl FnOnce(&mut Body)) -> Self {
        let body = Arc::make_mut(&mut self.body);
        change(body);
        self.sources.iter().for_each(|sources| body.mask(sources));
        self
    }

    /// Says how to put it right.
    #[must_use]
    pub fn with_help(self, help: impl Into<String>) -> Self {
        self.with(|body| body.help = Some(redacted(help)))
    }

    /// Suggests the one of `known` that is nearest to `given`, if any is near.
    #[must_use]
    pub fn suggest<'a>(self, given: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        match nearest(given, known) {
            Some(name) => self.with_help(format!("did you mean `{name}`?")),
            None => self,
        }
    }

    pub(crate) fn suggest_object(self, object: impl fmt::Display, span: Span) -> Self {
        self.with_help(format!("did you mean {object}?")).with(|body| body.suggested = Some(span))
    }

    /// Adds a line of explanation.
    #[must_use]
    pub fn with_note(self, note: impl Into<String>) -> Self {
        self.with(|body| body.notes.push(redacted(note)))
    }

    /// Adds a second place.
    #[must_use]
    pub fn related(self, span: Span, label: impl Into<String>) -> Self {
        self.with(|body| body.related.push((span, label.into())))
    }

    /// Puts `message` and `help` in the place of every text that may quote an object. Its places and code stay.
    #[must_use]
    pub fn withheld(self, message: &str, help: &str) -> Self {
        // A limit, a cancellation or a cycle of bases is told without any value.
        if self.cause() == Cause::Route {
            return self;
        }
        self.with(|body| {
            (body.message, body.help, body.suggested) = (message.to_owned(), Some(help.to_owned()), None);
            body.notes.clear();
            for (_, label) in &mut body.related {
                "this has a part in it".clone_into(label);
            }
        })
    }

    pub(crate) fn caused_by(self, cause: Cause) -> Self {
        self.with(|body| body.cause = cause)
    }

    pub(crate) fn without_code(self) -> Self {
        self.with(|body| body.code = None)
    }

    pub(crate) fn cause(&self) -> Cause {
        self.body.cause
    }

    /// Where it is, for callers that compare that with the spans of nodes.
    pub fn span(&self) -> Span {
        self.body.span
    }

    /// Adds the entry of a kustomization that led here.
    #[must_use]
    pub fn through(mut self, entry: Span) -> Self {
        if entry != self.body.span {
            self.chain.push(entry);
        }
        self
    }

    /// Lets the diagnostic find its places, and masks the secrets that it quotes, so that it can leave the engine.
    #[must_use]
    pub fn placed(self, sources: &Arc<Sources>) -> Self {
        Self { sources: Some(Arc::clone(sources)), ..self }.with(|_| {})
    }
}

impl Body {
    fn mask(&mut self, sources: &Sources) {
        let labels = self.related.iter_mut().map(|(_, label)| label);
        for text in
            std::iter::once(&mut self.message).chain(&mut self.help).chain(&mut self.notes).chain(labels)
        {
            if let Cow::Owned(masked) = sources.mask(text) {
                *text = masked;
            }
        }
    }
}

/// Any text of a message may quote an entry, and so a URL with its credentials.
fn redacted(text: impl Into<String>) -> String {
    let text = text.into();
    if text.contains("://") { crate::remote::redact(&text).into_owned() } else { text }
}

impl From<krustomize_yaml::Error> for Diagnostic {
    fn from(error: krustomize_yaml::Error) -> Self {
        let diagnostic = Self::error(error.span, error.to_string())
            .with(|body| body.help = error.kind.help().map(Into::into));
        match error.kind {
            ErrorKind::RepeatedKey { first, .. } => diagnostic.related(first, "it is first set here"),
            ErrorKind::ComplexKey | ErrorKind::Template => diagnostic.under(Code::MapKey),
            ErrorKind::Budget(_) => diagnostic.caused_by(Cause::Budget),
            ErrorKind::Cancelled => diagnostic.caused_by(Cause::Route),
            ErrorKind::OddProperty => diagnostic.under(Code::WholeInput),
            _ => diagnostic,
        }
    }
}

impl From<krustomize_patch::Error> for Diagnostic {
    fn from(error: krustomize_patch::Error) -> Self {
        Self::error(error.span, error.message)
            .with(|body| (body.help, body.related, body.code) = (error.help, error.related, error.repair))
    }
}

impl From<Notice> for Diagnostic {
    fn from(notice: Notice) -> Self {
        let diagnostic = Self::coded(notice.code, notice.span, notice.message);
        let Some(cause) = notice.cause else { return diagnostic };
        let help = cause.advice.map(|advice| format!("for the same result in kustomize, {advice}"));
        diagnostic.with_note(cause.reason).with(|body| body.help = help)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.place() {
            Some(place) => write!(f, "{place}: {}", self.message()),
            None => f.write_str(self.message()),
        }
    }
}

/// Written by hand, since the sources hold whole files, Secrets among them.
impl fmt::Debug for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

impl std::error::Error for Diagnostic {}
