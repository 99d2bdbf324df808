//! Replaces deprecated fields, where that changes what no target renders.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use krustomize_check::Report;
use krustomize_core::{Code, Diagnostic, Result};
use krustomize_edit::{Editor, Migration};

use super::reads::{Reads, RootReads};
use crate::find::{candidates, distinct_roots};
use crate::renderer::{Masking, Renderer};
use crate::rendering::Rendering;
use crate::root::Root;
use crate::workspace::Workspace;

/// What [`fix`] has done.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Fixed {
    /// How many deprecated fields it has replaced.
    pub fields: usize,
    /// In how many files.
    pub files: usize,
}

/// A deprecated field of the kustomization in a real file.
type Fix = (PathBuf, Migration);

/// Fixes those of the findings in `report` that lie below `paths`, and whose fix is shown to change nothing.
///
/// That is shown on every target of the repository, since any overlay may include a file. A file stays as it is if one
/// that reads it cannot be rendered. The workspace's files must be those on disk.
pub fn fix(workspace: &mut Workspace, paths: &[PathBuf], report: &Report) -> Result<Fixed> {
    let renderer = workspace.renderer().with_masking(masking());
    let findings = report.findings();
    let mut fixes: Vec<Fix> =
        findings.iter().filter_map(|finding| fix_for(&renderer, &finding.diagnostic)).collect();
    fixes.retain(|(file, _)| paths.iter().any(|path| file.starts_with(renderer.real(path))));
    if fixes.is_empty() {
        return Ok(Fixed::default());
    }
    let roots = distinct_roots(&renderer, candidates(&renderer, &renderer.checkout().top)?);
    let before = plan_all(&renderer, &roots);
    let reads = Reads::of(
        &renderer,
        roots.iter().zip(&before).map(|(root, plan)| RootReads::of(&renderer, root, plan)),
    );
    fixes.retain(|(file, _)| reads.files.contains(file) && !reads.doubtful.contains(file));

    let mut proven = Vec::new();
    Proof { workspace, roots: &roots, before: &before }.extend(&mut proven, &fixes);
    let files = by_file(&proven);
    for (file, migrations) in &files {
        edited(file, migrations)?.save()?;
        let id = workspace.file_id(file);
        workspace.file_changed(id);
    }
    Ok(Fixed { fields: proven.len(), files: files.len() })
}

/// Secrets are compared too, and are never shown.
fn masking() -> Masking {
    Masking { keep_encrypted: true, mask_variables: false, numbers: None }
}

fn fix_for(renderer: &Renderer, diagnostic: &Diagnostic) -> Option<Fix> {
    Some((renderer.real(diagnostic.place()?.path.as_ref()), Migration::of(&deprecated_field(diagnostic)?)?))
}

/// The field that `diagnostic` calls deprecated.
pub(crate) fn deprecated_field(diagnostic: &Diagnostic) -> Option<String> {
    let at = diagnostic.location().filter(|_| diagnostic.code() == Some(Code::Deprecated))?;
    let mut words = at.source.text()[at.offset..].split(|c: char| !c.is_ascii_alphanumeric());
    words.find(|word| !word.is_empty()).map(str::to_owned)
}

struct Proof<'a> {
    workspace: &'a Workspace,
    roots: &'a [Root],
    before: &'a [Result<Rendering>],
}

impl Proof<'_> {
    /// Adds to `proven` those of `fixes` that change nothing. Nearly all do not, so they are tried together first.
    fn extend(&self, proven: &mut Vec<Fix>, fixes: &[Fix]) {
        if fixes.is_empty() || self.holds(&[proven, fixes].concat()) {
            proven.extend_from_slice(fixes);
        } else if fixes.len() > 1 {
            let (first, second) = fixes.split_at(fixes.len() / 2);
            self.extend(proven, first);
            self.extend(proven, second);
        }
    }

    fn holds(&self, fixes: &[Fix]) -> bool {
        let text = |(file, migrations): (&Path, Vec<Migration>)| {
            Ok((file.to_owned(), Arc::from(edited(file, &migrations)?.text()?.into_bytes())))
        };
        let Ok(texts) = by_file(fixes).into_iter().map(text).collect::<Result<Vec<(PathBuf, Arc<[u8]>)>>>()
        else {
            return false;
        };
        let files =
            self.workspace.files().with_unsaved(texts.iter().map(|(file, text)| (file.as_path(), text)));
        let after =
            plan_all(&Renderer::new(files, self.workspace.settings()).with_masking(masking()), self.roots);
        self.before.iter().zip(&after).all(|pair| match pair {
            (Ok(before), Ok(after)) => before.is_kept_by(after),
            (before, after) => before.is_err() && after.is_err(),
        })
    }
}

fn plan_all(renderer: &Renderer, roots: &[Root]) -> Vec<Result<Rendering>> {
    renderer.engine().map_in_parallel(roots, |root| renderer.plan(root))
}

fn by_file(fixes: &[Fix]) -> BTreeMap<&Path, Vec<Migration>> {
    let mut files: BTreeMap<&Path, Vec<Migration>> = BTreeMap::new();
    for (file, migration) in fixes {
        files.entry(file).or_default().push(*migration);
    }
    files
}

fn edited(file: &Path, migrations: &[Migration]) -> Result<Editor> {
    let mut editor = Editor::open(file.parent().unwrap_or(file))?;
    editor.migrate_unproven(migrations)?;
    Ok(editor)
}
