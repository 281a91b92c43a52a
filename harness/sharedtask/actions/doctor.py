"""`doctor`: what this machine can isolate and reach. It touches no network."""

import importlib.util
import sys

from sharedtask.cache import cache_folder
from sharedtask.campaign import CampaignFolders
from sharedtask.execution.services import services
from sharedtask.machine import this_machine
from sharedtask.sandbox import backends, cgroup, gpus
from sharedtask.sandbox.images.unpacking import image_obstacle

REMEDIES = {
    "bubblewrap": "Install it (`apt install bubblewrap`). It also needs unprivileged user namespaces.",
    "landlock": "It needs Linux 5.13 or later on x86-64 or ARM64, with Landlock and seccomp enabled.",
}


def _sandbox(best: str) -> list[str]:
    lines = [f"Sandbox: {best}"]
    for backend, remedy in REMEDIES.items():
        reason = backends.obstacle(backend)
        lines.append(f"  {backend}: " + (f"does not work: {reason}. {remedy}" if reason else "works"))
    if best == backends.NONE:
        lines.append(
            "  Programs are not isolated. Bundled baselines run with a notice; others need --no-sandbox."
        )
    elif best == "landlock":
        lines.append(
            "  Programs can list other processes and test whether a path exists. bubblewrap hides both."
        )
    reason = image_obstacle(best)
    lines.append(f"Container images: {f'cannot run, because {reason}' if reason else 'can run'}")
    return lines


def _limits(best: str) -> list[str]:
    confined = best != backends.NONE
    group = cgroup.delegated() if confined else None
    by_cgroup = f"hard, by the cgroup {group}" if group else "polled"
    lines = {
        "wall time, CPU time": "polled",
        "cores": "hard, by CPU affinity" if confined else "only the libraries' thread counts are set",
        "memory, processes": by_cgroup,
        "output, scratch": "polled, with a hard limit on each file" if confined else "polled",
        "logs": "hard",
    }
    more = "  Hard limits on memory and processes need a delegated cgroup (v2): see docs/sandbox.md."
    return [
        "Limits:",
        *(f"  {name}: {how}" for name, how in lines.items()),
        *([more] if confined and not group else []),
    ]


def _gpus(best: str) -> list[str]:
    found = gpus.listed()
    if not found:
        return [f"GPUs: none in the CDI specs of {' and '.join(map(str, this_machine().cdi_folders))}"]
    unusable = "" if best == backends.BUBBLEWRAP else ", which only bubblewrap can give to a case"
    return [f"GPUs: {len(found)}{unusable}", *(f"  {name}" for name in found)]


def _libraries() -> list[str]:
    try:
        import lightgbm

        ranker = f"{lightgbm.__version__} loads"
    except OSError:
        ranker = (
            "does not load. Install OpenMP: "
            f"{'brew install libomp' if sys.platform == 'darwin' else 'apt install libgomp1'}"
        )
    extras = {"server": "ninja", "cluster": "distributed", "embed": "sentence_transformers", "timm": "timm"}
    return [
        f"LightGBM (needs libgomp): {ranker}",
        *(service.diagnosis() for service in services().values()),
        *(
            f"Extra {extra}: {'' if importlib.util.find_spec(name) else 'not '}installed"
            for extra, name in extras.items()
        ),
    ]


def diagnose(campaign: CampaignFolders) -> list[str]:
    best = backends.best()
    folders = {"Store": campaign.runs, "Data": campaign.data, "Cache": cache_folder()}
    return [
        *_sandbox(best),
        *_limits(best),
        f"CPUs: {len(backends.usable_cpus())}",
        *_gpus(best),
        *_libraries(),
        *(f"{name}: {path}{'' if path.exists() else ' (not there yet)'}" for name, path in folders.items()),
    ]
