//! `ValueAddTransformer`: writes a value, by default the directory's name, into fields or paths.

use krustomize_core::path::join;
use krustomize_core::{Code, Diagnostic, Result};
use krustomize_kustomization::{Namespace, Specs, ValueAdd, ValueTarget, Word};
use krustomize_yaml::{Node, Text};

use crate::context::Context;
use crate::load::Reader;
use crate::resource::{Resource, ResourceList};

/// A `ValueAddTransformer` whose file of targets has been read.
#[derive(Debug)]
pub(crate) struct ValueAdder {
    pub(super) value: Word,
    targets: Vec<ValueTarget>,
}

impl ValueAdder {
    pub(super) fn load(config: &ValueAdd, reader: Reader) -> Result<Self> {
        let directory =
            Word::new(reader.directory.file_name().unwrap_or_default().to_string_lossy(), config.span);
        let mut targets = config.targets.clone();
        if let Some(path) = &config.target_file {
            targets.extend(ValueTarget::parse_file(&reader.config(path)?)?);
        }
        if targets.is_empty() {
            return Err(Diagnostic::error(config.span, "this transformer needs `targets`"));
        }
        Ok(Self { value: config.value.clone().unwrap_or(directory), targets })
    }

    pub(super) fn apply(&self, cx: Context, resources: &mut ResourceList) -> Result<()> {
        for target in &self.targets {
            let slots = match &target.selector {
                Some(selector) => resources.patch_targets(selector)?,
                None => resources.slots().collect(),
            };
            for slot in slots {
                resources.update(slot, |resource| self.add(target, cx, resource))?;
            }
        }
        Ok(())
    }

    fn add(&self, target: &ValueTarget, cx: Context, resource: &mut Resource) -> Result<()> {
        if target.field.depth() == 2 && target.field.leads_to(&["metadata", "namespace"]) {
            return super::namespace::place(
                &Namespace::new(self.value.clone(), Specs::Table),
                cx,
                resource,
                &[],
            );
        }
        cx.edit(resource, |object, effects| {
            let was_null = target.field.find(object).is_ok_and(Node::is_null);
            let Some(field) = target.field.make(object, effects)? else { return Ok(()) };
            if was_null {
                effects.note(Code::NullAsAbsent, field.span, "a value replaces this null");
            }
            field.as_scalar().ok_or_else(|| Diagnostic::expected("a scalar", field))?;
            let added = |old: &str, value: &str| match target.position.checked_sub(1) {
                Some(at) => insert_part(old, at, value).into(),
                None => Text::from(value),
            };
            let ours = added(field.text().map_or("", Text::as_str), &self.value);
            let (their_value, cause) = self.value.in_kustomize(cx.differences());
            let theirs = effects.their_text(field, true).map(|old| added(&old, &their_value));
            effects.write_text(field, ours, theirs, self.value.span, cause.or(cx.differences().cause(field)));
            Ok(())
        })
    }
}

fn insert_part(path: &str, at: usize, part: &str) -> String {
    let root = if path.starts_with('/') { "/" } else { "" };
    let mut parts: Vec<&str> = path.split('/').filter(|part| !part.is_empty()).collect();
    parts.insert(at.min(parts.len()), part);
    let cleaned = join(root.as_ref(), parts.join("/").trim_start_matches('/').as_ref());
    cleaned.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}
