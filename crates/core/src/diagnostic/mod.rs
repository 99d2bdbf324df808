//! Errors, warnings and notes, each with its place.

mod excerpt;
mod place;
mod render;
mod setting;
mod sink;
mod suggestion;

use std::borrow::Cow;
use std::error::Error;
use std::fmt;
use std::sync::Arc;

use ecow::EcoVec;
use krustomize_yaml::{ErrorKind, Location, Node, Sources, Span};

use crate::credentials::redact;
use crate::{Cause, Class, Code, nearest};
pub use excerpt::token_length;
pub use place::Place;
pub use setting::Setting;
pub use sink::Sink;
pub use suggestion::Suggestion;

/// How many errors one failure reports. A file with more has some other fault.
const MAX_ERRORS: usize = 100;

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

/// An error, warning or note. It never shows a Secret's values, or the credentials in a URL.
///
/// A failure may have several errors. The first then holds the others, and [`all`](Self::all) lists them.
///
/// [`Display`](fmt::Display) gives one line, and [`render`](Self::render) the whole of every message.
#[derive(Clone)]
pub struct Diagnostic {
    body: Arc<Body>,
    /// The entries that led here, innermost first.
    chain: EcoVec<Span>,
    /// Set when the diagnostic leaves the engine.
    sources: Option<Arc<Sources>>,
    /// The other errors of the same failure. They hold none themselves.
    others: EcoVec<Diagnostic>,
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
    suggestion: Option<Suggestion>,
    setting: Option<Setting>,
    /// The typed error that the message was made from.
    source: Option<Arc<dyn Error + Send + Sync>>,
    tag: Tag,
}

/// What a program can tell about a [`Diagnostic`] without reading its message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tag {
    /// It is about the input, and nothing more is known.
    Input,
    /// It depends on the way by which a base was reached, as a cycle does, or the build was cancelled.
    Route,
    /// The build needs more memory than it may take.
    Budget,
    /// The key that was first set here is repeated, which is an error if it reaches the output.
    Repeat(Span),
    /// A server did not answer in time.
    Timeout,
    /// A server would have had to be asked, and the run is offline.
    Offline,
}

impl Diagnostic {
    /// An error that no file has a place for, to be reported like any other.
    pub fn unplaced(message: impl Into<String>) -> Self {
        Self::error(Span::NONE, message)
    }

    /// The error for a `node` that is not `what` it should be.
    pub fn expected(what: &str, node: &Node) -> Self {
        Self::error(node.span, format!("expected {what}, but this is {}", node.describe()))
    }

    /// One failure that holds all of `errors`, each once, or nothing if there are none.
    pub fn join(errors: impl IntoIterator<Item = Self>) -> Option<Self> {
        let mut kept: Vec<Self> = Vec::new();
        for error in errors.into_iter().flat_map(|error| error.all()) {
            if kept.iter().any(|earlier| error.repeats(earlier)) {
                continue;
            }
            if kept.len() == MAX_ERRORS - 1 {
                let note = format!("no more than {MAX_ERRORS} errors are shown");
                // One that was the last of an earlier join has it already.
                kept.push(if error.body.notes.contains(&note) { error } else { error.with_note(note) });
                break;
            }
            kept.push(error);
        }
        let mut kept = kept.into_iter();
        Some(Self { others: kept.as_slice().get(1..)?.into(), ..kept.next()? })
    }

    /// This failure, with `more` errors after its own.
    #[must_use]
    pub fn and(self, more: impl IntoIterator<Item = Self>) -> Self {
        Self::join(std::iter::once(self.clone()).chain(more)).unwrap_or(self)
    }

    /// One error is enough for one place, and for one setting that is missing.
    fn repeats(&self, earlier: &Self) -> bool {
        if self.span() == earlier.span() && self.span() != Span::NONE {
            return true;
        }
        self.message() == earlier.message() && (self.setting().is_some() || self.span() == earlier.span())
    }

    /// This diagnostic and the other errors of its failure, each on its own.
    pub fn all(&self) -> Vec<Self> {
        self.each().map(|one| Self { others: EcoVec::new(), ..one.clone() }).collect()
    }

