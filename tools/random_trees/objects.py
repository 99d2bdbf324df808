"""Objects of built-in and custom kinds that refer to each other by a few names."""

from collections.abc import Callable
from copy import deepcopy

from . import pods, values
from .dice import Dice, Map
from .values import NAMESPACES, name

RBAC = "rbac.authorization.k8s.io"
ADMISSION = "admissionregistration.k8s.io/v1"


def _workload(dice: Dice) -> Map:
    labels = values.labels(dice)
    spec = dice.maybe(
        0.7, replicas=dice.pick(1, 2, "3"), selector={"matchLabels": labels}
    )
    return {"spec": spec | {"template": pods.template(dice, labels)}}


def _stateful_set(dice: Dice) -> Map:
    claim = {"metadata": {"name": "data"}, "spec": {"storageClassName": name(dice)}}
    extra = dice.maybe(0.6, serviceName=name(dice), volumeClaimTemplates=[claim])
    return {"spec": _workload(dice)["spec"] | extra}


def _job(dice: Dice) -> Map:
    return {"spec": {"template": pods.template(dice, values.labels(dice))}}


def _cron_job(dice: Dice) -> Map:
    return {"spec": {"schedule": "*/5 * * * *", "jobTemplate": _job(dice)}}


def _service(dice: Dice) -> Map:
    kind = dice.pick("ClusterIP", "ClusterIP", "ClusterIP", "ExternalName")
    extra = dice.maybe(0.6, selector=values.labels(dice), type=kind)
    return {"spec": {"ports": pods.items(dice, "ports"), **extra}}


def _config_map(dice: Dice) -> Map:
    data = {key: values.scalar(dice) for key in values.keys(dice, 4)}
    data |= dice.maybe(0.5, settings=values.embedded(dice))
    data |= dice.maybe(0.05, **{"8080": "prod/web:80"})
    return {"data": data} | dice.maybe(0.1, immutable=True, binaryData={"bin": "/w=="})


def _secret(dice: Dice) -> Map:
    strings = {"b": values.text(dice)}
    return dice.maybe(0.6, type="Opaque", data={"a": "aGk="}, stringData=strings)


def _role(dice: Dice) -> Map:
    resources = dice.some(("secrets", "secrets", "configmaps", "serviceaccounts"), 2)
    rule = {"apiGroups": [""], "resources": resources, "verbs": ["get", "*"]}
    return {"rules": [rule | dice.maybe(0.7, resourceNames=[name(dice), name(dice)])]}


def _namespace(dice: Dice) -> Map:
    return dice.maybe(0.5, namespace=dice.pick(*NAMESPACES))


def _binding(dice: Dice) -> Map:
    role = {"kind": dice.pick("Role", "ClusterRole"), "name": name(dice)}
    subjects = [
        {
            "kind": dice.pick("ServiceAccount", "ServiceAccount", "User"),
            "name": dice.pick(name(dice), name(dice), "default"),
            **_namespace(dice),
        }
        for _ in dice.times(1, 3)
    ]
    return {"roleRef": role | dice.maybe(0.9, apiGroup=RBAC), "subjects": subjects}


def _client(dice: Dice) -> Map:
    return {"service": {"name": name(dice), **_namespace(dice)}}


def _webhooks(dice: Dice) -> Map:
    names = dice.some(("a.example.com", "b.example.com"), 2)
    return {"webhooks": [{"name": n, "clientConfig": _client(dice)} for n in names]}


def _definition(dice: Dice) -> Map:
    conversion = {"webhook": {"clientConfig": _client(dice)}}
    example = {"containers": [{"image": values.image(dice)}]}
    return {"spec": {"conversion": conversion, "versions": [{"name": "v1", **example}]}}


def _widget_definition(dice: Dice) -> Map:
    """Gives a Widget a scope, a keyed list and some types."""
    keyed = {"type": "array", "x-kubernetes-list-map-keys": ["name"]}
    types = {"replicas": {"type": "integer"}, "configName": {"type": "string"}}
    fields = {"properties": {"containers": keyed, "a": deepcopy(keyed), **types}}
    schema = {"openAPIV3Schema": {"properties": {"spec": fields}}}
    spec = {
        "group": "example.com",
        "names": {"kind": "Widget"},
        "scope": dice.pick("Namespaced", "Cluster"),
        "versions": [{"name": "v1", "schema": schema}],
    }
    return {"spec": spec}


