"""Loads snapshots, dumps and manifests. An object that has a UID is stored as it is, past admission."""

from collections.abc import Iterable, Sequence

from fakecluster import builders
from fakecluster.apiserver.server import ApiServer
from fakecluster.apiserver.storage.lister import StoreLister
from fakecluster.cluster.instance import Instance, apply_all
from fakecluster.cluster.restoring import Restorer, served_as
from fakecluster.cluster.snapshots import Item, defined_kinds, items_in
from fakecluster.cluster.transaction import transact
from fakecluster.kubelet.dumps import overlook_absent
from fakecluster.schema.manifests import ManifestChecker
from schedcore.files.documents import Located
from schedcore.files.reader import read_file
from schedcore.inventory import crds
from schedcore.model.objects import Key, dig, key_of, name_of
from schedcore.model.resources import CRDS, HOSTS, NAMESPACES, SERVICE_ACCOUNTS

_FIRST = {
    kind: rank
    for rank, kind in enumerate(
        (NAMESPACES.kind, "PriorityClass", "RuntimeClass", "ServiceAccount", "LimitRange", "StorageClass")
    )
}
"""Admission looks these up."""
_ADMISSION = "admissionregistration.k8s.io/v1"


def read(documents: Iterable[Located]) -> list[Item]:
    """Raises InputError for the faults that show without a cluster."""
    items, checker = list(items_in(documents)), ManifestChecker()
    for item in items:
        if not item.was_stored:
            checker.check(item.manifest)
    return items


async def load(instance: Instance, items: Sequence[Item]) -> None:
    """All of them, or none, and no controller sees a part. Raises InputError."""
    uids = [str(dig(item.manifest.value, "metadata", "uid")) for item in items if item.was_stored]

    async def write(draft: ApiServer) -> Restorer:
        if uids:
            draft.streams.reseed(str(uids))  # They may come from a cluster with our seed, which drew them.
        restorer = Restorer(draft, set(uids))
        await _write(draft, restorer, [item for item in items if _is_definition(item)])
        await _define_inventory(draft, items)
        await _write(draft, restorer, [item for item in items if not _is_definition(item)])
        await overlook_absent(draft.api, StoreLister(draft.store), restorer.dumped)
        return restorer

    restorer = await transact(instance.server, write, instance.pause)
    restorer.warn()
    instance.context.clock.jump_to(restorer.latest)


def _is_of(item: Item, api_version: str) -> bool:
    return not item.table and item.manifest.value["apiVersion"] == api_version


def _is_definition(item: Item) -> bool:
    return _is_of(item, CRDS.api_version) and item.manifest.value["kind"] == CRDS.kind


async def _define_inventory(server: ApiServer, items: Sequence[Item]) -> None:
    kinds = {item.manifest.value["kind"] for item in items if _is_of(item, HOSTS.api_version)}
    if {(HOSTS.group, kind) for kind in kinds} - defined_kinds(server).keys():
        absent = (each for each in read_file(crds.PATH) if not server.store.get(CRDS.name, key_of(each.value)))
        await apply_all(server.api, list(absent))


async def _write(server: ApiServer, restorer: Restorer, items: Sequence[Item]) -> None:
    """The webhooks and policies of a dump come after the namespaces that it implies, which they might refuse."""
    ordered = sorted(items, key=_rank)
    manifests = [item.manifest for item in ordered if not item.was_stored]
    given = {name_of(each.value) for each in manifests if each.value["kind"] == NAMESPACES.kind}
    stored = [item for item in ordered if item.was_stored]
    homes = {restorer.restore(item).namespace: item.manifest for item in stored if not _is_of(item, _ADMISSION)}
    namespaced = (each for each in manifests if (served := served_as(server, each)) and served.resource.namespaced)
    new_homes = {key_of(each.value).namespace: each for each in namespaced}
    needed = []
    for name, manifest in (homes | new_homes).items():
        if server.store.get(NAMESPACES.name, Key("", name)):
            if name in new_homes and _lacks_default_account(server, name):
                account = builders.manifest("v1", SERVICE_ACCOUNTS.kind, "default", {"namespace": name})
                needed.append(manifest.holding(account))
        elif name and name not in given:
            needed.append(manifest.holding(builders.namespace(name)))
    await apply_all(server.api, needed)
    for item in stored:
        if _is_of(item, _ADMISSION):
            restorer.restore(item)
    await apply_all(server.api, manifests)


def _lacks_default_account(server: ApiServer, namespace: str) -> bool:
    """A namespace of a dump would get its account from the controller, too late for the pods of the same load."""
    is_needed = any(plugin.name == "ServiceAccount" for plugin in server.admission.plugins)
    return is_needed and not server.store.get(SERVICE_ACCOUNTS.name, Key(namespace, "default"))


def _rank(item: Item) -> int:
    return len(_FIRST) if item.table else _FIRST.get(item.manifest.value["kind"], len(_FIRST))
