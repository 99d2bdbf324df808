//! Functions on lists and maps.

use gotmpl::Value;

use super::args::{ANY, Answer, Args, Function, list};
use crate::limits::{STEP, check_size, weigh};
use crate::params::{self, Keep, Params, show};

pub(super) const ALL: &[Function] = &[
    ("append", 2, append),
    ("compact", 1, |a| list(a.list(0)?.iter().filter(|item| item.is_truthy()).cloned())),
    ("concat", ANY, |a| list((0..a.values.len()).map(|at| a.list(at)).collect::<Answer<Vec<_>>>()?.concat())),
    ("deepCopy", 1, |a| a.get(0).cloned()),
    ("dict", ANY, dict),
    ("dig", ANY, dig),
    ("first", 1, |a| Ok(a.list(0)?.first().cloned().unwrap_or(Value::Nil))),
    ("get", 2, |a| Ok(a.map(0)?.get(a.text(1)?).cloned().unwrap_or_else(|| "".into()))),
    ("has", 2, |a| Ok(Value::Bool(*a.get(1)? != Value::Nil && a.list(1)?.contains(a.get(0)?)))),
    ("hasKey", 2, |a| Ok(Value::Bool(a.map(0)?.contains_key(a.text(1)?)))),
    ("initial", 1, |a| list(a.list(0)?.split_last().map_or(&[][..], |(_, rest)| rest).to_vec())),
    ("keys", ANY, |a| list(maps(a, 0)?.into_iter().flat_map(Params::keys).cloned())),
    ("last", 1, |a| Ok(a.list(0)?.last().cloned().unwrap_or(Value::Nil))),
    ("list", ANY, |a| list(a.values.to_vec())),
    ("merge", ANY, |a| merge(a, Keep::OldUnlessEmpty)),
    ("mergeOverwrite", ANY, |a| merge(a, Keep::New)),
    ("omit", ANY, omit),
    ("pick", ANY, pick),
    ("pluck", ANY, pluck),
    ("prepend", 2, |a| list(a.after_first().iter().chain(a.list(0)?).cloned())),
    ("push", 2, append),
    ("rest", 1, |a| list(a.list(0)?.iter().skip(1).cloned())),
    ("reverse", 1, |a| list(a.list(0)?.iter().rev().cloned())),
    ("tuple", ANY, |a| list(a.values.to_vec())),
    ("uniq", 1, unique),
    ("until", 1, |a| steps(0, a.int(0)?, a.int(0)?.signum())),
    ("untilStep", 3, |a| steps(a.int(0)?, a.int(1)?, a.int(2)?)),
    ("values", 1, |a| list(a.map(0)?.values().cloned())),
    ("without", ANY, without),
];

fn maps(args: Args<'_>, from: usize) -> Answer<Vec<&Params>> {
    (from..args.values.len()).map(|at| args.map(at)).collect()
}

fn append(args: Args) -> Answer {
    list(args.list(0)?.iter().chain(args.after_first()).cloned())
}

fn dict(args: Args) -> Answer {
    let entry = |pair: &[Value]| (show(&pair[0]).into(), pair.get(1).cloned().unwrap_or_else(|| "".into()));
    Ok(args.values.chunks(2).map(entry).collect::<Params>().into())
}

fn dig(args: Args) -> Answer {
    let [keys @ .., default, _] = args.values else {
        return Err("it needs keys, a default and a map".into());
    };
    let mut map = args.map(keys.len() + 1)?;
    for at in 0..keys.len() {
        match map.get(args.text(at)?) {
            None => return Ok(default.clone()),
            Some(found) if at + 1 == keys.len() => return Ok(found.clone()),
            Some(Value::Map(inner)) => map = inner,
            Some(_) => return Err(format!("the value of `{}` is not a map", args.text(at)?)),
        }
    }
    Err("it needs at least one key".into())
}

fn merge(args: Args, keep: Keep) -> Answer {
    let mut merged = args.map(0)?.clone();
    for map in maps(args, 1)? {
        params::merge(&mut merged, map, keep);
    }
    Ok(merged.into())
}

fn omit(args: Args) -> Answer {
    let mut map = args.map(0)?.clone();
    for at in 1..args.values.len() {
        map.remove(args.text(at)?);
    }
    Ok(map.into())
}

fn pick(args: Args) -> Answer {
    let (map, mut picked) = (args.map(0)?, Params::new());
    for at in 1..args.values.len() {
        if let Some((key, value)) = map.get_key_value(args.text(at)?) {
            picked.insert(key.clone(), value.clone());
        }
    }
    Ok(picked.into())
}

fn pluck(args: Args) -> Answer {
    let key = args.text(0)?;
    list(maps(args, 1)?.into_iter().filter_map(|map| map.get(key)).cloned())
}

fn unique(args: Args) -> Answer {
    let mut kept = Vec::new();
    for item in args.list(0)? {
        args.work.charge(kept.len().saturating_mul(weigh(item)?))?;
        if !kept.contains(item) {
            kept.push(item.clone());
        }
    }
    list(kept)
}

fn without(args: Args) -> Answer {
    args.work.charge(weigh(args.get(0)?)?.saturating_mul(args.values.len()))?;
    list(args.list(0)?.iter().filter(|item| !args.after_first().contains(item)).cloned())
}

fn steps(start: i64, end: i64, step: i64) -> Answer {
    let mut numbers = Vec::new();
    let mut next = Some(start);
    while let Some(number) = next.filter(|&at| (step > 0 && at < end) || (step < 0 && at > end)) {
        check_size(numbers.len() * STEP)?;
        numbers.push(Value::Int(number));
        next = number.checked_add(step);
    }
    list(numbers)
}
