//! `sortOptions`.

use krustomize_core::{Diagnostic, Result};
use krustomize_yaml::Text;

use crate::Fields;

/// The order of the objects in the output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    /// By kind, with namespaces first and webhooks last.
    #[default]
    Legacy,
    /// As they were read.
    Fifo,
}

/// The `sortOptions` field.
#[derive(Clone, Debug)]
pub enum SortOptions {
    /// One of the two orders as it is.
    Order(Order),
    /// The legacy order, with these kinds first and last.
    Kinds(Vec<Text>, Vec<Text>),
}

impl SortOptions {
    pub(crate) fn read(fields: &mut Fields) -> Result<Self> {
        let order = fields.word("order");
        let kinds = fields.map("legacySortOptions", |ends| {
            let mut kinds = |name| ends.words(name).into_iter().map(|kind| kind.text).collect();
            Self::Kinds(kinds("orderFirst"), kinds("orderLast"))
        });
        match (order.as_str(), kinds) {
            ("legacy", kinds) => Ok(kinds.unwrap_or(Self::Order(Order::Legacy))),
            ("fifo", None) => Ok(Self::Order(Order::Fifo)),
            ("fifo", Some(_)) => {
                Err(Diagnostic::error(order.span, "`legacySortOptions` needs `order: legacy`"))
            }
            _ => Err(Diagnostic::error(order.span, "`sortOptions.order` must be `legacy` or `fifo`")),
        }
    }
}
