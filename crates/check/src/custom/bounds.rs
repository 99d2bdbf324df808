//! What a schema asks of a value that has the right type: choices, bounds, patterns, formats and list keys.

use krustomize_core::Code;
use krustomize_yaml::{Node, Span, Type, Value};

use super::format;
use super::schema::{flag, texts};
use super::walk::Walk;
use crate::fault::Fault;
use crate::field::{Field, is_deferred};

impl<'n> Walk<'_, 'n> {
    pub(super) fn bounds(&mut self, field: Field<'n>, part: &Node) {
        match &field.anchor.value {
            Value::Scalar(scalar) if is_deferred(&scalar.text) => return,
            Value::Scalar(scalar) => match field.number() {
                Some(number) => self.number(field, number, part),
                None if scalar.ty == Type::Bool => {}
                None => self.string(field, &scalar.text, part),
            },
            Value::List(_) => {
                self.count(field, field.anchor.items().len(), part, ["minItems", "maxItems"], "item");
                self.repeats(field, part);
            }
            Value::Map(_) => {
                let count = field.anchor.entries().len();
                self.count(field, count, part, ["minProperties", "maxProperties"], "field");
            }
        }
        self.choices(field, part);
    }

    fn choices(&mut self, field: Field<'n>, part: &Node) {
        let choices = part.get("enum").map(Node::items).or(part.get("const").map(std::slice::from_ref));
        let Some(choices) = choices.filter(|choices| !choices.is_empty() && field.is_known()) else { return };
        let value = Some(identity(field.anchor));
        if choices.iter().any(|choice| Some(identity(choice)) == value) {
            return;
        }
        let names: Option<Vec<&str>> = choices.iter().map(|choice| Some(choice.text()?.as_str())).collect();
        match names.zip(field.anchor.text()) {
            Some((names, text)) => self.faults.not_a_choice(field, text, &names),
            None => self.faults.invalid(field, "is none of the values that its schema lists"),
        }
    }

    fn number(&mut self, field: Field<'n>, number: f64, part: &Node) {
        // In a definition, `exclusiveMinimum` is a flag for `minimum`. In JSON Schema it is a bound of its own.
        let bounds = |inclusive, exclusive| match flag(part, exclusive) {
            true => (None, bound(part, inclusive)),
            false => (bound(part, inclusive), bound(part, exclusive)),
        };
        let ((least, above), (most, below)) =
            (bounds("minimum", "exclusiveMinimum"), bounds("maximum", "exclusiveMaximum"));
        let is_off_step = |step: &f64| *step > 0.0 && (number / step - (number / step).round()).abs() > 1e-9;
        let problem = [
            least.filter(|least| number < *least).map(|least| format!("must be at least {least}")),
            above.filter(|above| number <= *above).map(|above| format!("must be more than {above}")),
            most.filter(|most| number > *most).map(|most| format!("must be at most {most}")),
            below.filter(|below| number >= *below).map(|below| format!("must be less than {below}")),
            bound(part, "multipleOf").filter(is_off_step).map(|step| format!("must be a multiple of {step}")),
        ];
        if let Some(problem) = problem.into_iter().flatten().next() {
            self.faults.invalid(field, problem);
        }
    }

    fn string(&mut self, field: Field<'n>, text: &str, part: &Node) {
        self.count(field, text.chars().count(), part, ["minLength", "maxLength"], "character");
        if let Some((pattern, span)) = part.get("pattern").and_then(|one| Some((one.text()?, one.span)))
            && self.matches(pattern, span, text) == Some(false)
        {
            let help = format!("the pattern is `{}`", pattern.trim());
            self.faults
                .push(Fault::new(Code::InvalidValue, field, "does not match its pattern").help(Some(help)));
        }
        if let Some(expected) = part.text_at(&["format"]).and_then(|name| format::misfit(name, text)) {
            self.faults.invalid(field, format!("is not {expected}"));
        }
    }

    /// Nothing if `pattern`, which is written at `span`, is of no use.
    pub(super) fn matches(&mut self, pattern: &str, span: Span, text: &str) -> Option<bool> {
        let matches = self.programs.pattern(pattern).and_then(|pattern| {
            pattern
                .regex()
                .map(|regex| regex.is_match(text))
                .ok_or_else(|| "this pattern is too large to check".to_owned())
        });
        matches.map_err(|message| self.broken(span, message)).ok()
    }

    fn count(&mut self, field: Field<'n>, count: usize, part: &Node, [least, most]: [&str; 2], noun: &str) {
        let counted = |count: f64| format!("{count} {noun}{}", if count == 1.0 { "" } else { "s" });
        if let Some(least) = bound(part, least).filter(|least| (count as f64) < *least) {
            self.faults.invalid(field, format!("must have at least {}", counted(least)));
        }
        if let Some(most) = bound(part, most).filter(|most| (count as f64) > *most) {
            self.faults.invalid(field, format!("may have at most {}", counted(most)));
        }
    }

    fn repeats(&mut self, list: Field<'n>, part: &Node) {
        let list_type = part.text_at(&["x-kubernetes-list-type"]);
        let keys: Vec<&str> = texts(part, "x-kubernetes-list-map-keys").collect();
        if list_type == Some("map") && !keys.is_empty() {
            let key_of =
                |item: Field| keys.iter().map(|key| item.anchor.get(key).map(identity)).collect::<Vec<_>>();
            // An item that lacks its key has been told already.
            let keyed = list
                .items()
                .map(|item| (key_of(item), item))
                .filter(|(key, _)| key.iter().flatten().any(|text| !is_deferred(text)));
            self.faults.unique_by(keyed, |_| {
                format!("two items of `{}` have the same `{}`", list.key, keys.join("` and `"))
            });
        } else if list_type == Some("set") || flag(part, "uniqueItems") {
            let keyed = list.items().filter(|item| item.is_known()).map(|item| (identity(item.anchor), item));
            self.faults.unique_by(keyed, |_| format!("`{}` has the same item twice", list.key));
        }
    }
}

fn bound(part: &Node, key: &str) -> Option<f64> {
    part.text_at(&[key])?.parse().ok()
}

/// A text that two values share only if they are equal as JSON.
fn identity(node: &Node) -> String {
    match &node.value {
        Value::Scalar(scalar) => match scalar.ty {
            Type::Null => "null".to_owned(),
            Type::Bool => scalar.text.to_ascii_lowercase().to_string(),
            Type::Int => scalar.text.to_string(),
            Type::Float => {
                scalar.text.parse::<f64>().map_or_else(|_| scalar.text.to_string(), |one| one.to_string())
            }
            _ => format!("{:?}", scalar.text.as_str()),
        },
        Value::List(_) => format!("[{}]", node.items().iter().map(identity).collect::<Vec<_>>().join(",")),
        Value::Map(_) => {
            let entries = node
                .entries()
                .iter()
                .map(|entry| format!("{:?}:{}", entry.key.as_str(), identity(&entry.value)));
            let mut entries: Vec<String> = entries.collect();
            entries.sort_unstable();
            format!("{{{}}}", entries.join(","))
        }
    }
}
