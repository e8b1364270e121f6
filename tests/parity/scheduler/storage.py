"""Generated storage: drivers with limits and capacities, classes, volumes, and claims in every state."""

from tests.parity.scheduler.pods import HOSTNAME, ZONE
from tests.support.objects import claim, manifest, storage_class

BLOCK, TRACKED, EBS = "block.example.com", "tracked.example.com", "ebs.csi.aws.com"
VERSION = "storage.k8s.io/v1"
_BOUND = {"annotations": {"pv.kubernetes.io/bind-completed": "yes"}}


def objects(world):
    """It also lists the claims that pods may name, in `world.claims` and `world.resident_claims`."""
    yield from _classes(world)
    for name in world.names:
        yield from _node_storage(world, name)
    for index in range(len(world.names)):
        yield _volume(world, f"free-{index}", world.dice.one(["static", "static", "zonal"]), "Available")
    for namespace in world.namespaces:
        made = [obj for index in range(14) for obj in _bound(world, namespace, f"bound-{index}")]
        made += [obj for index in range(8) for obj in _waiting(world, namespace, f"waiting-{index}")]
        sound = [obj["metadata"]["name"] for obj in made if obj["kind"] == "PersistentVolumeClaim"]
        world.resident_claims[namespace] = sound
        world.claims[namespace] = sound + world.dice.some(["missing", "immediate", "dangling", "lost"], 1, 1)
        yield from made
        metadata = {"namespace": namespace}
        yield claim("immediate", storage_class="immediate", metadata=metadata)
        yield claim("dangling", metadata=metadata | _BOUND, volumeName="gone")
        yield claim("lost", metadata=metadata | _BOUND, volumeName="gone") | {"status": {"phase": "Lost"}}


def _classes(world):
    zones = [{"matchLabelExpressions": [{"key": ZONE, "values": world.dice.some(world.zones)}]}]
    yield manifest(VERSION, "CSIDriver", TRACKED, spec={"storageCapacity": True})
    yield storage_class("anywhere", provisioner=BLOCK)
    yield storage_class("zonal", provisioner=BLOCK, allowedTopologies=zones)
    yield storage_class("tracked", provisioner=TRACKED)
    yield storage_class("in-tree", provisioner="kubernetes.io/aws-ebs")
    yield storage_class("static", provisioner="kubernetes.io/no-provisioner")
    yield storage_class("immediate", mode="Immediate", provisioner=BLOCK)


def _node_storage(world, node):
    dice = world.dice
    if dice.chance(75):
        drivers = [
            {"name": driver, "nodeID": node, **dice.maybe(85, allocatable={"count": dice.number(0, 4)})}
            for driver in dice.some([BLOCK, TRACKED, EBS], 1, 3)
        ]
        migrated = {"storage.alpha.kubernetes.io/migrated-plugins": "kubernetes.io/aws-ebs,kubernetes.io/gce-pd"}
        yield manifest(VERSION, "CSINode", node, dice.maybe(60, annotations=migrated), spec={"drivers": drivers})
    if dice.chance(70):
        sizes = {field: f"{dice.number(1, 9)}Gi" for field in dice.some(["capacity", "maximumVolumeSize"])}
        where = {"storageClassName": "tracked", "nodeTopology": {"matchLabels": {HOSTNAME: node}}}
        yield manifest(VERSION, "CSIStorageCapacity", node, {"namespace": world.namespaces[0]}, **where, **sizes)


def _volume(world, name, class_name, phase, **spec):
    dice = world.dice
    spec = {
        "capacity": {"storage": f"{dice.number(1, 8)}Gi"},
        "accessModes": ["ReadWriteOnce", *(["ReadOnlyMany"] if dice.chance(50) else [])],
        "storageClassName": class_name,
        **spec,
    }
    on_node = {"key": HOSTNAME, "operator": "In", "values": dice.some(world.names, 1, 4)}
    in_zone = {"key": ZONE, "operator": "In", "values": dice.some(world.zones)}
    if dice.chance(85 if phase == "Available" else 25):
        term = {"matchExpressions": [dice.one([on_node, in_zone, in_zone])]}
        spec["nodeAffinity"] = {"required": {"nodeSelectorTerms": [term]}}
    sources = [{"csi": {"driver": BLOCK, "volumeHandle": name}}] * 4 + [
        {"awsElasticBlockStore": {"volumeID": f"vol-{name}"}}
    ]
    spec |= dice.one(sources + [{"local": {"path": "/data"}}] * ("nodeAffinity" in spec))
    labels = dice.maybe(50, speed="fast")
    zone_label = dice.one([ZONE, "failure-domain.beta.kubernetes.io/zone"])
    labels |= dice.maybe(30, **{zone_label: "__".join(dice.some(world.zones))})
    return manifest("v1", "PersistentVolume", name, {"labels": labels}, spec=spec, status={"phase": phase})


def _bound(world, namespace, name):
    dice, volume = world.dice, f"{namespace}-{name}"
    modes = ["ReadWriteOncePod" if dice.chance(12) else "ReadWriteOnce"]
    yield _volume(world, volume, "anywhere", "Bound", claimRef={"namespace": namespace, "name": name})
    yield claim(name, "1Gi", "anywhere", {"namespace": namespace, **_BOUND}, volumeName=volume, accessModes=modes)
    if dice.chance(25):
        spec = {"attacher": BLOCK, "nodeName": dice.one(world.names), "source": {"persistentVolumeName": volume}}
        yield manifest(VERSION, "VolumeAttachment", volume, spec=spec)


def _waiting(world, namespace, name):
    dice = world.dice
    class_name = dice.one(["anywhere", "zonal", "tracked", "tracked", "static", "static", "in-tree"])
    marks = dice.maybe(8, annotations={"volume.kubernetes.io/selected-node": dice.one(world.names)})
    wishes = dice.maybe(20, selector={"matchLabels": {"speed": "fast"}}) | dice.maybe(20, accessModes=["ReadOnlyMany"])
    yield claim(name, f"{dice.number(1, 6)}Gi", class_name, {"namespace": namespace, **marks}, **wishes)
    if dice.chance(15):
        reference = {"namespace": namespace, "name": name}
        yield _volume(world, f"{namespace}-{name}", class_name, "Available", claimRef=reference)
