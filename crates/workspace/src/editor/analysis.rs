//! All that is known of one root: its rendering, its findings, and the files that each of its targets reads.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use krustomize_build::History;
use krustomize_check::{Checker, Verdicts};
use krustomize_core::{Code, Diagnostic, Result};
use krustomize_deps::Dependencies;

use super::stand_in::{StandIns, Texts, cause};
use crate::check::{self, CheckedRoot, Checkers};
use crate::files::{Overlay, Recorder, Recording};
use crate::find::Deployed;
use crate::policy::Policy;
use crate::renderer::Renderer;
use crate::rendering::Rendering;
use crate::root::Root;
use crate::settings::Settings;
use crate::target::Target;

/// How often stand-ins are tried. Taking out an object can break its patch, and so call for another round.
const MOST_ROUNDS: usize = 4;

pub(super) struct Analysis {
    pub(super) checked: CheckedRoot,
    /// The files as they are.
    pub(super) actual: View,
    /// The same with stand-ins for what is broken, if anything is.
    mended: Option<(View, StandIns)>,
    /// The real paths that each target of a cluster reads, by its full name.
    reads: Option<HashMap<String, HashSet<PathBuf>>>,
}

/// A rendering, and the renderer whose sources its spans lie in.
pub(super) struct View {
    pub(super) renderer: Renderer,
    pub(super) rendering: Result<Rendering>,
}

/// One target of an analysis.
#[derive(Clone, Copy)]
pub(super) struct Part<'a> {
    pub(super) root: &'a Root,
    pub(super) analysis: &'a Analysis,
    pub(super) renderer: &'a Renderer,
    pub(super) rendering: &'a Rendering,
    pub(super) target: &'a Target,
    pub(super) index: usize,
}

/// What every analysis of one update starts from.
pub(super) struct Inputs<'a> {
    pub(super) files: &'a Overlay,
    pub(super) settings: &'a Settings,
    pub(super) policy: &'a Policy,
    pub(super) last_good: &'a Texts,
}

impl Analysis {
    /// Renders `root` with an engine of its own.
    ///
    /// A shared engine reads a base for one root only, so the recording of the others would lack it. Each result
    /// would also keep the texts of all the others alive, and have its messages masked by their Secrets.
    ///
    /// If it has an `earlier` analysis, since which only the files at some real paths have been edited, the bases that
    /// do not read those are taken over. The recording then lacks them.
    pub(super) fn new(
        root: &Root,
        inputs: &Inputs,
        verdicts: &Verdicts,
        earlier: Option<(&Self, &[PathBuf])>,
    ) -> (Self, Recording) {
        let recorder = Recorder::new(inputs.files.clone());
        let view = |files: &Overlay, earlier: Option<(&View, &[PathBuf])>| {
            let settings = for_analysis(inputs.settings.for_files(files));
            let mut engine = settings.engine(recorder.beside(files.clone()));
            if let Some((earlier, edited)) = earlier.filter(|_| !root.is_cluster()) {
                engine = engine.after(earlier.renderer.engine(), edited);
            }
            let renderer = Renderer::with_engine(engine, &settings).with_masking(check::masking());
            View { rendering: renderer.render(root), renderer }
        };
        verdicts.age();
        let actual = view(inputs.files, earlier.map(|(earlier, edited)| (&earlier.actual, edited)));
        let mut checked = actual.check(root, inputs.policy, verdicts);

        let (mut stand_ins, mut mended) = (StandIns::default(), None);
        for _ in 0..MOST_ROUNDS {
            let last: &View = mended.as_ref().unwrap_or(&actual);
            if !stand_ins.avoid(&last.failures(), &last.renderer, inputs.last_good) {
                break;
            }
            let replaced = Vec::from_iter(stand_ins.texts.keys().cloned());
            mended = Some(view(&inputs.files.with_more(stand_ins.texts.clone()), Some((&actual, &replaced))));
        }
        if let Some(mended) = &mended {
            let holds = |one: &Diagnostic| {
                (!stand_ins.has_gaps || holds_whatever_is_missing(one))
                    && cause(&mended.renderer, one).is_some_and(|at| stand_ins.keeps_places(&at.path))
            };
            checked.add_findings_of(mended.check(root, inputs.policy, verdicts), holds);
        }

        let options = &inputs.settings.options;
        if !root.is_cluster() && (options.helm.is_some() || options.plugins.is_some()) {
            // Programs read files themselves. Listing those gets them recorded.
            Dependencies::of(actual.renderer.engine(), [root.directory()]);
        }
        let reads = root.is_cluster().then(|| mended.as_ref().unwrap_or(&actual).reads(root));
        let analysis = Self { checked, actual, mended: mended.map(|view| (view, stand_ins)), reads };
        (analysis, recorder.finish())
    }

