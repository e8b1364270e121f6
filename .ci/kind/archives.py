"""Writes the images that kubeadm expects a node to have, each as an archive of one layer.

Usage: archives.py DEBIAN_ROOT BINARIES OUTPUT
"""

import gzip
import hashlib
import io
import json
import platform
import subprocess
import sys
import tarfile
from pathlib import Path

VERSION = "v1.34.3"
PAUSE = ["/bin/busybox", "sh", "-c", "trap 'exit 0' TERM INT; while :; do /bin/busybox sleep 86400 & wait; done"]
XTABLES = "/usr/sbin/xtables-nft-multi"


def main(root: Path, binaries: Path, output: Path) -> None:
    def inside(*command: str) -> list[str]:
        return subprocess.run(["chroot", root, *command], capture_output=True, text=True, check=True).stdout.split()

    def from_debian(*paths: str) -> dict[str, Path]:
        return {path: root / inside("realpath", path)[0].lstrip("/") for path in paths}

    def libraries(*programs: str) -> dict[str, Path]:
        return from_debian(*{word for word in inside("ldd", *programs) if word[0] == "/" and word[-1] != ":"})

    def program(name: str) -> dict[str, Path]:
        # ldd calls these programs static, but they do need the loader.
        return {f"/usr/local/bin/{name}": binaries / name, **runtime}

    runtime = libraries("/bin/true")
    extensions = [f"/{path.relative_to(root)}" for path in root.glob("usr/lib/*/xtables/*.so") if not path.is_symlink()]
    links = [f"/{path.relative_to(root)}" for path in root.glob("usr/lib/*/xtables/*.so") if path.is_symlink()]
    tables = {
        f"/usr/sbin/{family}{suffix}": root / XTABLES[1:]
        for family in ("iptables", "ip6tables")
        for suffix in ("", "-save", "-restore")
    }
    proxy = program("kube-proxy") | tables | from_debian(*extensions, *links) | libraries(XTABLES, *extensions)
    output.mkdir(parents=True)
    for name in ("kube-apiserver", "kube-controller-manager", "kube-scheduler"):
        write(output, f"{name}:{VERSION}", program(name))
    write(output, f"kube-proxy:{VERSION}", proxy)
    write(output, "etcd:3.5.16-0", program("etcd"))
    write(output, "coredns/coredns:v1.12.1", program("coredns"), ["/usr/local/bin/coredns"])
    write(output, "pause:3.10.1", from_debian("/bin/busybox"), PAUSE)


def write(output: Path, name: str, files: dict[str, Path], entrypoint: list[str] | None = None) -> None:
    layer = archive({path.lstrip("/"): source.read_bytes() for path, source in files.items()})
    config = {
        "os": "linux",
        "architecture": {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()],
        "config": {"Env": ["PATH=/usr/local/bin:/usr/sbin:/bin"], "Entrypoint": entrypoint},
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(layer).hexdigest()}"]},
    }
    packed = gzip.compress(layer, compresslevel=1)  # Every node starts with a copy.
    manifest = [{"Config": "config.json", "RepoTags": [f"registry.k8s.io/{name}"], "Layers": ["layer.tar"]}]
    parts = {"config.json": json.dumps(config).encode(), "manifest.json": json.dumps(manifest).encode()}
    (output / f"{Path(name).name.partition(':')[0]}.tar").write_bytes(archive(parts | {"layer.tar": packed}))


def archive(files: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = len(content), 0o755
            tar.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
