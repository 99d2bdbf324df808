//! Counts the steps of an evaluation. The evaluator has no limit, and cannot be interrupted.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use cel::common::ast::{CallExpr, ComprehensionExpr, EntryExpr, Expr, MapExpr, StructExpr};
use cel::{ExecutionError, IdedExpr, Value};

/// No expression can spell this name.
pub(crate) const METER: &str = "@meter";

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

    /// Charges a step for each item that a loop is about to run over.
    pub(crate) fn charge_loop(&self, range: Value) -> Result<Value, ExecutionError> {
        let length = match &range {
            Value::List(items) => items.len(),
            Value::Map(map) => map.map.len(),
            _ => 0,
        };
        self.charge(length).map(|()| range)
    }

    pub(crate) fn is_spent(&self) -> bool {
        self.steps.load(Relaxed) > self.limit
    }
}

/// Passes what each loop runs over through [`METER`].
pub(crate) fn meter_loops(node: &mut IdedExpr) {
    match &mut node.expr {
        Expr::Call(call) => {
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
