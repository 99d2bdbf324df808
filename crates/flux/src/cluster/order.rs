//! Puts Kustomizations in dependency order, and finds what is wrong with `dependsOn`.

use std::collections::VecDeque;

use foldhash::HashMap;
use krustomize_core::{Code, Diagnostic, Id};
use krustomize_yaml::Span;

use super::member::{Member, Scope};
use crate::object::namespaced_name;
use crate::{DependsOn, Reference};

pub(super) struct Order {
    /// Indexes of the members.
    pub(super) sequence: Vec<usize>,
    pub(super) cycles: Vec<Diagnostic>,
    /// The entries that name no member, each with the member that has it.
    pub(super) missing: Vec<(usize, Reference)>,
}

/// Keeps the given order as far as it can.
pub(super) fn order(members: &[Member]) -> Order {
    let places: HashMap<&Id, usize> =
        members.iter().enumerate().map(|(at, member)| (&member.id, at)).collect();
    let mut order = Order { sequence: Vec::new(), cycles: Vec::new(), missing: Vec::new() };
    let mut needs: Vec<Vec<(usize, Span)>> = vec![Vec::new(); members.len()];
    for (at, member) in members.iter().enumerate() {
        let Ok(kustomization) = &member.kustomization else { continue };
        for DependsOn { reference, .. } in &kustomization.spec.depends_on {
            match places.get(&reference.id) {
                Some(&needed) => needs[at].push((needed, reference.span)),
                None => order.missing.push((at, reference.clone())),
            }
        }
    }
    let mut done = vec![false; members.len()];
    let mut waiting: VecDeque<usize> = (0..members.len()).collect();
    while let Some(&first) = waiting.front() {
        let is_free = |at: &usize| needs[*at].iter().all(|&(needed, _)| done[needed]);
        let is_made = |at: &usize| members[*at].parent.is_none_or(|parent| done[parent]);
        let next = waiting
            .iter()
            .position(|at| is_free(at) && is_made(at))
            .or_else(|| waiting.iter().position(is_free));
        match next.and_then(|position| waiting.remove(position)) {
            Some(at) => {
                done[at] = true;
                order.sequence.push(at);
            }
            None => {
                let cycle = cycle_from(first, &needs, &done);
                order.cycles.push(describe(&cycle, members));
                for &(at, _) in &cycle {
                    needs[at].clear();
                }
            }
        }
    }
    order
}

/// Follows unmet needs from `start` until a member comes again. Each is given with the entry that leads on.
fn cycle_from(start: usize, needs: &[Vec<(usize, Span)>], done: &[bool]) -> Vec<(usize, Span)> {
    let (mut path, mut at) = (Vec::new(), start);
    while let Some(&(next, span)) = needs[at].iter().find(|&&(needed, _)| !done[needed]) {
        path.push((at, span));
        if let Some(again) = path.iter().position(|&(member, _)| member == next) {
            return path.split_off(again);
        }
        at = next;
    }
    path
}

fn describe(cycle: &[(usize, Span)], members: &[Member]) -> Diagnostic {
    let names: Vec<String> =
        cycle.iter().chain(cycle.first()).map(|&(at, _)| namespaced_name(&members[at].id)).collect();
    let span = cycle.first().map_or(Span::NONE, |&(_, span)| span);
    let error = Diagnostic::error(span, format!("`dependsOn` forms a cycle: {}", names.join(" -> ")));
    cycle.iter().skip(1).fold(error, |error, &(at, span)| {
        error.related(span, format!("{} waits for this", namespaced_name(&members[at].id)))
    })
}

/// It is an error only if the whole cluster is in view.
pub(super) fn describe_missing(
    member: &Member,
    needed: &Reference,
    members: &[Member],
    scope: Scope,
) -> Diagnostic {
    let message = format!(
        "{} depends on {}, which nothing renders",
        namespaced_name(&member.id),
        namespaced_name(&needed.id)
    );
    let missing = match scope {
        Scope::Cluster => Diagnostic::error(needed.span, message),
        _ => Diagnostic::coded(Code::Unmatched, needed.span, message),
    };
    match members.iter().find(|other| other.id.name == needed.id.name) {
        Some(other) => missing.with_help(format!("there is one in the namespace `{}`", other.id.namespace)),
        None => missing.suggest(&needed.id.name, members.iter().map(|other| other.id.name.as_str())),
    }
}
