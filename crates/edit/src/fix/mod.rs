//! `edit fix`: replacing deprecated fields, and checking that no step changes the build.

mod vars;

use std::fmt;

use krustomize_build::Engine;
use krustomize_core::Id;
use krustomize_kustomization::Kind;
use krustomize_yaml::{Node, Span};

use crate::fields::{self, string, text, text_of};
use crate::trial::{MakeEngine, Trial, TrialBuild};
use crate::{Diagnostic, Editor, Result, UnsavedFiles};

/// A deprecated field, and the one that took its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Migration {
    from: &'static str,
    to: &'static str,
}

impl Migration {
    /// The one for the deprecated `field`, unless that is `vars`, which cannot be replaced without a build.
    pub fn of(field: &str) -> Option<Self> {
        MOVES.into_iter().find(|migration| migration.from == field)
    }
}

impl fmt::Display for Migration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} -> {}", self.from, self.to)
    }
}

const BASES: Migration = Migration { from: "bases", to: "resources" };
const IMAGE_TAGS: Migration = Migration { from: "imageTags", to: "images" };
const MERGE_PATCHES: Migration = Migration { from: "patchesStrategicMerge", to: "patches" };
const JSON_PATCHES: Migration = Migration { from: "patchesJson6902", to: "patches" };
const COMMON_LABELS: Migration = Migration { from: "commonLabels", to: "labels" };
const VARS: Migration = Migration { from: "vars", to: "replacements" };

/// Those that need no build, in the order in which they are made.
const MOVES: [Migration; 5] = [BASES, IMAGE_TAGS, MERGE_PATCHES, JSON_PATCHES, COMMON_LABELS];

/// The fields that apply after `patches` and before `patchesJson6902`.
const BETWEEN_PATCHES: [&str; 6] =
    ["namespace", "namePrefix", "nameSuffix", "labels", "commonLabels", "commonAnnotations"];

impl Editor {
    /// Replaces the deprecated fields, `vars` only if asked, and adds a missing `apiVersion` and `kind`.
    /// Fails unless the kustomization builds, and to the same objects afterwards. `make_engine` makes the
    /// engine for each of those builds.
    pub fn fix(
        &mut self,
        with_vars: bool,
        make_engine: &dyn Fn(UnsavedFiles) -> Engine,
    ) -> Result<Vec<Migration>> {
        let mut migrations = MOVES.to_vec();
        if with_vars {
            migrations.push(VARS);
        }
        migrations.retain(|migration| fields::position(&self.tree, migration.from).is_some());
        if !migrations.is_empty() {
            let original = self.trial(make_engine)?;
            let before = original.build().map_err(|error| {
                error.with_note("`edit fix` compares the build before and after, so it needs one that works")
            })?;
            for &migration in &migrations {
                self.migrate(migration, &before.objects, make_engine)?;
                expect_same_build(migration, &before, self.build(make_engine))?;
            }
            if migrations.contains(&VARS) {
                expect_same_overlays(&original, &self.trial(make_engine)?)?;
            }
        }
        self.add_api_version_and_kind()?;
        Ok(migrations)
    }

    /// Makes `migrations` without building anything. It is for the caller to show that no build changes.
    pub fn migrate_unproven(&mut self, migrations: &[Migration]) -> Result<()> {
        MOVES.into_iter().filter(|one| migrations.contains(one)).try_for_each(|one| self.move_field(one))
    }

    fn migrate(&mut self, migration: Migration, before: &[Node], make_engine: MakeEngine) -> Result<()> {
        let Migration { from, to } = migration;
        if self.is_unused(from) {
            return self.move_field(migration);
        }
        // By itself a component has few objects or none, so its build proves little.
        let reorders = migration == JSON_PATCHES
            && BETWEEN_PATCHES.iter().any(|field| fields::get(&self.tree, field).is_some());
        if self.kustomization().kind == Kind::Component && (reorders || migration == VARS) {
            return Err(Diagnostic::unplaced(format!(
                "moving `{from}` to `{to}` may change the builds that use this component"
            ))
            .with_help("move it by hand, and compare those builds"));
        }
        if migration == VARS { self.migrate_vars(before, make_engine) } else { self.move_field(migration) }
    }

