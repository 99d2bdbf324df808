//! `ValueAddTransformer`: writes a value, by default the directory's name, into fields or paths.

use krustomize_compat::Code;
use krustomize_yaml::Text;

use super::Namespace;
use crate::config::{Fields, Home, Mode, Word};
use crate::resource::{Gvk, Resource, ResourceList, Selector};
use crate::run::Run;
use crate::tables::{FieldSpec, Specs};
use crate::{Diagnostic, Result};

#[derive(Debug)]
pub(crate) struct ValueAdd {
    pub(super) value: Word,
    targets: Vec<Target>,
}

#[derive(Debug)]
struct Target {
    selector: Option<Selector>,
    field: FieldSpec,
    /// Where, from 1, the value goes among the parts of a file path. With none it is the whole field.
    position: usize,
}

impl ValueAdd {
    pub(crate) fn read(fields: &mut Fields, home: Home, notices: &mut Vec<Diagnostic>) -> Result<Self> {
        let directory = Word::new(home.root.file_name().unwrap_or_default().to_string_lossy(), fields.span);
        let value = fields.word("value")?.non_empty().unwrap_or(directory);
        let mut targets = fields.maps("targets", Target::read)?;
        if let Some(path) = fields.word("targetFilePath")?.non_empty() {
            targets.extend(Fields::read(&home.config(&path, notices)?, Mode::Lax, |file| {
                file.maps("targets", Target::read)
            })?);
        }
        if targets.is_empty() {
            return Err(Diagnostic::error(fields.span, "this transformer needs `targets`"));
        }
        Ok(Self { value, targets })
    }

    pub(super) fn apply(
        &self,
        run: &Run,
        resources: &mut ResourceList,
        notices: &mut Vec<Diagnostic>,
    ) -> Result<()> {
        for target in &self.targets {
            let slots = match &target.selector {
                Some(selector) => selector.patch_targets(resources)?,
                None => (0..resources.end()).collect(),
            };
            slots.into_iter().try_for_each(|slot| {
                resources.update(slot, |resource| self.add(target, run, resource, notices))
            })?;
        }
        Ok(())
    }

    fn add(
        &self,
        target: &Target,
        run: &Run,
        resource: &mut Resource,
        notices: &mut Vec<Diagnostic>,
    ) -> Result<()> {
        if target.field.path == "metadata/namespace" {
            return Namespace::new(self.value.clone(), Specs::Table).place(run, resource, &[], notices);
        }
        run.edit(resource, notices, |object, effects| {
            if let Some(null) = target.field.null_on_the_way(object) {
                effects.note(Code::NullAsAbsent, null.span, "a value is added in the place of this null");
            }
            target.field.edit(object, self.value.span, &mut |field| {
                let added = |old: &str, value: &str| match target.position.checked_sub(1) {
                    Some(at) => insert_part(old, at, value).into(),
                    None => Text::from(value),
                };
                let ours =
                    added(if target.position == 0 { "" } else { target.field.text_of(field)? }, &self.value);
                let (their_value, cause) = self.value.in_kustomize(run.differences());
                let theirs = effects.their_text(field, true).map(|old| added(&old, &their_value));
                effects.write_text(
                    field,
                    ours,
                    theirs,
                    self.value.span,
                    cause.or(run.differences().cause(field)),
                );
                Ok(())
            })
        })
    }
}

impl Target {
    fn read(fields: &mut Fields) -> Result<Self> {
        let path = fields.word("fieldPath")?;
        let position = usize::try_from(fields.integer("filePathPosition")?)
            .map_err(|_| Diagnostic::error(fields.span, "`filePathPosition` cannot be negative"))?;
        let field = FieldSpec::new(Gvk::default(), &path, true, path.span).within_limits()?;
        Ok(Self { selector: fields.optional("selector", Selector::read)?, field, position })
    }
}

fn insert_part(path: &str, at: usize, part: &str) -> String {
    let root = if path.starts_with('/') { "/" } else { "" };
    let mut parts: Vec<&str> = path.split('/').filter(|part| !part.is_empty()).collect();
    parts.insert(at.min(parts.len()), part);
    format!("{root}{}", parts.join("/"))
}