def _any_definition(dice: Dice) -> Map:
    return dice.pick(_definition, _widget_definition)(dice)


def _route(dice: Dice) -> Map:
    backend = {"name": name(dice), "port": 80, **_namespace(dice)}
    return {"spec": {"rules": [{"backendRefs": [backend]}]}}


def _release(dice: Dice) -> Map:
    source = {"kind": dice.pick("ConfigMap", "Secret"), "name": name(dice)}
    return {"spec": {"valuesFrom": [source], "values": values.mapping(dice)}}


def _ingress(dice: Dice) -> Map:
    path = {"path": "/", "backend": {"service": {"name": name(dice)}}}
    rule = {"host": dice.pick("a.example.com", "$(HOST)"), "http": {"paths": [path]}}
    return {"spec": {"rules": [rule], "tls": [{"secretName": name(dice)}]}}


def _autoscaler(dice: Dice) -> Map:
    target = {"kind": dice.pick("Deployment", "StatefulSet"), "name": name(dice)}
    return {"spec": {"scaleTargetRef": target, "maxReplicas": 5}}


def _network_policy(dice: Dice) -> Map:
    def peer() -> Map:
        return {"podSelector": dice.maybe(0.7, matchLabels=values.labels(dice))}

    return {"spec": peer() | {"ingress": [{"from": [peer(), peer()]}]}}


def _claim(dice: Dice) -> Map:
    return {"spec": {"storageClassName": name(dice), "volumeName": name(dice)}}


def _custom(dice: Dice) -> Map:
    known = dice.maybe(
        0.3,
        secretRef={"name": name(dice), **_namespace(dice)},
        configName=name(dice),
        selector=values.labels(dice),
        image=values.image(dice),
        replicas=1,
        containers=pods.items(dice, "containers", 2),
        settings=values.embedded(dice),
    )
    if dice.chance(0.1):
        known["manifest"] = make(dice, dice.pick("Pod", "Service"))
    return {"spec": values.mapping(dice) | known}


