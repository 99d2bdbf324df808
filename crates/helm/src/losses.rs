//! What kustomize loses of a chart's values when it merges `valuesInline`. The chart is rendered once
//! more with each loss that occurs, to see whether it shows.

use krustomize_core::{Cause, Code};
use krustomize_patch::Effects;
use krustomize_yaml::{Map, Node, Span, Value, old_bool};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Loss {
    Nulls,
    Aliases,
    Booleans,
    BooleanKeys,
    Dates,
    Repeats,
}

impl Loss {
    pub(crate) const ALL: [Self; 6] =
        [Self::Nulls, Self::Aliases, Self::Booleans, Self::BooleanKeys, Self::Dates, Self::Repeats];

    pub(crate) fn cause(self, span: Span) -> Cause {
        let cause = |code, reason| Cause::new(code, span, reason);
        match self {
            Self::Nulls => cause(
                Code::DroppedNull,
                "in kustomize this null does not reach helm, so the chart's default stays",
            )
            .advice("put the null in a file under `additionalValuesFiles`"),
            Self::Aliases => {
                cause(Code::DroppedAlias, "with `valuesInline`, kustomize loses a field that is a YAML alias")
            }
            Self::Booleans => {
                cause(Code::RetypedValue, "with `valuesInline`, kustomize passes this boolean as a string")
                    .advice("write `true` or `false`")
            }
            Self::BooleanKeys => cause(Code::RespeltValue, "kustomize reads this key as `true` or `false`")
                .advice("put the key in quotes"),
            Self::Dates => cause(
                Code::RespeltValue,
                "with `valuesInline`, kustomize rewrites this date as an RFC 3339 time",
            ),
            Self::Repeats => cause(
                Code::RepeatedKey,
                "with `valuesInline`, kustomize takes the first of a repeated key, and Helm the last",
            )
            .advice("write the key only once"),
        }
    }
}

pub(crate) fn drop_blanks(values: &mut Node) {
    if let Some(map) = values.as_map_mut() {
        map.retain(|entry| !entry.value.is_blank());
        for entry in map.entries_mut() {
            drop_blanks(&mut entry.value);
        }
    }
}

pub(crate) fn respell_dates(values: &mut Node) {
    values.rewrite_scalars(&mut |scalar, span| Some(Node::new(scalar.as_rfc_3339()?, span)));
}

pub(crate) fn respell_keys(values: &mut Node, effects: &Effects) {
    match &mut values.value {
        Value::Scalar(_) => {}
        Value::List(list) => {
            for item in list.items_mut() {
                respell_keys(item, effects);
            }
        }
        Value::Map(map) => {
            let mut respelt = Map::default();
            for entry in map.entries_mut() {
                respell_keys(&mut entry.value, effects);
                if let Some(truth) = effects.lost_key(entry).and(old_bool(&entry.key)) {
                    respelt.insert(&truth.to_string(), entry.value.clone());
                }
            }
            map.retain(|entry| effects.lost_key(entry).is_none());
            map.overlay(&respelt);
        }
    }
}
