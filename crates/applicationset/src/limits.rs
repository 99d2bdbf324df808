//! Bounds on what one ApplicationSet may cost.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use gotmpl::Value;
use krustomize_core::{Diagnostic, Result};
use krustomize_yaml::Span;

const MAX_SETS: usize = 10_000;
const MAX_WORK: usize = 256 << 20;
const MAX_VALUE: usize = 8 << 20;
const MAX_DEPTH: usize = 200;

/// What a value, or a step of a template, counts as apart from its text.
pub(crate) const STEP: usize = 32;

/// Counts the bytes that are read, passed around and written, which bounds time as well as memory.
///
/// Clones share the count. It is atomic only because template functions must be `Sync`.
#[derive(Clone, Default)]
pub(crate) struct Work(Arc<AtomicUsize>);

impl Work {
    pub(crate) fn charge(&self, bytes: usize) -> Result<(), String> {
        let total = self.0.load(Relaxed).saturating_add(bytes);
        self.0.store(total, Relaxed);
        if total > MAX_WORK {
            let limit = MAX_WORK >> 20;
            return Err(format!(
                "this ApplicationSet handles more than {limit} MiB of data, which is the limit"
            ));
        }
        Ok(())
    }

    pub(crate) fn charge_at(&self, bytes: usize, span: Span) -> Result<()> {
        self.charge(bytes).map_err(|message| Diagnostic::error(span, message))
    }
}

pub(crate) fn check_sets(count: usize, span: Span) -> Result<()> {
    if count > MAX_SETS {
        let message = format!("this gives more than {MAX_SETS} sets of parameters, which is the limit");
        return Err(Diagnostic::error(span, message));
    }
    Ok(())
}

/// Refuses a value of this many bytes, before it is made.
pub(crate) fn check_size(bytes: usize) -> Result<(), String> {
    if bytes > MAX_VALUE {
        return Err(format!("a value is larger than {} MiB, which is the limit", MAX_VALUE >> 20));
    }
    Ok(())
}

/// The size of `value` as if it shared nothing, unless it is too large or too deep.
pub(crate) fn weigh(value: &Value) -> Result<usize, String> {
    fn add(value: &Value, depth: usize, total: &mut usize) -> Result<(), String> {
        if depth > MAX_DEPTH {
            return Err(format!("a value is nested more than {MAX_DEPTH} levels deep, which is the limit"));
        }
        *total += STEP + value.as_str().map_or(0, str::len);
        check_size(*total)?;
        match value {
            Value::List(items) => items.iter().try_for_each(|item| add(item, depth + 1, total)),
            Value::Map(map) => map.iter().try_for_each(|(key, item)| {
                *total += key.len();
                add(item, depth + 1, total)
            }),
            _ => Ok(()),
        }
    }
    let mut total = 0;
    add(value, 0, &mut total)?;
    Ok(total)
}