    fn each(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(&self.others)
    }

    /// Changes this diagnostic and each other error of its failure.
    #[must_use]
    pub fn map(mut self, change: impl Fn(Self) -> Self) -> Self {
        let others = std::mem::take(&mut self.others).into_iter().map(&change).collect();
        Self { others, ..change(self) }
    }

    /// How much it matters.
    pub fn severity(&self) -> Severity {
        self.body.severity
    }

    /// The row of the table of differences that it belongs to.
    pub fn code(&self) -> Option<Code> {
        self.body.code
    }

    /// Whether the build failed for lack of memory, and so may pass with a larger budget.
    pub fn is_over_budget(&self) -> bool {
        self.each().any(|error| error.tag() == Tag::Budget)
    }

    /// The cause, in one line.
    pub fn message(&self) -> &str {
        &self.body.message
    }

    /// Where it is, if a file has it.
    pub fn place(&self) -> Option<Place> {
        self.place_of(self.body.span)
    }

    /// Its place, with the text of the file.
    pub fn location(&self) -> Option<Location> {
        self.sources.as_ref()?.locate(self.body.span)
    }

    /// Its other places, each with what it is.
    pub fn related_locations(&self) -> impl Iterator<Item = (Location, &str)> {
        let related = self.body.related.iter();
        related.filter_map(|(span, label)| Some((self.sources.as_ref()?.locate(*span)?, label.as_str())))
    }

    /// The entries that it was reached [`through`](Self::through), innermost first.
    pub fn chain_locations(&self) -> impl Iterator<Item = Location> {
        self.chain.iter().filter_map(|span| self.sources.as_ref()?.locate(*span))
    }

    /// Its lines of explanation.
    pub fn notes(&self) -> &[String] {
        &self.body.notes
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
        self.map(|one| one.with(|body| body.severity = Severity::Error))
    }

    /// The same diagnostic as a warning, for a fault that does not stop the caller.
    #[must_use]
    pub fn into_warning(self) -> Self {
        self.map(|one| one.with(|body| body.severity = Severity::Warning))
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
            suggestion: None,
            setting: None,
            source: None,
            tag: Tag::Input,
        };
        Self { body: Arc::new(body), chain: EcoVec::new(), sources: None, others: EcoVec::new() }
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
    pub fn correction(cause: Cause, message: impl Into<String>) -> Self {
        let warning = Self::coded(cause.code, cause.span, message).with_note(cause.reason);
        match cause.advice {
            Some(advice) => warning.with_help(format!("for the same result in kustomize, {advice}")),
            None => warning,
        }
    }

    /// Marks an error as the work of a repair or a correction: kustomize may have gone on.
    #[must_use]
    pub fn with_code(self, code: Code) -> Self {
        self.with(|body| body.code = Some(code))
    }

