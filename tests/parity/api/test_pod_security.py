"""Pod Security admission"""

from copy import deepcopy

from tests.parity.api.harness.cases import cases, edited
from tests.parity.api.harness.sweeps import SAMPLES
from tests.support.objects import container, deployment, pod
from tests.support.rest import STRATEGIC, url

CONFINED = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
SAFE = pod(
    containers=[container(name, securityContext=deepcopy(CONFINED)) for name in ("web", "app")],
    initContainers=[container("init", securityContext=CONFINED)],
    securityContext={"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}},
)
OWN, WEB, APP, INIT = (
    f"spec.{holder}securityContext" for holder in ("", "containers[0].", "containers[1].", "initContainers[0].")
)
UNCONFINED = {"type": "Unconfined"}
APP_ARMOR = "container.apparmor.security.beta.kubernetes.io"
WINDOWS = {"spec.os": {"name": "windows"}, **dict.fromkeys((WEB, APP, INIT, f"{OWN}.seccompProfile"))}


def labels(**modes):
    return {f"pod-security.kubernetes.io/{mode.replace('_', '-')}": value for mode, value in modes.items()}


def sysctls(*names):
    return {f"{OWN}.sysctls": [{"name": name, "value": "1"} for name in names]}


def volumes(**sources):
    return {"spec.volumes": [{"name": name.lower(), name: source} for name, source in sources.items()]}


def judged(api, own, changes, level, version="latest"):
    """The message of the refusal, in a namespace of its own. Empty if the pod is admitted."""
    name = f"{own.name}-{level}-{version.replace('.', '-')}"
    api.create(edited(own.manifest(labels(enforce=level, enforce_version=version)), {"metadata.name": name}))
    answer = api.post(edited(SAFE, {"metadata.namespace": name, **changes}), dryRun="All")
    assert answer.code in (201, 403), answer.body
    return answer.body["message"] if answer.code == 403 else ""


@cases(
    ("changes", "reason"),
    {
        "AppArmor field": ({f"{WEB}.appArmorProfile": UNCONFINED, f"{OWN}.appArmorProfile": UNCONFINED}, "AppArmor"),
        "AppArmor annotations": (
            {"metadata.annotations": {f"{APP_ARMOR}/web": "unconfined", f"{APP_ARMOR}/app": "unconfined"}},
            "AppArmor profiles",
        ),
        "capabilities": (
            {f"{WEB}.capabilities.add": ["SYS_TIME", "CHOWN"], f"{INIT}.capabilities.add": ["NET_RAW"]},
            "capabilities",
        ),
        "host namespaces": ({f"spec.host{name}": True for name in ("Network", "PID", "IPC")}, "host namespaces"),
        "a host path": (volumes(hostPath={"path": "/"}, emptyDir={}), "volume"),
        "a host port": ({"spec.containers[0].ports": [{"containerPort": 80, "hostPort": 80}]}, "hostPort"),
        "host ports": (
            {f"spec.containers[{i}].ports": [{"containerPort": 1, "hostPort": n}] for i, n in enumerate((90, 100))},
            "hostPorts 100, 90",
        ),
        "the host of a probe": (
            {"spec.containers[0].livenessProbe": {"httpGet": {"host": "b.example.com", "port": 80}}},
            "lifecycle host",
        ),
        "the hosts of hooks and probes": (
            {
                "spec.containers[0].lifecycle": {"preStop": {"httpGet": {"host": "b.example.com", "port": 80}}},
                "spec.containers[1].startupProbe": {"tcpSocket": {"host": "a.example.com", "port": 80}},
            },
            "lifecycle hosts",
        ),
        "privileged": ({WEB: {"privileged": True}, INIT: {"privileged": True}}, "privileged"),
        "an unmasked proc": ({f"{APP}.procMount": "Unmasked", "spec.hostUsers": False}, "procMount"),
        "an SELinux type": ({f"{APP}.seLinuxOptions": {"type": "spc_t"}}, "seLinuxOptions"),
        "SELinux users and roles": (
            {
                f"{OWN}.seLinuxOptions": {"user": "u", "type": "b_t"},
                f"{WEB}.seLinuxOptions": {"role": "r", "type": "a_t"},
                f"{APP}.seLinuxOptions": {"type": "container_t", "level": "s0"},
            },
            "role may not be set",
        ),
        "no seccomp": ({f"{OWN}.seccompProfile": UNCONFINED, f"{APP}.seccompProfile": UNCONFINED}, "seccompProfile"),
        "sysctls": (sysctls("net.core.somaxconn", "kernel.shm_rmid_forced", "kernel.msgmax"), "sysctls"),
        "a Windows host process": (
            {f"{OWN}.windowsOptions": {"hostProcess": True}, "spec.hostNetwork": True},
            "hostProcess",
        ),
        "many faults in their order": (
            {
                WEB: {"privileged": True, "procMount": "Unmasked", "runAsUser": 0, "capabilities": {"add": ["BPF"]}},
                OWN: {"appArmorProfile": UNCONFINED, "seccompProfile": UNCONFINED, "seLinuxOptions": {"user": "u"}},
                "spec.containers[0].ports": [{"containerPort": 80, "hostPort": 80}],
                "spec.containers[0].readinessProbe": {"tcpSocket": {"host": "a.example.com", "port": 80}},
                "spec.hostUsers": False,
                **sysctls("kernel.msgmax"),
                **volumes(hostPath={"path": "/"}),
            },
            "privileged",
        ),
    },
)
def test_both_levels_refuse(api, own, changes, reason):
    for level in ("baseline", "restricted"):
        assert reason in judged(api, own, changes, level)
    assert not judged(api, own, changes, "privileged")


@cases(
    ("changes", "reason"),
    {
        "privilege escalation": (
            {f"{WEB}.allowPrivilegeEscalation": True, f"{INIT}.allowPrivilegeEscalation": None},
            "allowPrivilegeEscalation",
        ),
        "capabilities that are kept": ({f"{APP}.capabilities.drop": ["NET_RAW"]}, "drop"),
        "capabilities that are added": ({f"{APP}.capabilities": {"add": ["CHOWN"]}}, "CHOWN"),
        "a volume type": (volumes(nfs={"server": "nfs.example.com", "path": "/"}), "volume type"),
        "volume types": (volumes(gitRepo={"repository": "r"}, cephfs={"monitors": ["m"]}, emptyDir={}), "volume types"),
        "root by default": ({f"{OWN}.runAsNonRoot": None, f"{APP}.runAsNonRoot": True}, "runAsNonRoot=true"),
        "root on purpose": ({f"{OWN}.runAsNonRoot": False, f"{APP}.runAsNonRoot": False}, "runAsNonRoot=false"),
        "user 0": ({f"{OWN}.runAsUser": 0, f"{WEB}.runAsUser": 0, f"{APP}.runAsUser": 7}, "runAsUser=0"),
        "seccomp by default": ({f"{OWN}.seccompProfile": None}, "RuntimeDefault"),
        "nothing set": (dict.fromkeys((OWN, WEB, APP, INIT)), "unrestricted capabilities"),
    },
)
def test_only_restricted_refuses(api, own, changes, reason):
    assert not judged(api, own, changes, "baseline")
    assert reason in judged(api, own, changes, "restricted")


@cases(
    "changes",
    {
        "a confined pod": {},
        "binding a low port": {f"{WEB}.capabilities.add": ["NET_BIND_SERVICE"]},
        "settings on each container": {
            OWN: None,
            **dict.fromkeys((WEB, APP, INIT), CONFINED | SAFE["spec"]["securityContext"]),
        },
        "local profiles": {
            f"{WEB}.seccompProfile": {"type": "Localhost", "localhostProfile": "p"},
            "metadata.annotations": {f"{APP_ARMOR}/web": "localhost/p", f"{APP_ARMOR}/app": "runtime/default"},
        },
        "harmless volumes": volumes(
            configMap={"name": "c"},
            secret={"secretName": "s"},
            projected={"sources": []},
            downwardAPI={},
            csi={"driver": "d"},
            persistentVolumeClaim={"claimName": "c"},
        ),
    },
)
def test_restricted_admits(api, own, changes):
    assert not judged(api, own, changes, "restricted")


@cases(
    ("changes", "level", "admitted", "refused"),
    {
        "privilege escalation": ({f"{WEB}.allowPrivilegeEscalation": True}, "restricted", 7, 8),
        "a seccomp profile": ({f"{OWN}.seccompProfile": None}, "restricted", 18, 19),
        "the seccomp field": ({f"{WEB}.seccompProfile": UNCONFINED}, "baseline", 18, 19),
        "the seccomp annotations": (
            {
                "metadata.annotations": {
                    "seccomp.security.alpha.kubernetes.io/pod": "unconfined",
                    "container.seccomp.security.alpha.kubernetes.io/app": "unconfined",
                },
                f"{OWN}.seccompProfile": None,
            },
            "baseline",
            19,
            18,
        ),
        "dropping capabilities": ({f"{WEB}.capabilities": {"add": ["KILL"]}}, "restricted", 21, 22),
        "user 0": ({f"{WEB}.runAsUser": 0}, "restricted", 22, 23),
        "Windows": (WINDOWS, "restricted", 25, 24),
        "reserved ports": (sysctls("net.ipv4.ip_local_reserved_ports"), "baseline", 27, 26),
        "keep-alive": (sysctls("net.ipv4.tcp_keepalive_time", "net.ipv4.tcp_fin_timeout"), "baseline", 29, 28),
        "container engines": ({f"{OWN}.seLinuxOptions": {"type": "container_engine_t"}}, "baseline", 31, 30),
        "socket buffers": (sysctls("net.ipv4.tcp_rmem", "net.ipv4.tcp_wmem"), "baseline", 32, 31),
        "the host of a probe": (
            {"spec.containers[0].livenessProbe": {"tcpSocket": {"host": "example.com", "port": 80}}},
            "baseline",
            33,
            99,
        ),
    },
)
def test_a_pinned_version_decides(api, own, changes, level, admitted, refused):
    assert not judged(api, own, changes, level, f"v1.{admitted}")
    assert f'"{level}:v1.{refused}"' in judged(api, own, changes, level, f"v1.{refused}")


@cases(
    ("modes", "warned"),
    {
        "warn": ({"warn": "restricted"}, ["restricted:latest"] * 2),
        "audit": ({"audit": "restricted"}, [None, None]),
        "enforce warns of a template": ({"enforce": "restricted", "enforce_version": "v1.25"}, ["restricted:v1.25"]),
        "a version for warnings alone": ({"enforce": "restricted", "warn_version": "v1.20"}, ["restricted:v1.20"]),
        "warnings turned off": ({"enforce": "restricted", "warn": "privileged"}, [None]),
        "stricter warnings": ({"enforce": "baseline", "warn": "restricted"}, ["restricted:latest"] * 2),
    },
)
def test_modes(api, own, modes, warned):
    api.create(own.manifest(labels(**modes)))
    answers = [api.post(own.holding(obj), dryRun="All") for obj in (deployment(), pod())]
    for answer, level in zip((each for each in answers if each.code == 201), warned, strict=True):
        assert level in answer.warnings[0] if level else not answer.warnings


KINDS = ("CronJob", "DaemonSet", "Job", "PodTemplate", "ReplicaSet", "ReplicationController", "StatefulSet")


@cases("kind", {kind: kind for kind in KINDS})
def test_a_template_gets_a_warning(api, own, kind):
    api.create(own.manifest(labels(enforce="restricted")))
    sample = next(each for each in SAMPLES.values() if each["kind"] == kind)
    assert "would violate PodSecurity" in str(api.post(own.holding(sample), dryRun="All").warnings)


def relabelled(api, own, **modes):
    """Not a patch, which a real server may first apply to an older copy, and so warn twice."""
    stored = api.get(own.manifest())
    stored["metadata"]["labels"] |= labels(**modes)
    return api.put(stored)


def test_a_new_level_names_the_pods_that_violate_it(api, own):
    pods = [pod("c"), pod("a"), pod("b"), pod("e", hostPID=True), pod("d", hostPID=True), SAFE]
    api.create(own.manifest(), *map(own.holding, pods))
    assert len(relabelled(api, own, enforce="baseline").warnings) == 2
    assert len(relabelled(api, own, enforce="restricted").warnings) == 3
    assert not relabelled(api, own, warn="restricted").warnings
    assert not relabelled(api, own, enforce="baseline").warnings
    assert len(relabelled(api, own, enforce_version="v1.30").warnings) == 2


def test_an_old_pod_may_change_but_for_its_images(api, own):
    old = own.holding(pod(hostPID=True))
    api.create(own.manifest(), old)
    relabelled(api, own, enforce="baseline")
    api.eventually(lambda: api.post(own.holding(pod("new", hostPID=True)), dryRun="All").code == 403)
    api.patch(old, {"metadata": {"labels": {"a": "b"}}, "spec": {"activeDeadlineSeconds": 9}})
    assert api.call("PATCH", url(old), {"spec": {"containers": [container(image="b")]}}, STRATEGIC).code == 403


def test_an_ephemeral_container_is_checked(api, own):
    api.create(own.manifest(labels(enforce="restricted")), own.holding(SAFE))
    for fields, code in (({}, 403), ({"securityContext": CONFINED}, 200)):
        change = {"spec": {"ephemeralContainers": [container("debug", **fields)]}}
        assert api.call("PATCH", url(own.holding(SAFE), "ephemeralcontainers"), change, STRATEGIC).code == code


def test_labels_must_be_valid(api, own):
    bad = labels(enforce="strict", warn_version="1.30")
    api.rejects(own.manifest(bad), *(f"metadata.labels[{name}]" for name in bad))
