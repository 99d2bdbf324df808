//! Why a patch could not be read or applied.

use krustomize_compat::Code;
use krustomize_yaml::Span;

/// A fault and its place. No message quotes a value of the object, since that may be secret.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Error {
    /// The cause.
    pub message: String,
    /// The place, usually in the patch.
    pub span: Span,
    /// How to put it right.
    pub help: Option<String>,
    /// Other places that play a part, and which.
    pub related: Vec<(Span, String)>,
    /// The repair that makes this an error, where kustomize would have gone on.
    pub repair: Option<Code>,
}

impl Error {
    pub(crate) fn new(span: Span, message: impl Into<String>) -> Self {
        Self { message: message.into(), span, help: None, related: Vec::new(), repair: None }
    }

    pub(crate) fn under(self, repair: Code) -> Self {
        Self { repair: Some(repair), ..self }
    }

    pub(crate) fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub(crate) fn suggest<'a>(self, given: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        match nearest(given, known) {
            Some(name) => self.help(format!("did you mean `{name}`?")),
            None => self,
        }
    }

    pub(crate) fn related(mut self, span: Span, label: impl Into<String>) -> Self {
        self.related.push((span, label.into()));
        self
    }

    /// The error for a list in which one item was wanted and `items` were found.
    pub(crate) fn ambiguous(span: Span, message: String, items: impl IntoIterator<Item = Span>) -> Self {
        items
            .into_iter()
            .take(5)
            .fold(Self::new(span, message), |error, item| error.related(item, "this matches"))
    }
}

impl From<krustomize_yaml::Error> for Error {
    fn from(error: krustomize_yaml::Error) -> Self {
        Self { help: error.kind.help().map(str::to_owned), ..Self::new(error.span, error.to_string()) }
    }
}

/// The name among `known` that `given` is most likely a slip for.
pub fn nearest<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // Edit distance is quadratic, and nobody mistypes a name this long.
    const LONGEST: usize = 300;
    let limit = (given.len() / 3).max(1);
    let lower = given.to_lowercase();
    known
        .into_iter()
        .filter(|name| *name != given && name.len() < LONGEST && name.len().abs_diff(given.len()) <= limit)
        .map(|name| (strsim::osa_distance(&lower, &name.to_lowercase()), name))
        .filter(|&(distance, _)| distance <= limit && distance < given.len())
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, name)| name)
}