    /// Every change goes through here, so that what is added to a placed diagnostic is masked too.
    fn with(mut self, change: impl FnOnce(&mut Body)) -> Self {
        let body = Arc::make_mut(&mut self.body);
        change(body);
        if let Some(sources) = &self.sources {
            body.mask(sources);
        }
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
            Some(name) => self.suggesting(Suggestion::respell(given, name)),
            None => self,
        }
    }

    /// Makes `suggestion` its help. Other help may follow, to say the same in better words.
    #[must_use]
    pub fn suggesting(self, suggestion: Suggestion) -> Self {
        self.with_help(suggestion.to_string()).with(|body| body.suggestion = Some(suggestion))
    }

    /// The change that its help suggests.
    pub fn suggestion(&self) -> Option<&Suggestion> {
        self.body.suggestion.as_ref()
    }

    /// Suggests `object`, which is defined at `span`.
    #[must_use]
    pub fn suggest_object(self, object: impl fmt::Display, span: Span) -> Self {
        self.with_help(format!("did you mean {object}?")).with(|body| body.suggested = Some(span))
    }

    /// Adds a line of explanation.
    #[must_use]
    pub fn with_note(self, note: impl Into<String>) -> Self {
        self.with(|body| body.notes.push(redacted(note)))
    }

    /// The same diagnostic at another `span`, for one cause that several entries meet.
    #[must_use]
    pub fn moved_to(self, span: Span) -> Self {
        self.with(|body| body.span = span)
    }

    /// Adds a second place.
    #[must_use]
    pub fn related(self, span: Span, label: impl Into<String>) -> Self {
        self.with(|body| body.related.push((span, label.into())))
    }

    /// Puts `message` and `help` in the place of every text that may quote an object. Its places and code stay.
    #[must_use]
    pub fn withheld(self, message: &str, help: &str) -> Self {
        self.map(|one| {
            // A limit, a cancellation or a cycle of bases is told without any value.
            if one.tag() == Tag::Route {
                return one;
            }
            one.with(|body| {
                (body.message, body.help, body.suggested) = (message.to_owned(), Some(help.to_owned()), None);
                body.suggestion = None;
                body.notes.clear();
                for (_, label) in &mut body.related {
                    "this is involved".clone_into(label);
                }
            })
        })
    }

    /// Says which setting would get the user past it, or with `None` that none would.
    #[must_use]
    pub fn needs(self, setting: impl Into<Option<Setting>>) -> Self {
        self.with(|body| body.setting = setting.into())
    }

    /// The setting that would get the user past it, if there is one.
    pub fn setting(&self) -> Option<&Setting> {
        self.body.setting.as_ref()
    }

    /// Keeps the typed error of a file system or a decryptor, so that whoever supplied that can tell it again.
    #[must_use]
    pub fn caused_by(self, source: Box<dyn Error + Send + Sync>) -> Self {
        self.with(|body| body.source = Some(source.into()))
    }

    /// The error that it was [`caused_by`](Self::caused_by), if that is an `E`. Its text has not been masked.
    pub fn source_as<E: Error + 'static>(&self) -> Option<&E> {
        self.body.source.as_ref()?.downcast_ref()
    }

    /// The same diagnostic with another tag.
    #[must_use]
    pub fn tagged(self, tag: Tag) -> Self {
        self.with(|body| body.tag = tag)
    }

    /// What a program can tell about it.
    pub fn tag(&self) -> Tag {
        self.body.tag
    }

    /// The same diagnostic outside the table of differences.
    #[must_use]
    pub fn without_code(self) -> Self {
        self.with(|body| body.code = None)
    }

    /// Adds the entry of a kustomization that led here.
    #[must_use]
    pub fn through(self, entry: Span) -> Self {
        self.map(|mut one| {
            if entry != one.body.span {
                one.chain.push(entry);
            }
            one
        })
    }

    /// Lets the diagnostic find its places, and masks the secrets that it quotes, so that it can be shown.
    #[must_use]
    pub fn placed(self, sources: &Arc<Sources>) -> Self {
        self.map(|one| Self { sources: Some(Arc::clone(sources)), ..one }.with(|_| {}))
    }

    /// The last entry that it was reached [`through`](Self::through), or else its own place.
    pub fn outermost_span(&self) -> Span {
        self.chain.last().copied().unwrap_or(self.body.span)
    }

    /// Where it is, for callers that compare that with the spans of nodes.
    pub fn span(&self) -> Span {
        self.body.span
    }
}

impl Body {
    fn mask(&mut self, sources: &Sources) {
        self.suggestion.take_if(|one| redacted(sources.mask(one.new_text())) != one.new_text());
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
    if text.contains("://") { redact(&text).into_owned() } else { text }
}

impl From<krustomize_yaml::Error> for Diagnostic {
    fn from(error: krustomize_yaml::Error) -> Self {
        let diagnostic = Self::error(error.span, error.to_string())
            .with(|body| body.help = error.kind.help().map(Into::into));
        match error.kind {
            ErrorKind::RepeatedKey { first, .. } => diagnostic.related(first, "it is first set here"),
            ErrorKind::ComplexKey | ErrorKind::Template => diagnostic.with_code(Code::MapKey),
            ErrorKind::Budget(_) => diagnostic.tagged(Tag::Budget),
            ErrorKind::Cancelled => diagnostic.tagged(Tag::Route),
            ErrorKind::OddProperty => diagnostic.with_code(Code::WholeInput),
            _ => diagnostic,
        }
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

impl Error for Diagnostic {}