    /// Its targets, as far as they can be rendered with stand-ins.
    pub(super) fn parts<'a>(&'a self, root: &'a Root) -> impl Iterator<Item = Part<'a>> {
        let View { renderer, rendering } = self.mended.as_ref().map_or(&self.actual, |(view, _)| view);
        rendering.iter().flat_map(move |rendering| {
            let targets = rendering.targets().iter().enumerate();
            targets.map(move |(index, target)| Part {
                root,
                analysis: self,
                renderer,
                rendering,
                target,
                index,
            })
        })
    }

    /// Whether its objects may be others than the files will give once they are mended.
    pub(super) fn is_provisional(&self) -> bool {
        self.mended.is_some()
    }

    /// Whether the places that its parts give for the file at `path` are those of its present text.
    pub(super) fn keeps_places(&self, path: &Path) -> bool {
        self.mended.as_ref().is_none_or(|(_, stand_ins)| stand_ins.keeps_places(path))
    }

    /// Whether the target with this full name reads the real `path`, which the root is known to read.
    pub(super) fn target_reads(&self, name: &str, path: &Path) -> bool {
        self.reads.as_ref().is_none_or(|reads| reads.get(name).is_some_and(|files| files.contains(path)))
    }
}

/// `settings` for results that are kept and explained.
pub(super) fn for_analysis(mut settings: Settings) -> Settings {
    settings.options.history = true;
    // A result keeps its engine's threads alive.
    settings.options.threads = Some(NonZeroUsize::MIN);
    settings
}

/// A misspelt field stays one, but a missing field or object may be in the part that was blanked out.
fn holds_whatever_is_missing(diagnostic: &Diagnostic) -> bool {
    matches!(
        diagnostic.code(),
        Some(Code::UnknownField | Code::WrongType | Code::Deprecated | Code::UnservedKind)
    )
}

impl View {
    /// The errors that have kept a target from being rendered.
    pub(super) fn failures(&self) -> Vec<Diagnostic> {
        match &self.rendering {
            Ok(rendering) => {
                rendering.targets().iter().filter_map(Target::error).flat_map(Diagnostic::all).collect()
            }
            Err(error) => error.all(),
        }
    }

    fn check(&self, root: &Root, policy: &Policy, verdicts: &Verdicts) -> CheckedRoot {
        let Self { renderer, rendering } = self;
        let check = |checker: Checker| CheckedRoot::new(renderer, &checker, root, rendering, policy);
        let mut checked = match Checkers::new(renderer, std::slice::from_ref(root)) {
            Ok(checkers) => check(checkers.of(root).with_verdicts(verdicts)),
            Err(error) => CheckedRoot::failed(root, &error),
        };
        checked.place_unchecked(renderer, root, rendering);
        checked
    }

    fn reads(&self, root: &Root) -> HashMap<String, HashSet<PathBuf>> {
        let group = self.renderer.files_of(root, &self.rendering);
        let files = group.parts().iter().map(|part| {
            let mut files = Deployed::default();
            files.add(part);
            (part.name().to_owned(), files.0)
        });
        files.collect()
    }
}

impl<'a> Part<'a> {
    pub(super) fn histories(&self) -> &'a [History] {
        self.rendering.histories_of(self.index)
    }
}