    fn move_field(&mut self, migration: Migration) -> Result<()> {
        let Migration { from, to } = migration;
        match migration {
            _ if self.is_unused(from) => {
                fields::remove(&mut self.tree, from);
                Ok(())
            }
            MERGE_PATCHES => self.migrate_merge_patches(),
            COMMON_LABELS => self.migrate_common_labels(),
            _ => fields::move_items(&mut self.tree, from, to),
        }
    }

    fn is_unused(&self, field: &str) -> bool {
        fields::get(&self.tree, field).is_none_or(Node::is_null_or_empty)
    }

    /// `patchesStrategicMerge` apply before `patches`, so they go to the front.
    fn migrate_merge_patches(&mut self) -> Result<()> {
        let Migration { from, to } = MERGE_PATCHES;
        let list = fields::list(&mut self.tree, from)?;
        for item in list.items_mut() {
            let field = if self.dir.contains(text_of(item)) { "path" } else { "patch" };
            *item = Node::map([(field, item.clone())], item.span);
        }
        let count = list.len();
        fields::move_items(&mut self.tree, from, to)?;
        fields::list(&mut self.tree, to)?.items_mut().rotate_right(count);
        Ok(())
    }

    fn migrate_common_labels(&mut self) -> Result<()> {
        let Migration { from, to } = COMMON_LABELS;
        let pairs = fields::get_or_add(&mut self.tree, from)?;
        let entry =
            Node::map([("pairs", pairs.clone()), ("includeSelectors", fields::true_value())], Span::NONE);
        *pairs = Node::list([entry], Span::NONE);
        fields::move_items(&mut self.tree, from, to)
    }

    fn add_api_version_and_kind(&mut self) -> Result<()> {
        let version = self.kustomization().kind.api_version();
        let mut at = 0;
        for (field, value) in [("apiVersion", version), ("kind", "Kustomization")] {
            match fields::position(&self.tree, field) {
                None => fields::insert(&mut self.tree, at, field, string(value))?,
                Some(_) if text(&self.tree, field).is_empty() => {
                    fields::set_text(&mut self.tree, field, value)?
                }
                Some(_) => {}
            }
            at = fields::position(&self.tree, field).map_or(0, |at| at + 1);
        }
        Ok(())
    }
}

fn expect_same_build(migration: Migration, before: &TrialBuild, after: Result<TrialBuild>) -> Result<()> {
    let Migration { from, to } = migration;
    let effect = match after {
        Ok(after) if after.objects == before.objects => {
            match after.differences.iter().find(|&code| !before.differences.contains(code)) {
                Some(code) => format!("need the `{code}` {}, which kustomize lacks", code.class().name()),
                None => return Ok(()),
            }
        }
        Ok(after) => match before.objects.iter().zip(&after.objects).find(|(old, new)| old != new) {
            Some((object, _)) => format!("change {}", Id::of(object)),
            None => "change the number of objects".to_owned(),
        },
        Err(error) => format!("break the build: {}", error.message()),
    };
    let help = match migration {
        JSON_PATCHES => {
            "`patches` apply before the namespace, name prefix and suffix, labels and annotations are \
                 set, and `patchesJson6902` after; adapt the patch by hand"
        }
        VARS => {
            "a replacement sees names without their hash, and keeps its target's type; convert this var by hand"
        }
        _ => "move it by hand",
    };
    Err(Diagnostic::unplaced(format!("moving `{from}` to `{to}` would {effect}")).with_help(help))
}

/// A var gets its value once the whole build is done, and a replacement within its own kustomization. So an overlay
/// that renames the var's object, or uses the var itself, would get something else.
fn expect_same_overlays(original: &Trial, fixed: &Trial) -> Result<()> {
    for (directory, name) in original.overlays()? {
        let in_overlay =
            |error: Diagnostic| error.with_note(format!("in `{name}`, which includes this kustomization"));
        let before = original.build_overlay(&directory).map_err(in_overlay)?;
        expect_same_build(VARS, &before, fixed.build_overlay(&directory)).map_err(|error| {
            in_overlay(error)
                .with_help("a replacement does not see what an overlay does later; convert this var by hand")
        })?;
    }
    Ok(())
}