# Each kind's API versions, and what it holds.
KINDS: dict[str, tuple[tuple[str, ...], Callable[[Dice], Map]]] = {
    "Deployment": (("apps/v1",) * 9 + ("extensions/v1beta1",), _workload),
    "DaemonSet": (("apps/v1",), _workload),
    "StatefulSet": (("apps/v1",), _stateful_set),
    "Job": (("batch/v1",), _job),
    "CronJob": (("batch/v1", "batch/v1beta1"), _cron_job),
    "Pod": (("v1",), lambda dice: {"spec": pods.spec(dice, values.labels(dice))}),
    "Service": (("v1",) * 9 + ("serving.knative.dev/v1",), _service),
    "ConfigMap": (("v1",), _config_map),
    "Secret": (("v1",), _secret),
    "ServiceAccount": (
        ("v1",),
        lambda dice: dice.maybe(0.4, imagePullSecrets=[{"name": name(dice)}]),
    ),
    "Role": ((f"{RBAC}/v1",), _role),
    "ClusterRole": ((f"{RBAC}/v1",), _role),
    "RoleBinding": ((f"{RBAC}/v1",), _binding),
    "ClusterRoleBinding": ((f"{RBAC}/v1",), _binding),
    "Namespace": (("v1",), lambda _: {}),
    "MutatingWebhookConfiguration": ((ADMISSION,), _webhooks),
    "ValidatingWebhookConfiguration": ((ADMISSION,), _webhooks),
    "ValidatingAdmissionPolicy": ((ADMISSION,), _custom),
    "ValidatingAdmissionPolicyBinding": (
        (ADMISSION,),
        lambda dice: {"spec": {"policyName": name(dice)}},
    ),
    "APIService": (("apiregistration.k8s.io/v1",), lambda d: {"spec": _client(d)}),
    "CustomResourceDefinition": (("apiextensions.k8s.io/v1",), _any_definition),
    "Ingress": (("networking.k8s.io/v1",), _ingress),
    "NetworkPolicy": (("networking.k8s.io/v1",), _network_policy),
    "HorizontalPodAutoscaler": (("autoscaling/v1", "autoscaling/v2"), _autoscaler),
    "PodDisruptionBudget": (
        ("policy/v1",),
        lambda dice: {"spec": {"selector": {"matchLabels": values.labels(dice)}}},
    ),
    "PersistentVolumeClaim": (("v1",), _claim),
    "PersistentVolume": (("v1",), _claim),
    "StorageClass": (("storage.k8s.io/v1",), lambda _: {"provisioner": "local"}),
    "PriorityClass": (("scheduling.k8s.io/v1",), lambda _: {"value": 1000000}),
    "Endpoints": (("v1",), lambda _: {"subsets": [{"ports": [{"port": 80}]}]}),
    "HTTPRoute": (("gateway.networking.k8s.io/v1",), _route),
    "HelmRelease": (("helm.toolkit.fluxcd.io/v2",), _release),
    "Rollout": (("argoproj.io/v1alpha1",), _workload),
    "Widget": (("example.com/v1", "example.com/v2"), _custom),
    "AllowList": (("example.com/v1",), _custom),
    "ClusterIssuer": (("cert-manager.io/v1",), _custom),
}
CLUSTER_SCOPED = {
    *("ClusterRole", "ClusterRoleBinding", "Namespace", "APIService", "StorageClass"),
    *("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"),
    *("CustomResourceDefinition", "PersistentVolume", "PriorityClass"),
}
# A tree draws its kinds from one theme, so that references find their objects.
THEMES = (
    ("Deployment", "Deployment", "Service", "ConfigMap", "Secret", "Ingress"),
    ("Deployment", "StatefulSet", "CronJob", "Job", "Pod", "DaemonSet", "ConfigMap"),
    ("Widget", "Widget", "Rollout", "ConfigMap", "Secret", "ClusterIssuer"),
    ("ServiceAccount", "Role", "ClusterRole", "RoleBinding", "ClusterRoleBinding"),
    ("ServiceAccount", "RoleBinding", "ClusterRoleBinding", "Namespace", "Pod"),
    ("Service", "Service", "ValidatingWebhookConfiguration", "APIService", "Namespace"),
    ("Widget", "Widget", "CustomResourceDefinition", "Rollout", "HelmRelease"),
    ("Service", "Service", "Endpoints", "HTTPRoute", "HelmRelease", "ConfigMap"),
    tuple(KINDS),
)
HOLLOW_FIELDS = (
    *("labels", "annotations", "env", "args", "volumes", "initContainers", "resources"),
    *("selector", "matchLabels", "ports", "data", "replicas", "value", "nodeSelector"),
    *("finalizers", "volumeClaimTemplates", "imagePullSecrets", "tls", "envFrom"),
)


def _metadata(dice: Dice, kind: str) -> Map:
    metadata: Map = {"name": name(dice)}
    if kind == "Namespace":
        metadata["name"] = dice.pick(*NAMESPACES)
    if dice.chance(0.03 if kind in CLUSTER_SCOPED else 0.3):
        metadata["namespace"] = dice.pick(*NAMESPACES)
    notes = values.annotations(dice)
    if dice.odd(0.3):
        notes["odd"] = values.scalar(dice)
    notes |= dice.maybe(
        0.05,
        **{"config.kubernetes.io/local-config": dice.pick("true", True, "false")},
        settings=values.embedded(dice),
    )
    metadata |= dice.maybe(0.4, labels=values.labels(dice), annotations=notes)
    finalizers = dice.some(("example.com/a", "example.com/b", "c"), 3)
    return metadata | dice.maybe(0.08, finalizers=finalizers, creationTimestamp=None)


def _hollow_out(dice: Dice, body: Map) -> None:
    """Leaves some fields null or empty, as templates do."""
    for path, value in reversed(list(values.walk(body))):
        usual = path[-1] in HOLLOW_FIELDS and dice.odd(0.06)
        if usual or (len(path) > 2 and dice.dare(0.005)):
            empty = type(value)() if isinstance(value, dict | list) else None
            values.at(body, path[:-1])[path[-1]] = dice.pick(None, None, empty)


def make(dice: Dice, kind: str) -> Map:
    versions, content = KINDS[kind]
    body = {"apiVersion": dice.pick(*versions), "kind": kind}
    whole = body | {"metadata": _metadata(dice, kind)} | content(dice)
    _hollow_out(dice, whole)
    return whole | dice.maybe(0.05, status=dice.pick({}, None, {"ready": True}))
