//! After any sequence of edits, both programs build the same objects from either's file.

use std::cell::Cell;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{RngSeed, TestRunner};

use super::{BINARY, KUSTOMIZE, Repository};

const CASES: u32 = 60;

/// A file to edit, or the command that makes one.
const STARTS: [&str; 6] = [
    "create --resources ../base,a*.yaml --labels app:shop,n:1 --annotations a:b:c --namesuffix -x",
    "init --resources ../base --autodetect --namespace shop",
    "# plain\nresources:\n- ../base # shared\n",
    "bases: [../base]\r\nResources: [service.yaml]\r\nsortOptions: {order: fifo}\r\nimageTags: [{name: web, newTag: old}]",
    "{\"resources\": [\"../base\"], \"generatorOptions\": {\"labels\": {\"g\": \"h\"}}, \"replicas\": [{\"name\": \"web\", \"count\": 2}]}",
    "\
resources:
    - ../base
commonLabels: &common
    app: shop
commonAnnotations: *common
labels:
    - pairs: {tier: a}
images:
    - {name: web, newName: proxy, newTag: &tag v1}
    - name: proxy
      newTag: *tag # marker
      tagSuffix: -s
configMapGenerator:
    - name: settings
      literals: [a=1]
",
];

/// Regular expressions for the arguments of `edit`. `%` stands for a value.
const EDITS: [&str; 19] = [
    "add resource (account\\.yaml|service\\.yaml|\\*\\.yaml|\\.\\./base|nope)",
    "remove resource (account\\.yaml|\\*\\.yaml|nope)",
    "add (base \\.\\./base|component \\.\\./tls|generator plugins/m\\*|transformer plugins/label\\.yaml)",
    "remove transformer plugins/\\*",
    "set (namespace|nameprefix|namesuffix) -- (|a|b-|-c|on|1\\.10)",
    "set image( (web|proxy|host:5000/db)(:(1\\.10|v2|\\*)|@(sha256:ff|\\*)|=(\\*|web|proxy|a\\.b/c)(:(1|\\*))?(@(sha256:ee|\\*))?)){1,2}",
    "set image (web|proxy)=(web|proxy)(:[12])?",
    "set replicas( (web|db)=[0-3]){1,2}",
    "add label( -f)?( --without-selector( --include-templates)?)?( (app|tier|n):%){1,2}",
    "add annotation( --force)? (app|note):%",
    "set (label|annotation) (app|note):%",
    "remove (label|annotation)( -i)? (app|note|n|app,tier)",
    "add (configmap settings|secret key)( --namespace (default|x))? --from-(literal [ab]=%|file (k=)?m\\*\\.txt|env-file settings\\.env)( --disableNameSuffixHash)?",
    "add secret tls --type (Opaque|x/y) --from-literal [a-c]=%",
    "set (configmap settings|secret key) (--from-literal a=%|--new-namespace y)",
    "remove (configmap settings|secret key,tls)( --namespace x)?",
    "(add|remove) patch --path paused\\.yml( --kind (Deployment|StatefulSet))?",
    "(add|remove) patch --name (web|db) --patch \\[\\{\"op\":\"add\",\"path\":\"/[xy]\",\n\"value\":1\\}\\]",
    "(add|set|remove) buildmetadata (originAnnotations|managedByLabel|originAnnotations,managedByLabel)",
];

const VALUE: &str = "(|a|yes|null|010|1e3|12:30|2024-01-01|\"q\"|[a#&*'é,:{\\[-]{1,3})";

fn edit() -> impl Strategy<Value = String> {
    select(&EDITS).prop_flat_map(|pattern| {
        proptest::string::string_regex(&format!("edit {}", pattern.replace('%', VALUE)))
            .expect("the pattern is valid")
    })
}

fn start(program: &'static str, start: &str) -> Repository {
    let is_command = start.contains(" --");
    let repository = Repository::new(program, Some(start).filter(|_| !is_command));
    if is_command {
        repository.run(start).success();
    }
    repository
}

#[test]
#[ignore = "needs kustomize"]
fn both_programs_accept_the_same_edits_and_build_the_same_objects() {
    let config = ProptestConfig {
        cases: CASES,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 100,
        ..ProptestConfig::default()
    };
    let built = Cell::new(0);
    let output = TestRunner::new(config).run(
        &(select(&STARTS), prop::collection::vec(edit(), 1..12)),
        |(first, edits)| {
            let (ours, theirs) = (start(BINARY, first), start(KUSTOMIZE, first));
            for edit in &edits {
                prop_assert_eq!(ours.run(edit).status, theirs.run(edit).status, "{}", edit);
            }
            let expected = theirs.built_by(KUSTOMIZE);
            for (repository, program) in [(&ours, KUSTOMIZE), (&ours, BINARY), (&theirs, BINARY)] {
                prop_assert_eq!(
                    &repository.built_by(program),
                    &expected,
                    "{} on\n{}",
                    program,
                    repository.text()
                );
            }
            built.set(built.get() + u32::from(expected.is_some()));
            Ok(())
        },
    );
    output.unwrap_or_else(|failure| panic!("{failure}"));
    assert!(built.get() > CASES * 3 / 4, "only {} sequences gave a build to compare", built.get());
}
