//! Why a string could not be rendered, in our own words.

use gotmpl::TemplateError;
use krustomize_yaml::Span;

use crate::stop::Stop;

pub(super) enum Failure {
    /// A message about a parameter that is not there.
    Missing(String),
    /// The reason for a gap.
    Unsupported(String),
    Mistake(String),
}

impl Failure {
    pub(super) fn at(self, span: Span) -> Stop {
        match self {
            Self::Unsupported(reason) => Stop::Gap(reason),
            Self::Missing(message) | Self::Mistake(message) => Stop::error(span, message),
        }
    }
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self::Mistake(message)
    }
}

impl From<TemplateError> for Failure {
    fn from(error: TemplateError) -> Self {
        match error {
            TemplateError::MissingKey { key } => Self::Missing(format!("there is no parameter `{key}`")),
            TemplateError::Exec(message) if message.starts_with("can't evaluate field") => {
                Self::Missing(format!("this template fails: {message}"))
            }
            // Names that Argo CD lacks too were refused before the template ran.
            TemplateError::UndefinedFunction(name) => Self::Unsupported(super::functions::why_lacking(&name)),
            TemplateError::Parse { message, line, .. } | TemplateError::Lex { message, line, .. } => {
                let place = if line > 1 { format!(" on its line {line}") } else { String::new() };
                Self::Mistake(format!("this template has a mistake{place}: {message}"))
            }
            TemplateError::Exec(message) => Self::Mistake(format!("this template fails: {message}")),
            other => Self::Mistake(format!("this template fails: {other}")),
        }
    }
}
