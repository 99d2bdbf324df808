//! Counts the steps of an evaluation. The evaluator has no limit, and cannot be interrupted.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use cel::common::ast::{CallExpr, ComprehensionExpr, EntryExpr, Expr, MapExpr, StructExpr};
use cel::{ExecutionError, IdedExpr, Value};

/// No expression can spell this name.
pub(crate) const METER: &str = "@meter";

/// The functions whose result can be as long as the product of their arguments, and their names when they are metered.
pub(crate) const REPLACE: &str = "@replace";
pub(crate) const JOIN: &str = "@join";

const BYTES_PER_STEP: usize = 32;

/// The steps of one evaluation. Its clones count together.
#[derive(Clone)]
pub(crate) struct Meter {
    steps: Arc<AtomicUsize>,
    limit: usize,
}

impl Meter {
    pub(crate) fn new(limit: usize) -> Self {
        Self { steps: Arc::default(), limit }
    }

    pub(crate) fn charge(&self, cost: usize) -> Result<(), ExecutionError> {
        self.steps.store(self.steps.load(Relaxed).saturating_add(cost), Relaxed);
        if self.is_spent() { Err(ExecutionError::function_error(METER, "too many steps")) } else { Ok(()) }
    }

    /// Charges for all that a loop is about to run over. Only a loop can name a value, and so double it again and again.
    pub(crate) fn charge_loop(&self, range: Value) -> Result<Value, ExecutionError> {
        self.charge(weight(&range).saturating_sub(1)).map(|()| range)
    }

    /// Charges for a text before it is made.
    pub(crate) fn charge_text(&self, bytes: usize) -> Result<(), ExecutionError> {
        self.charge(bytes / BYTES_PER_STEP)
    }

    pub(crate) fn is_spent(&self) -> bool {
        self.steps.load(Relaxed) > self.limit
    }
}

fn weight(value: &Value) -> usize {
    1 + match value {
        Value::List(items) => items.iter().map(weight).sum(),
        Value::Map(map) => map.map.values().map(weight).sum(),
        Value::String(text) => text.len() / BYTES_PER_STEP,
        Value::Bytes(bytes) => bytes.len() / BYTES_PER_STEP,
        _ => 0,
    }
}

/// Passes what each loop runs over through [`METER`], and calls the metered functions in place of the others.
pub(crate) fn meter_loops(node: &mut IdedExpr) {
    match &mut node.expr {
        Expr::Call(call) => {
            if let Some(metered) = [REPLACE, JOIN].iter().find(|name| name[1..] == call.func_name) {
                call.func_name = (*metered).to_owned();
                call.args.splice(..0, call.target.take().map(|target| *target));
            }
            if let Some(target) = &mut call.target {
                meter_loops(target);
            }
            for argument in &mut call.args {
                meter_loops(argument);
            }
        }
        Expr::Comprehension(looping) => {
            let ComprehensionExpr { iter_range, accu_init, loop_cond, loop_step, result, .. } =
                &mut **looping;
            for part in [&mut *iter_range, accu_init, loop_cond, loop_step, result] {
                meter_loops(part);
            }
            let args = vec![std::mem::take(iter_range)];
            iter_range.expr = Expr::Call(CallExpr { func_name: METER.into(), target: None, args });
        }
        Expr::List(list) => {
            for element in &mut list.elements {
                meter_loops(element);
            }
        }
        Expr::Map(MapExpr { entries }) | Expr::Struct(StructExpr { entries, .. }) => {
            for entry in entries {
                match &mut entry.expr {
                    EntryExpr::MapEntry(pair) => {
                        meter_loops(&mut pair.key);
                        meter_loops(&mut pair.value);
                    }
                    EntryExpr::StructField(field) => meter_loops(&mut field.value),
                }
            }
        }
        Expr::Select(select) => meter_loops(&mut select.operand),
        Expr::Ident(_) | Expr::Literal(_) | Expr::Unspecified => {}
    }
}
