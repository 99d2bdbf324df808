"""Pod specs, where most merged lists and name references are."""

from typing import Any

from . import values
from .dice import Dice, Map
from .values import name

CONTAINERS = ("app", "app", "sidecar", "my-app-2")


def _protocol(dice: Dice) -> Map:
    return dice.maybe(0.4, protocol=dice.pick("TCP", "TCP", "UDP"))


def container_port(dice: Dice) -> Map:
    port = {"containerPort": dice.pick(53, 80, 8080), **_protocol(dice)}
    return port | dice.maybe(0.4, name=dice.pick("http", "dns"))


def service_port(dice: Dice) -> Map:
    port = {"port": dice.pick(53, 80, 443), **_protocol(dice)}
    return port | dice.maybe(0.4, name="http", targetPort=dice.pick(8080, "http"))


def variable(dice: Dice) -> Map:
    source = {
        dice.pick("configMapKeyRef", "secretKeyRef"): {"name": name(dice), "key": "a"}
    }
    expanding = dice.pick("$(HOST):$(PORT)", "$(A)", "$(LOG) $(B)")
    value = dice.pick(values.scalar(dice), values.text(dice), expanding)
    content: Map = {"valueFrom": source} if dice.chance(0.3) else {"value": value}
    return {"name": dice.pick("A", "B", "C", "LOG", "LOG_LEVEL"), **content}


def volume(dice: Dice) -> Map:
    source: Map = dice.pick(
        {"emptyDir": dice.pick({}, None)},
        {"configMap": {"name": name(dice), "defaultMode": values.Raw("0644")}},
        {"secret": {"secretName": name(dice)}},
        {"persistentVolumeClaim": {"claimName": name(dice)}},
        {"projected": {"sources": [{"configMap": {"name": name(dice)}}]}},
        {"image": {"reference": values.image(dice)}},
    )
    return {"name": dice.pick("data", "tmp", "config"), **source}


def mount(dice: Dice) -> Map:
    return {"mountPath": dice.pick("/data", "/tmp"), "name": dice.pick("data", "tmp")}


def spread(dice: Dice) -> Map:
    return {"topologyKey": dice.pick("zone", "host"), "maxSkew": 1} | dice.maybe(
        0.6,
        whenUnsatisfiable=dice.pick("DoNotSchedule", "ScheduleAnyway"),
        labelSelector={"matchLabels": values.labels(dice)},
    )


def container(dice: Dice) -> Map:
    return {"name": dice.pick(*CONTAINERS), "image": values.image(dice)} | dice.maybe(
        0.3,
        env=items(dice, "env"),
        ports=items(dice, "containerPorts"),
        args=[dice.pick("--host=$(HOST)", "$(PORT)", "$$x", values.text(dice)), "-v"],
        envFrom=[{dice.pick("configMapRef", "secretRef"): {"name": name(dice)}}],
        volumeMounts=items(dice, "volumeMounts"),
        resources={"limits": {"cpu": dice.pick(1, "1", 0.5, "100m")}},
    )


ITEMS = {
    "containers": container,
    "initContainers": container,
    "ephemeralContainers": container,
    "containerPorts": container_port,
    "env": variable,
    "imagePullSecrets": lambda dice: {"name": name(dice)},
    "ports": service_port,
    "schedulingGates": lambda dice: {"name": name(dice)},
    "topologySpreadConstraints": spread,
    "volumeMounts": mount,
    "volumes": volume,
}


def items(dice: Dice, field: str, most: int = 3) -> list[Any]:
    """A list whose items are keyed by their first field, which now and then repeats."""
    made = [ITEMS[field](dice) for _ in dice.times(1, most)]
    if dice.odd(0.15):
        return made
    return list({next(iter(item.values())): item for item in made}.values())


def spec(dice: Dice, labels: Map) -> Map:
    term = {"labelSelector": {"matchLabels": dict(labels)}, "topologyKey": "zone"}
    return (
        {"containers": items(dice, "containers", 2)}
        | dice.maybe(
            0.35, volumes=items(dice, "volumes"), serviceAccountName=name(dice)
        )
        | dice.maybe(
            0.08,
            initContainers=items(dice, "initContainers"),
            ephemeralContainers=items(dice, "ephemeralContainers", 1),
            imagePullSecrets=items(dice, "imagePullSecrets"),
            schedulingGates=items(dice, "schedulingGates"),
            topologySpreadConstraints=items(dice, "topologySpreadConstraints"),
            priorityClassName=name(dice),
            nodeSelector=values.labels(dice),
            tolerations=[{"key": "gpu", "operator": "Exists"}],
            affinity={
                "podAntiAffinity": {
                    "requiredDuringSchedulingIgnoredDuringExecution": [term]
                }
            },
        )
    )


def template(dice: Dice, labels: Map) -> Map:
    metadata = {"labels": dict(labels)} | dice.maybe(
        0.15, annotations=values.annotations(dice), creationTimestamp=None
    )
    return dice.maybe(0.8, metadata=metadata) | {"spec": spec(dice, labels)}
