//! Custom resources that are applied before their definitions.

use foldhash::{HashMap, HashSet};
use krustomize_build::Object;
use krustomize_core::{Code, Crd, Diagnostic};
use krustomize_yaml::Node;

use super::{Deployer, Part, annotation};
use crate::field::Field;

/// A part, by its place in the list.
type Index = usize;

pub(super) fn check(parts: &[Part]) -> Vec<Diagnostic> {
    let mut providers: HashMap<_, Vec<(Index, &Object)>> = HashMap::default();
    for (at, part) in parts.iter().enumerate() {
        for object in part.objects() {
            if let Some(crd) = Crd::read(object.node()) {
                providers.entry((part.destination, crd.group, crd.kind)).or_default().push((at, object));
            }
        }
    }
    let (graph, mut warnings, mut told) = (Graph::of(parts), Vec::new(), HashSet::default());
    for (at, part) in parts.iter().enumerate() {
        let before = std::cell::LazyCell::new(|| graph.before(at));
        // Flux's and Argo CD's own kinds are there before anything is applied.
        for object in part.objects().iter().filter(|object| !is_deployers(object)) {
            let Some(all) = providers.get(&(part.destination, object.id().group(), object.kind())) else {
                continue;
            };
            let lateness = |&(provider, crd): &(Index, &Object)| match part.deployer {
                Deployer::Application => later_wave(parts, (at, object), (provider, crd)),
                _ if provider == at || before.contains(&provider) => None,
                _ => Some(graph.advice(at, provider)),
            };
            let late: Option<Vec<Late>> = all.iter().map(lateness).collect();
            let Some((late, &(provider, _))) = late.and_then(|late| late.into_iter().zip(all).next()) else {
                continue;
            };
            // One missing `dependsOn` is the cause for all that the same two parts have between them.
            if told.insert((provider, at)) {
                let (verb, kind) = (if late.is_stuck { "is" } else { "may be" }, object.kind());
                let message =
                    format!("this {kind} {verb} applied before {} has defined its kind", parts[provider]);
                let warning =
                    Diagnostic::coded(Code::CrdOrder, Field::top(object.node()).get("kind").span(), message);
                warnings.push(warning.with_help(late.help));
            }
        }
    }
    warnings
}

struct Late {
    /// Whether it never gets its definition, however often it is tried.
    is_stuck: bool,
    help: String,
}

fn is_deployers(object: &Object) -> bool {
    let group = object.id().group();
    group.ends_with(".toolkit.fluxcd.io")
        || group == "fluxcd.controlplane.io"
        || (group == "argoproj.io" && object.kind().starts_with("App"))
}

/// Argo CD goes wave by wave: within an Application, and among those that one parent holds.
fn later_wave(
    parts: &[Part],
    (user, object): (Index, &Object),
    (provider, crd): (Index, &Object),
) -> Option<Late> {
    let wave = |object: &Object| {
        annotation(object, "argocd.argoproj.io/sync-wave")
            .and_then(|wave| wave.trim().parse().ok())
            .unwrap_or(0_i64)
    };
    let application = |parent: &Part, child: &Part| {
        let name = child.name.rsplit('/').next();
        parent.objects().iter().find(|one| one.kind() == "Application" && Some(one.name()) == name).map(wave)
    };
    let (ours, theirs) = match user == provider {
        true => (wave(object), wave(crd)),
        false => {
            parts.iter().filter(|parent| parent.deployer == Deployer::Application).find_map(|parent| {
                application(parent, &parts[user]).zip(application(parent, &parts[provider]))
            })?
        }
    };
    let help = format!("its sync wave is {ours}, and that of the definition is {theirs}");
    (ours < theirs).then_some(Late { is_stuck: user == provider, help })
}

/// How Flux's Kustomizations and HelmReleases wait for each other.
struct Graph<'p> {
    parts: &'p [Part<'p>],
    parents: Vec<Option<Index>>,
    children: Vec<Vec<Index>>,
    dependencies: Vec<Vec<Index>>,
}

impl<'p> Graph<'p> {
    fn of(parts: &'p [Part<'p>]) -> Self {
        let is_release = |part: &Part| part.deployer == Deployer::HelmRelease;
        let places: HashMap<(bool, &str), Index> =
            parts.iter().enumerate().map(|(at, part)| ((is_release(part), part.name), at)).collect();
        let parents: Vec<_> = parts.iter().map(|part| places.get(&(false, part.parent?)).copied()).collect();
        let mut children = vec![Vec::new(); parts.len()];
        for (child, parent) in parents.iter().enumerate() {
            if let Some(parent) = parent {
                children[*parent].push(child);
            }
        }
        let dependencies = |part: &Part| {
            let find = |one: &Node| {
                let name = format!(
                    "{}/{}",
                    one.text_at(&["namespace"]).unwrap_or(part.own_namespace()),
                    one.text_at(&["name"])?
                );
                places.get(&(is_release(part), name.as_str())).copied()
            };
            part.spec
                .and_then(|spec| spec.get("dependsOn"))
                .map_or(&[][..], Node::items)
                .iter()
                .filter_map(find)
                .collect()
        };
        Self { parts, parents, children, dependencies: parts.iter().map(dependencies).collect() }
    }

    /// The parts that are applied before `start`. One that is waited for counts with all that it applies in turn.
    fn before(&self, start: Index) -> HashSet<Index> {
        let (mut seen, mut waiting) = (HashSet::default(), vec![(start, false)]);
        while let Some((at, is_awaited)) = waiting.pop() {
            if seen.insert((at, is_awaited)) {
                waiting.extend(self.parents[at].map(|parent| (parent, false)));
                waiting.extend(self.dependencies[at].iter().map(|&one| (one, true)));
                waiting.extend(self.children[at].iter().filter(|_| is_awaited).map(|&one| (one, true)));
            }
        }
        seen.into_iter().map(|(at, _)| at).collect()
    }

    fn advice(&self, user: Index, provider: Index) -> Late {
        // Flux tries all of a Kustomization's objects first, and applies none if one fails.
        if self.before(provider).contains(&user) {
            let help = format!(
                "{} cannot be applied without it; move it to a Kustomization that comes later",
                self.parts[user]
            );
            return Late { is_stuck: true, help };
        }
        let peer = |at: Index| match self.parts[at].deployer {
            Deployer::HelmRelease if self.parts[user].deployer != self.parts[provider].deployer => {
                self.parents[at].unwrap_or(at)
            }
            _ => at,
        };
        let (user, provider) = (&self.parts[peer(user)], &self.parts[peer(provider)]);
        Late { is_stuck: false, help: format!("add {} to the `dependsOn` of {user}", provider.name) }
    }
}
