"""The life cycle of one container. Its status holds all of its state, so a fork or a snapshot can continue it."""

import math
from collections.abc import Callable

from fakecluster.kubelet import events
from fakecluster.kubelet.annotations import Behaviour
from fakecluster.kubelet.references import full_name
from schedcore.model.objects import Obj, controller_of, dig, uid_of
from schedcore.model.pods import is_sidecar
from schedcore.model.times import parse_timestamp, timestamp

_BACK_OFFS = {10: "10s", 20: "20s", 40: "40s", 80: "1m20s", 160: "2m40s", 300: "5m0s"}
_BACK_OFF_RESET_SECONDS = 600
_CRASH_LOOP, _PULL_FAILED, _PULL_BACK_OFF = "CrashLoopBackOff", "ErrImagePull", "ImagePullBackOff"
CONFIG_ERROR = "CreateContainerConfigError"
KILLED, TERMINATED = 137, 143


class Container:
    """Its methods update `status`, and set `due` to the time of the next change."""

    def __init__(self, pod: Obj, group: str, spec: Obj, status: Obj | None, behaviour: Behaviour, now: float) -> None:
        self.name: str = spec["name"]
        self.spec = spec
        self.group = group
        self.behaviour = behaviour
        self.is_sidecar = group == "initContainers" and is_sidecar(spec)
        self.is_plain_init = group == "initContainers" and not self.is_sidecar
        """Whether it has to complete before the next container starts."""
        self.due = math.inf
        self.events: list[events.PendingEvent] = []
        self._pod, self._image, self._now = pod, spec["image"], now
        blank = {
            "name": self.name,
            "lastState": {},
            "ready": False,
            "restartCount": 0,
            "image": self._image,
            "imageID": "",
            "started": False,
        }
        self.status: Obj = blank | (status or {})
        if not self.status.get("state"):
            self._wait("PodInitializing" if pod["spec"].get("initContainers") else "ContainerCreating")

    @property
    def is_running(self) -> bool:
        return "running" in self.status["state"]

    @property
    def exit_code(self) -> int | None:
        """None unless it has terminated and will not be restarted."""
        code: int | None = dig(self.status, "state", "terminated", "exitCode")
        return code

    @property
    def has_run(self) -> bool:
        return "waiting" not in self.status["state"] or bool(self.status["lastState"])

    @property
    def lets_next_start_at(self) -> float:
        """For an init container, the time from which the next container may start."""
        if self.is_sidecar and self.has_run:
            return -math.inf if self.status["restartCount"] else self._time("state", "running", "startedAt")
        return self._time("state", "terminated", "finishedAt") if self.exit_code == 0 else math.inf

    @property
    def restart_period(self) -> float | None:
        """The seconds from one restart to the next, if it waits in the longest back-off and will keep doing so."""
        runs_for = self.behaviour.exit_after
        is_steady = self._back_off == max(_BACK_OFFS) and runs_for < _BACK_OFF_RESET_SECONDS
        return self._back_off + int(runs_for) if is_steady and self._back_off_end() > -math.inf else None

    def catch_up(self) -> None:
        """Count in the restarts that fell due before now, as if each had taken place."""
        period = self.restart_period
        if period and (count := math.ceil((self._now - 1 - self._back_off_end()) / period)) > 0:
            restarts, last = self.status["restartCount"] + count, self.status["lastState"]["terminated"]
            times = {
                name: timestamp(self._time("lastState", "terminated", name) + count * period)
                for name in ("startedAt", "finishedAt")
            }
            identity = {"containerID": self._id(restarts)}
            self.status |= {"restartCount": restarts, "lastState": {"terminated": last | times | identity}, **identity}
            cycle = (*events.started(self.spec), events.backing_off(self._pod, self.spec))
            self.events += (each._replace(skipped=count) for each in cycle)

    def advance(self, may_start_at: float, config_error: Callable[["Container"], str]) -> None:
        """`config_error` is asked at each start, and tells what the container still lacks."""
        if self.is_running:
            if self.status["image"] != self._image:
                why = f"Container {self.name} definition changed, will be restarted"
                self.events.append(events.normal("Killing", why))
                self._await_restart(self._ending(0, "Completed"))
            else:
                self._run()
        if "waiting" in self.status["state"] and may_start_at <= self._now:
            self._try_to_start(may_start_at, config_error)

    def stop(self, code: int) -> None:
        """End it for good, whatever it is doing."""
        self.due = math.inf
        if self.is_running:
            self._end(self._ending(code, "Error" if code else "Completed"))
        elif "waiting" in self.status["state"]:
            unknown = {
                "exitCode": KILLED,
                "reason": "ContainerStatusUnknown",
                "message": "The container could not be located when the pod was terminated",
            }
            self._end(self.status["lastState"] or {"terminated": unknown})

    def _try_to_start(self, may_start_at: float, config_error: Callable[["Container"], str]) -> None:
        if self.behaviour.pull_error:
            self._fail_to_pull()
        elif (start := self._back_off_end() if self.has_run else may_start_at + self.behaviour.start_after) > self._now:
            self.due = start
            if not self.has_run and self._reason in (_PULL_FAILED, _PULL_BACK_OFF, CONFIG_ERROR):
                self._wait("ContainerCreating")
        elif not (error := config_error(self)):
            self._start()
        elif error != self._message:
            self.events += (*events.pulled(self.spec), events.failed(error))
            self._wait(CONFIG_ERROR, error)

    def _fail_to_pull(self) -> None:
        """A real kubelet alternates between the two reasons. This one stays at the second, so it needs no timer."""
        error, backing_off = self.behaviour.pull_error, f'Back-off pulling image "{self._image}"'
        if self._reason not in (_PULL_FAILED, _PULL_BACK_OFF) or self.status["image"] != self._image:
            failure = events.warning("Failed", f'Failed to pull image "{self._image}": {error}')
            self.events += events.pulling(self.spec), failure, events.failed(_PULL_FAILED)
            self._wait(_PULL_FAILED, error)
            self.status["image"], self.due = self._image, self._now
        else:
            self.events += events.normal("BackOff", backing_off), events.failed(_PULL_BACK_OFF)
            self._wait(_PULL_BACK_OFF, f"{backing_off}: {_PULL_FAILED}: {error}")

    def _start(self) -> None:
        restarts = self.status["restartCount"] + self.has_run
        exits_at_once = not self.behaviour.exit_after
        self.events += events.started(self.spec)
        self.status |= {
            "state": {"running": {"startedAt": timestamp(self._now)}},
            "restartCount": restarts,
            "image": self._image,
            "imageID": f"fakecluster://{self._image}",
            "containerID": self._id(restarts),
        }
        if exits_at_once and not restarts and not self.is_plain_init:
            self.due = self._now  # So that a watcher sees the pod run before it ends.
        else:
            self._run()

    def _run(self) -> None:
        started = self._time("state", "running", "startedAt")
        end, ready = started + self.behaviour.exit_after, started + self.behaviour.ready_after
        if end <= self._now:
            self._exit(started)
        else:
            self.status |= {"started": True, "ready": ready <= self._now and not self.is_plain_init}
            self.due = min(end, ready) if ready > self._now else end

    def _exit(self, started: float) -> None:
        ending = self._ending(self.behaviour.exit_code, self.behaviour.exit_reason)
        if not self._restarts():
            self._end(ending)
            return
        # The first restart comes at once, and each later one waits for the next step of the back-off.
        is_first = not self.status["lastState"] or self._now - started > _BACK_OFF_RESET_SECONDS
        waited = started - self._time("lastState", "terminated", "finishedAt")
        self._await_restart(ending)
        self.due = self._now
        if not is_first:
            seconds = min((each for each in _BACK_OFFS if each > waited), default=max(_BACK_OFFS))
            pod = full_name(self._pod)
            self._wait(_CRASH_LOOP, f"back-off {_BACK_OFFS[seconds]} restarting failed container={self.name} pod={pod}")
            self.events.append(events.backing_off(self._pod, self.spec))
            self.due = self._time("lastState", "terminated", "finishedAt") + seconds

    def _restarts(self) -> bool:
        """Whether it is started again after the exit that it is told to make."""
        policy = self._pod["spec"]["restartPolicy"]
        # A controller would replace a pod that ends as it starts, again and again with no time passing.
        is_endless = policy == "Always" and controller_of(self._pod) and not self.status["started"]
        if self.group == "ephemeralContainers" or (self.behaviour.is_final and not is_endless):
            return False
        if self.is_sidecar or (policy == "Always" and not self.is_plain_init):
            return True
        return policy != "Never" and self.behaviour.exit_code != 0

    def _back_off_end(self) -> float:
        """When it may restart. A container that is no longer set to crash, or has a new image, need not wait."""
        is_fixed = self.status["image"] != self._image or self.behaviour.exit_after == math.inf or not self._restarts()
        return -math.inf if is_fixed else self._time("lastState", "terminated", "finishedAt") + self._back_off

    def _id(self, restarts: int) -> str:
        return f"fakecluster://{uid_of(self._pod)}-{self.name}-{restarts}"

    def _ending(self, code: int, reason: str) -> Obj:
        times = {
            "startedAt": timestamp(self._time("state", "running", "startedAt")),
            "finishedAt": timestamp(self._now),
        }
        return {
            "terminated": {
                "exitCode": code,
                "reason": reason,
                **times,
                "containerID": self.status.get("containerID", ""),
            }
        }

    def _end(self, ending: Obj) -> None:
        self.status |= {
            "state": ending,
            "started": False,
            "ready": self.is_plain_init and not dig(ending, "terminated", "exitCode"),
        }

    def _await_restart(self, ending: Obj) -> None:
        self.status["lastState"] = ending
        self._wait("ContainerCreating")

    def _wait(self, reason: str, message: str = "") -> None:
        waiting = {"reason": reason, **({"message": message} if message else {})}
        self.status |= {"state": {"waiting": waiting}, "ready": False, "started": False}

    @property
    def _reason(self) -> str | None:
        return dig(self.status, "state", "waiting", "reason") or None

    @property
    def _message(self) -> str:
        return dig(self.status, "state", "waiting", "message") or ""

    @property
    def _back_off(self) -> int:
        message = self._message
        return next((each for each, text in _BACK_OFFS.items() if message.startswith(f"back-off {text} ")), 0)

    def _time(self, *path: str) -> float:
        """A timestamp from the status. It defaults to now, because a status that a test wrote may lack it."""
        return parse_timestamp(dig(self.status, *path) or timestamp(self._now))
