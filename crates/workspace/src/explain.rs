//! Who made an object, and who set or deleted a field.

use krustomize_build::{Change, Field, History, Line, Secrets};
use krustomize_core::{Code, Diagnostic, Result};

use crate::renderer::{Masking, Renderer};
use crate::rendering::Rendering;
use crate::root::Root;
use crate::workspace::Workspace;

/// What there is to say about one object.
pub enum Answer {
    /// No more than its [`History`] says.
    Summary,
    /// The whole object.
    Object {
        /// Its YAML, with who wrote each line.
        lines: Vec<Line>,
        /// The fields that it has lost.
        deletions: Vec<Change>,
    },
    /// The fields that were asked about.
    Fields(Vec<Field>),
}

/// Answers questions about the objects of one root.
pub struct Explainer {
    rendering: Rendering,
    histories: Vec<History>,
    secrets: Secrets,
    /// Freed with the rest, which a program that is about to end can skip.
    _renderer: Renderer,
}

impl Explainer {
    /// Renders `root`, and keeps what each step does to each object.
    pub fn new(workspace: &Workspace, root: &Root, secrets: Secrets) -> Result<Self> {
        let mut settings = workspace.settings().clone();
        settings.options.history = true;
        let masking = Masking { mask_variables: !matches!(secrets, Secrets::Show), ..Masking::default() };
        let renderer = Renderer::new(workspace.files().clone(), &settings).with_masking(masking);
        let rendering = renderer.plan(root)?;
        Ok(Self { histories: rendering.histories(), rendering, secrets, _renderer: renderer })
    }

    /// The errors of the targets that could not be rendered. The answers come from the others.
    pub fn errors(&self) -> Vec<Diagnostic> {
        self.rendering.errors()
    }

    /// The warnings that may matter. A patch that matches nothing may be the answer, but a deprecated field
    /// would only bury it.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        let mut warnings = self.rendering.diagnostics();
        warnings.retain(|warning| warning.code() != Some(Code::Deprecated));
        warnings
    }

    /// An answer for each object that `object` [names](History::find), or a summary of every object.
    pub fn answer(&self, object: Option<&str>, field: Option<&str>) -> Result<Vec<(&History, Answer)>> {
        let histories = &self.histories;
        let Some(object) = object else {
            return Ok(histories.iter().map(|history| (history, Answer::Summary)).collect());
        };
        let (mut answers, mut errors) = (Vec::new(), Vec::new());
        for history in History::find(histories, object)? {
            let explanation = history.explain(self.secrets);
            let answer = match field {
                Some(path) => explanation.fields(path).map(Answer::Fields),
                None => Ok(Answer::Object { lines: explanation.lines(), deletions: explanation.deletions() }),
            };
            match answer {
                Ok(answer) => answers.push((history, answer)),
                Err(error) => errors.push(error),
            }
        }
        // Of several objects, only some need to have the field.
        match errors.into_iter().next() {
            Some(error) if answers.is_empty() => Err(error),
            _ => Ok(answers),
        }
    }
}
