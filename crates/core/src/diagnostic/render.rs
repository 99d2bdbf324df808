//! A diagnostic as text for people, and as JSON for programs.

use annotate_snippets::{AnnotationKind, Element, Group, Level, Message, Origin, Renderer, Snippet};
use krustomize_yaml::{Location, Span};
use serde::ser::{Serialize, SerializeStruct, Serializer};

use super::excerpt::{excerpt, has_credentials};
use super::{Diagnostic, Place, Severity};
use crate::text::{is_unprintable, printable, without_ci_commands};

/// How many entries of a long chain are shown at each end.
const CHAIN_ENDS: usize = 4;

impl Severity {
    /// `error`, `warning` or `note`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
        }
    }
}

impl Diagnostic {
    /// The whole message of each error: the cause, excerpts, help and the kustomizations that led there.
    ///
    /// Nothing that it quotes can start a line, or command a terminal or a CI runner.
    pub fn render(&self, color: bool) -> String {
        self.each().map(|one| one.render_one(color)).collect::<Vec<_>>().join("\n")
    }

    fn render_one(&self, color: bool) -> String {
        let mut group = self.title();
        let locate = |span: Span| self.sources.as_ref()?.locate(span);
        let related = self.body.related.iter().map(|(span, label)| (*span, Some(label.as_str())));
        let spans = [(self.body.span, None)].into_iter().chain(related);
        let locations: Vec<_> = spans.filter_map(|(span, label)| Some((locate(span)?, label))).collect();
        let mut hidden = Vec::new();
        for (location, label) in &locations {
            match (self.snippet(location, *label), label) {
                (Some(snippet), _) => group = group.element(snippet),
                (None, Some(label)) => {
                    hidden.push(format!("{}:{}: {label}", location.source.name(), location.line))
                }
                (None, None) => {
                    group = group.element(origin(location.source.name(), location.line, location.column));
                    let what = if has_credentials(location) { "credentials" } else { "a Secret's value" };
                    hidden.push(format!("the line is not shown, since it may hold {what}"));
                }
            }
        }
        let help = self.help().map(|help| remark(Level::HELP, &help));
        let notes = self.all_notes(hidden).into_iter().map(|note| remark(Level::NOTE, &note));
        without_ci_commands(&renderer(color).render(&[group.elements(help).elements(notes)]))
    }

    /// The cause, the place and the help, and a `note` of the caller's.
    pub fn render_short(&self, note: Option<&str>, color: bool) -> String {
        let place = self.place().map(|place| origin(&place.path, place.line, place.column));
        let help = self.help().map(|help| remark(Level::HELP, &help));
        let note = note.map(|note| remark(Level::NOTE, note));
        let text = renderer(color).render(&[self.title().elements(place).elements(help).elements(note)]);
        // With no excerpt the renderer leaves no margin, and the arrow would start the line.
        without_ci_commands(&text.replacen('\n', "\n ", 1))
    }

    fn title(&self) -> Group<'_> {
        let level = match self.severity() {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Note => Level::NOTE,
        };
        let title = level.primary_title(printable(self.message()));
        Group::with_title(match self.code() {
            Some(code) => title.id(code.name()),
            None => title,
        })
    }

    fn snippet<'a>(&self, location: &'a Location, label: Option<&'a str>) -> Option<Element<'a>> {
        let (line, token) = excerpt(location)?;
        // The renderer works out the column from the excerpt, so one that is cut would misplace it.
        let cut = line[..token.start].chars().count() + 1 != location.column;
        if cut {
            return Some(origin(location.source.name(), location.line, location.column).into());
        }
        let kind = if label.is_some() { AnnotationKind::Context } else { AnnotationKind::Primary };
        let [start, end] = [token.start, token.end].map(|at| printable_excerpt(&line[..at]).len());
        let snippet = Snippet::source(printable_excerpt(line))
            .line_start(location.line)
            .path(printable(location.source.name()));
        Some(snippet.annotation(kind.span(start..end).label(label.map(printable))).into())
    }

    fn all_notes(&self, mut notes: Vec<String>) -> Vec<String> {
        notes.extend(self.body.notes.iter().cloned());
        let entries: Vec<Span> = self.chain.iter().copied().filter(|&span| span != Span::NONE).collect();
        let reached =
            |span: &Span| self.place_of(*span).map(|at| format!("reached through {}:{}", at.path, at.line));
        match entries.len().saturating_sub(2 * CHAIN_ENDS) {
            0 | 1 => notes.extend(entries.iter().filter_map(reached)),
            skipped => {
                notes.extend(entries[..CHAIN_ENDS].iter().filter_map(reached));
                notes.push(format!("reached through {skipped} more"));
                notes.extend(entries[CHAIN_ENDS + skipped..].iter().filter_map(reached));
            }
        }
        notes
    }

    fn chain(&self) -> impl Iterator<Item = Place> {
        self.chain.iter().filter_map(|span| self.place_of(*span))
    }
}

fn renderer(color: bool) -> Renderer {
    if color { Renderer::styled() } else { Renderer::plain() }
}

fn origin<'a>(path: &str, line: usize, column: usize) -> Origin<'a> {
    Origin::path(printable(path).into_owned()).line(line).char_column(column)
}

fn remark<'a>(level: Level<'a>, text: &str) -> Message<'a> {
    level.message(printable(text).into_owned())
}

/// `line` with one character in the place of each unprintable one, so that the columns stay as they are.
/// The renderer sees to those of ASCII.
fn printable_excerpt(line: &str) -> String {
    line.replace(|c: char| !c.is_ascii() && is_unprintable(c), "\u{fffd}")
}

impl Serialize for Diagnostic {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(serde::Serialize)]
        struct Related<'a> {
            message: &'a str,
            place: Place,
        }
        let related = self.body.related.iter();
        let related: Vec<_> = related
            .filter_map(|(span, message)| Some(Related { message, place: self.place_of(*span)? }))
            .collect();
        let mut object = serializer.serialize_struct("Diagnostic", 9)?;
        object.serialize_field("severity", self.severity().name())?;
        object.serialize_field("code", &self.code().map(|code| code.name()))?;
        object.serialize_field("class", &self.code().map(|code| code.class().name()))?;
        object.serialize_field("message", self.message())?;
        object.serialize_field("place", &self.place())?;
        object.serialize_field("help", &self.help())?;
        object.serialize_field("notes", &self.body.notes)?;
        object.serialize_field("related", &related)?;
        object.serialize_field("chain", &self.chain().collect::<Vec<_>>())?;
        object.end()
    }
}
