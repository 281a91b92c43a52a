"""The ways to install: from the lock, as a wheel, from git, and at both ends of the declared versions."""

import json
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
from pathlib import Path

import pytest
from packaging import markers, tags, utils

from live_site import Site
from sharedtask.files import link_or_copy
from support import ROOT, lacking, shell, tool, write

NEWEST_PYTHON = "3.14"
PYTHONS = ["3.11", "3.12", "3.13", NEWEST_PYTHON]
UV = [sys.executable, "-m", "uv"]
# Only the tests use these.
PURE_PYTHON_SOURCES = {"rouge-score", "seqeval"}
# docs/install.md names this.
COMPILED_ON_ARM_LINUX = {"pytrec-eval-terrier"}


def run(*command):
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def locked():
    """The packages that `make` installs, each with its marker and its wheels."""
    exported = run(*UV, "export", "--frozen", "--no-emit-project", "--format", "pylock.toml")
    return tomllib.loads(exported)["packages"]


def without_wheels(packages, python, system, machine, platforms):
    version = tuple(map(int, python.split(".")))
    usable = {
        *tags.cpython_tags(version, [f"cp{version[0]}{version[1]}"], platforms),
        *tags.compatible_tags(version, platforms=platforms),
    }
    environment = {
        "python_version": python,
        "python_full_version": f"{python}.0",
        "sys_platform": system.lower(),
        "platform_system": system,
        "platform_machine": machine,
        "os_name": "posix",
    }
    missing = set()
    for package in packages:
        if "marker" in package and not markers.Marker(package["marker"]).evaluate(environment):
            continue
        names = [wheel["url"].rpartition("/")[2] for wheel in package.get("wheels", [])]
        if not any(utils.parse_wheel_filename(name)[3] & usable for name in names):
            missing.add(package["name"])
    return missing


@pytest.mark.parametrize("python", PYTHONS)
@pytest.mark.parametrize("machine", ["x86_64", "aarch64"])
def test_the_lock_has_wheels_for_linux(locked, python, machine):
    platforms = [f"manylinux_2_{minor}_{machine}" for minor in range(5, 29)] + [f"manylinux1_{machine}"]
    expected = PURE_PYTHON_SOURCES | (COMPILED_ON_ARM_LINUX if machine == "aarch64" else set())
    assert without_wheels(locked, python, "Linux", machine, platforms) == expected


@pytest.mark.parametrize("python", PYTHONS)
@pytest.mark.parametrize("machine", ["x86_64", "arm64"])
def test_the_lock_has_wheels_for_macos(locked, python, machine):
    oldest = 14 if python == "3.14" else 12
    platforms = list(tags.mac_platforms((oldest, 0), machine))
    assert without_wheels(locked, python, "Darwin", machine, platforms) == PURE_PYTHON_SOURCES


def check_the_main_job_and_the_server(home, only=()):
    """Scores baselines in an empty folder, and then a run that is submitted to a site."""
    script = f"mkdir empty; cd empty; sharedtask baseline 1A {' '.join(f'--only {name}' for name in only)}"
    printed = shell(f"{script}; sharedtask report site", programs=home / "bin")
    assert "Task 1A on digits" in printed and "qubo-mi" in printed
    for command in ("", "serve", "table"):
        assert "Usage" in shell(f"sharedtask {command} --help", programs=home / "bin")

    folder = Path("empty").absolute()
    with Site(folder, sharedtask=[home / "bin/sharedtask"]) as site:
        token = site.command("team", "add", "Red").stdout.split()[-1]
        run_file = write("run.txt", "".join(f"{feature}\n" for feature in range(20, 40)))
        arguments = ["submit", "1A", run_file, "--id", "middle", "--json"]
        receipt = json.loads(
            site.command(*arguments, SHAREDTASK_SERVER=site.url, SHAREDTASK_TOKEN=token).stdout
        )
        assert receipt["state"] == "accepted" and 0 < receipt["scores"]["nDCG@10"] <= 1
        assert site.http.get("/").status_code == 200


@pytest.mark.parametrize("origin", ["wheel", pytest.param("git", marks=pytest.mark.slow)])
def test_the_installed_package_works_in_an_empty_folder(tmp_path, origin):
    """Its dependencies are copied from this environment, so that nothing is downloaded."""
    venv.create(home := tmp_path / "environment", symlinks=True)
    libraries = sysconfig.get_path("purelib", vars={"base": home})
    ours = shutil.ignore_patterns("*sharedtask*")
    shutil.copytree(
        sysconfig.get_path("purelib"), libraries, ignore=ours, copy_function=link_or_copy, dirs_exist_ok=True
    )
    tool("git")
    if origin == "wheel":
        shell(f"python -m hatchling build -t wheel -d '{tmp_path}'", ROOT)
        (package,) = tmp_path.glob("*.whl")
    elif (ROOT / ".git").exists():
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("this copy is not a git checkout")
    shell(
        f"python -m pip install -q --no-index --no-deps --no-build-isolation '{package}'",
        programs=home / "bin",
    )
    check_the_main_job_and_the_server(home, only=["all-features", "qubo-mi"])
    assert (Path(libraries) / "sharedtask" / "render" / "templates" / "sort.js").is_file()


def find_python(version, folder):
    """One that is installed, or else conda-forge's."""
    found = subprocess.run([*UV, "python", "find", "--system", version], capture_output=True, text=True)
    if found.returncode == 0:
        return found.stdout.strip()
    if not shutil.which("micromamba"):
        lacking(f"neither Python {version} nor micromamba is installed")
    run("micromamba", "create", "--yes", "--prefix", folder, "--channel", "conda-forge", f"python={version}")
    return folder / "bin/python"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("python", "resolution"), [(PYTHONS[0], "lowest-direct"), (NEWEST_PYTHON, "highest")]
)
def test_both_ends_of_the_declared_versions_work(tmp_path, python, resolution):
    """This downloads packages, and ignores the lock, as pip would."""
    home = tmp_path / "environment"
    run(*UV, "venv", "--python", find_python(python, tmp_path / "python"), home)
    assert run(home / "bin/python", "--version").startswith(f"Python {python}.")
    install = [*UV, "pip", "install", "--python", home, "--resolution", resolution, "--no-compile-bytecode"]
    # Dependencies are direct only if they are read from this file.
    run(*install, "--requirements", "pyproject.toml", "--extra", "server", "--extra", "cluster")
    run(*install, "--no-deps", ROOT)
    check_the_main_job_and_the_server(home, only=["all-features", "qubo-mi"])

    emulated = "sharedtask baseline 1A --only qubo-correlation --annealer E"
    assert "qubo-correlation+E" in shell(emulated, "empty", programs=home / "bin")
    for task in ("1B", "2", "instances", "trec", "classification", "tagging", "generation"):
        first = Path(tomllib.loads((ROOT / f"tasks/{task}.toml").read_text())["baselines"][0]).name
        assert first in shell(f"sharedtask baseline {task} --only {first}", "empty", programs=home / "bin")
