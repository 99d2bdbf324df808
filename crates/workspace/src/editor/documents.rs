//! What a target renders and how that differs from the last commit, as texts to show beside a file.

use krustomize_build::{MASK, Object};
use krustomize_core::text::printable;
use krustomize_core::{Diagnostic, Result, with_stack};
use krustomize_diff::{Detail, Format};
use krustomize_yaml::{KeyMasks, Node, to_yaml};

use super::session::Session;
use crate::diff::{self, Base};
use crate::files::FileId;
use crate::root::Root;
use crate::target::{Target, TargetState};

/// A target that reads a file.
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reader {
    /// Its full name.
    pub target: String,
    /// The name of its root.
    pub root: String,
}

impl Session {
    /// The targets that read `file`.
    pub fn readers_of(&self, file: FileId) -> Vec<Reader> {
        let Some(path) = self.workspace().path(file) else { return Vec::new() };
        let parts = self.parts_reading(&self.workspace().renderer().real(path)).into_iter();
        parts
            .map(|part| Reader { target: part.target.full_name(), root: part.root.name().to_owned() })
            .collect()
    }

    /// The objects of the target with this full `name`, with secrets masked.
    ///
    /// While it is broken, they are those without the broken parts, under a comment that says so.
    pub fn rendered(&self, name: &str) -> Result<String> {
        let is_named = |target: &&Target| target.full_name() == name;
        let may_have = |root: &Root| name.split_once(": ").map_or(name, |(root, _)| root) == root.name();
        for (root, analysis) in self.analyses().filter(|(root, _)| may_have(root)) {
            let actual = analysis.actual.rendering.as_ref().map(|one| one.targets().iter().find(is_named));
            let problem = match actual.map(|target| target.map(|target| &target.state)) {
                Err(cause) | Ok(Some(TargetState::Failed(cause) | TargetState::Skipped(cause))) => cause,
                Ok(Some(state)) => return Ok(masked_stream(state.objects())),
                Ok(None) => continue,
            };
            let mended = analysis.parts(root).map(|part| part.target).find(is_named);
            let objects =
                mended.map(Target::objects).filter(|objects| !objects.is_empty()).ok_or(problem.clone())?;
            let cause = printable(&problem.to_string()).into_owned();
            return Ok(format!(
                "# This does not build, and is shown without what is broken: {cause}\n{}",
                masked_stream(objects)
            ));
        }
        Err(Diagnostic::unplaced(format!("there is no target `{name}` any more")))
    }

    /// How the root with this `name` differs from what it gave at git's `HEAD`, as a unified diff with secrets masked.
    ///
    /// `advise` gives an error the help that names its setting.
    pub fn changes(&self, name: &str, advise: impl Fn(Diagnostic) -> Diagnostic) -> Result<String> {
        let Some((root, _)) = self.analyses().find(|(root, _)| root.name() == name) else {
            return Err(Diagnostic::unplaced(format!("there is no target `{name}` any more")));
        };
        let base = Base { reference: "HEAD", merge_base: false, all: false, setting: "this comparison" };
        let mut diff =
            diff::since(self.workspace(), base, &[root.directory().to_owned()], Default::default())?;
        if let Some(errors) = Diagnostic::join(diff.errors()) {
            return Err(errors);
        }
        Ok(diff.take_report(advise).render(Format::Unified, Detail::Full))
    }
}

fn masked_stream(objects: &[Object]) -> String {
    objects.iter().map(masked_yaml).collect::<Vec<_>>().join("---\n")
}

fn masked_yaml(object: &Object) -> String {
    with_stack(|| {
        let mut node = object.node().clone();
        node.mark_secrets();
        KeyMasks::default().apply(&mut node, MASK);
        to_yaml(&masked(&node).unwrap_or(node))
    })
}

/// Nothing if no part of `node` is secret.
fn masked(node: &Node) -> Option<Node> {
    if node.marks().is_secret() && !node.is_null_or_empty() {
        return Some(Node::string(MASK, node.span));
    }
    node.with_children(|_, child| masked(child))
}
