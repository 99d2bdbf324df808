//! Label selectors, which pick both clusters and sets of parameters.

use gotmpl::Value;
use krustomize_core::{Diagnostic, Result};
use krustomize_yaml::Node;

use crate::fields;
use crate::params::Params;

pub(crate) struct Selector<'a>(Vec<Requirement<'a>>);

struct Requirement<'a> {
    key: &'a str,
    /// Empty if any value will do.
    values: Vec<&'a str>,
    negated: bool,
}

impl<'a> Selector<'a> {
    /// Reads the field `selector` of `owner`. Without one, everything matches.
    pub(crate) fn of(owner: &'a Node) -> Result<Self> {
        let mut all = Vec::new();
        if let Some(selector) = owner.get("selector") {
            for label in fields::entries(fields::map(selector)?, "matchLabels")? {
                let values = vec![fields::string(&label.value)?];
                all.push(Requirement { key: &label.key, values, negated: false });
            }
            for expression in fields::items(selector, "matchExpressions")? {
                all.push(Requirement::parse(expression)?);
            }
        }
        Ok(Self(all))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn matches(&self, labels: &Params) -> bool {
        self.0.iter().all(|Requirement { key, values, negated }| {
            let value = labels.get(*key).and_then(Value::as_str);
            value.is_some_and(|value| values.is_empty() || values.contains(&value)) != *negated
        })
    }
}

impl<'a> Requirement<'a> {
    fn parse(node: &'a Node) -> Result<Self> {
        let key = fields::string(fields::required(node, "key")?)?;
        let operator = fields::required(node, "operator")?;
        let values = fields::items(node, "values")?.iter().map(fields::string).collect::<Result<Vec<_>>>()?;
        let name = fields::string(operator)?;
        let problem = match (name, values.is_empty()) {
            ("In", false) | ("Exists", true) => return Ok(Self { key, values, negated: false }),
            ("NotIn", false) | ("DoesNotExist", true) => return Ok(Self { key, values, negated: true }),
            ("In" | "NotIn", true) => format!("`{name}` needs at least one value"),
            ("Exists" | "DoesNotExist", false) => format!("`{name}` takes no values"),
            _ => "expected `In`, `NotIn`, `Exists` or `DoesNotExist`".to_owned(),
        };
        Err(Diagnostic::error(operator.span, problem))
    }
}
