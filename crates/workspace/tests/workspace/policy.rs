//! What a policy makes of diagnostics.

use krustomize_core::{Class, Code, Diagnostic, Severity};
use krustomize_workspace::{Policy, Verbosity};
use krustomize_yaml::Span;

fn note_and_warning() -> [Diagnostic; 2] {
    let repair = Code::all().find(|code| code.class() == Class::Repair).expect("there are repairs");
    [repair, Code::Deprecated].map(|code| Diagnostic::coded(code, Span::NONE, code.name()))
}

fn shown(policy: &Policy) -> Vec<Severity> {
    policy.select(&note_and_warning()).iter().map(Diagnostic::severity).collect()
}

#[test]
fn verbosity_decides_what_is_shown() {
    let mut policy = Policy::default();
    assert_eq!(shown(&policy), [Severity::Warning]);
    policy.verbosity = Verbosity::Verbose;
    assert_eq!(shown(&policy), [Severity::Warning, Severity::Note]);
    policy.verbosity = Verbosity::Quiet;
    assert_eq!(shown(&policy), []);
}

#[test]
fn strict_beats_quiet_and_an_allowed_code_beats_strict() {
    let mut policy = Policy::default();
    (policy.strict, policy.verbosity) = (true, Verbosity::Quiet);
    assert_eq!((shown(&policy), policy.fails(&note_and_warning())), (vec![Severity::Error], true));
    policy.allowed.push(Code::Deprecated);
    assert_eq!((shown(&policy), policy.fails(&note_and_warning())), (vec![], false));
}

#[test]
fn portable_makes_an_error_of_a_repair_only() {
    let mut policy = Policy::default();
    policy.portable = true;
    let severities = note_and_warning().map(|one| policy.apply(one).map(|one| one.severity()));
    assert_eq!(severities, [Some(Severity::Error), Some(Severity::Warning)]);
}
