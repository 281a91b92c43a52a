"""Container images as programs."""

import bz2
import gzip
import hashlib
import json
import logging
import lzma
import os
import subprocess
import tarfile
import threading
from contextlib import closing
from pathlib import Path

import dimod
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from built_images import Buildah, entry, image_program, link, need_images, saved, tar
from sharedtask import Campaign, SharedTaskError, machine
from sharedtask.execution.sockets import serving
from sharedtask.files import file_digest
from sharedtask.participant._wire import pack
from sharedtask.participant.annealer import Annealer
from sharedtask.quantumclef.annealing.broker import Broker
from sharedtask.quantumclef.annealing.quota import Account, quota_key
from sharedtask.quantumclef.annealing.terms import terms_of
from sharedtask.sandbox import backends
from sharedtask.sandbox.images import keeping, tars
from sharedtask.sandbox.images.archive import read_archive, this_platform
from sharedtask.sandbox.images.unpacking import unpacked
from sharedtask.store.layout import Store
from support import by_run, cli, lacking, spec, stored_run, tool, track, trec_spec, write

ANSWER = 'echo "1 Q0 a 1 1 r" > "$SHAREDTASK_OUTPUT/answer.txt"'
STEPS = """
RUN mkdir -p /app/replaced /config && echo old > /app/replaced/old && echo old > /app/removed
RUN rm -r /app/removed /app/replaced && mkdir /app/replaced && echo new > /app/replaced/new
COPY main.sh /app/
ENV GREETING="hello there" OMP_NUM_THREADS=64 SHAREDTASK_OUTPUT=/elsewhere
WORKDIR /app
ENTRYPOINT ["./main.sh", "first"]
CMD ["second"]
"""
MAIN = f"""#!/bin/sh
echo "$* | $GREETING | $PWD | $OMP_NUM_THREADS | $(whoami)"
find . -type f | sort
ls /sandbox/program "$SHAREDTASK_INPUT/case.json"
echo kept > /tmp/note && cat "$TMPDIR/note"
which python python3 || {ANSWER}
"""
SEEN = """first second | hello there | /app | 1 | participant
./main.sh
./replaced/new
/sandbox/input/case.json

/sandbox/program:
program.toml
kept
"""


@pytest.fixture(scope="module")
def buildah(tmp_path_factory):
    builder = Buildah(tmp_path_factory.mktemp("buildah"))
    builder.build("plain", STEPS, {"main.sh": MAIN})
    return builder


@pytest.fixture
def task():
    need_images()
    return trec_spec("1 0 a 1\n", tables="[budget]\ncores = 1\nwall_seconds = 20")


def printed(run="local_p"):
    return Path(f"runs/t/d/{run}/cases/all/stdout.log").read_text()


@pytest.mark.parametrize("form", ["docker save", "docker save | gzip", "oci", "oci with zstd"])
def test_an_image_runs_with_its_own_entry_point_environment_and_folder(campaign, task, buildah, form):
    flags = ["--compression-format", "zstd"] if "zstd" in form else []
    archive = buildah.save("plain", "oci-archive" if "oci" in form else "docker-archive", flags)
    folder = image_program("p", gzip.compress(archive, 1) if "gzip" in form else archive)
    row = campaign.run(task, folder).iloc[0]
    assert printed() == SEEN
    assert (row["AP"], row["isolation"]) == (1, "bubblewrap")
    assert "python" not in stored_run("local_p")["versions"]


def test_a_command_starts_in_the_programs_folder_and_the_image_is_unpacked_once(
    campaign, task, buildah, caplog
):
    archive = buildah.save("plain") + bytes(512)
    with caplog.at_level(logging.INFO, "sharedtask"):
        for name in ("p", "q"):
            write(f"{name}/own.sh", f'echo "{name} $GREETING" > note; cat note; {ANSWER}')
            campaign.run(task, image_program(name, archive, 'command = ["sh", "own.sh"]'))
    assert printed("local_p") + printed("local_q") == "p hello there\nq hello there\n"
    assert caplog.text.count("Unpacking image.tar") == 1
    kept = [path for path in Path("runs/.private").rglob("*") if path.stat().st_size == len(archive)]
    assert len(kept) == 1


def test_an_image_sees_nothing_of_this_machine_and_has_no_privileges(campaign, task):
    script = f"""
        for path in {task} {os.__file__} /usr/bin/env /proc/1/root/usr /../../usr; do
            test -e $path && echo sees $path
        done
        for path in /new /bin/new /etc/passwd "$SHAREDTASK_INPUT/new"; do
            (echo > $path) 2> /dev/null && echo writes $path
        done
        chroot /bin /sh -c true 2> /dev/null && echo changes its root
        grep -E '^(CapEff|CapPrm|CapAmb|NoNewPrivs|Seccomp):' /proc/self/status
        tail -n +3 /proc/net/dev | cut -d: -f1
    """
    campaign.run(task, image_program("p", saved(script=script)))
    none = "0" * 16
    wanted = f"CapPrm: {none} CapEff: {none} CapAmb: {none} NoNewPrivs: 1 Seccomp: 2 lo"
    assert printed().split() == wanted.split()


@pytest.mark.parametrize(
    ("budget", "script", "outcome"),
    [
        ("wall_seconds = 0.3", "sleep 20", "timeout"),
        ('scratch = "1MB"', "head -c 3000000 /dev/zero > /tmp/x", "output-too-large"),
        ('memory = "50MB"', "head -c 90000000 /dev/zero > /dev/shm/x; sleep 20", "out-of-memory"),
    ],
)
def test_an_image_has_the_same_budget(campaign, task, budget, script, outcome):
    task = trec_spec("1 0 a 1\n", tables=f"[budget]\ncores = 1\n{budget}")
    assert campaign.run(task, image_program("p", saved(script=script)))["outcome"][0] == outcome


RELAY = """
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>
int main(void) {
    struct sockaddr_un to = {AF_UNIX};
    char bytes[65536];
    int line = socket(AF_UNIX, SOCK_STREAM, 0);
    strcpy(to.sun_path, getenv("SHAREDTASK_ANNEALER"));
    if (connect(line, (struct sockaddr *) &to, sizeof to)) return 1;
    write(line, bytes, read(0, bytes, sizeof bytes));
    return read(line, bytes, sizeof bytes) <= 0;
}
"""


def test_an_image_without_python_reaches_the_annealer(campaign, task, monkeypatch):
    requests, terms = [], terms_of(Store(Path("elsewhere")), track(task).task, "S")
    broker = Broker("S", terms.quota, Account("a", "a", quota_key("S"), 60), seed=0, chip=terms.chip)

    def record(header, body):
        requests.append(pack(header, body))
        return broker.handle(header, body)

    with serving(record, threading.Event()) as address, closing(broker):
        monkeypatch.setenv("SHAREDTASK_ANNEALER", address)
        Annealer().sample(dimod.generators.ran_r(1, 4, seed=0), num_reads=1)
    subprocess.run([tool("gcc"), "-static", "-w", "-o", "relay", write("relay.c", RELAY)], check=True)
    layer = tar(entry("relay", Path("relay").read_bytes()), entry("request", requests[-1]))
    row = campaign.run(task, image_program("p", saved(layer, script=f"/relay < /request && {ANSWER}")))
    assert (row["outcome"][0], row["type"][0]) == ("ok", "S")
    assert len(stored_run("local_p")["cases"]["all"]["ledger"]) == 1


def test_whiteouts_remove_files_and_empty_folders(campaign, task):
    first = tar(entry("d/a"), entry("d/b"), entry("e/a"), entry("e/b"), entry("shut/f", b"read", mode=0))
    second = tar(entry("d/.wh.a"), entry("e/.wh..wh..opq"), entry("e/c"), link("e/h", "d/b", tarfile.LNKTYPE))
    campaign.run(
        task, image_program("p", saved(first, second, script="find /d /e -type f | sort; cat /shut/f"))
    )
    assert printed().split() == ["/d/b", "/e/c", "/e/h", "read"]


def test_no_entry_and_no_mount_lands_outside_the_images_folder(campaign, task):
    outside = write("outside/kept", "kept").parent
    mounts = tar(*(link(name, outside) for name in ("etc", "tmp", "config", "sandbox", "proc", "dev", "sys")))
    links = tar(link("out", outside), link("up", f"{'../' * 20}{outside}"))
    through = tar(entry("out/new"), entry("up/new"), entry("out/.wh.kept"), entry(f"{outside}/absolute"))
    assert campaign.run(task, image_program("p", saved(links, through, mounts, script=ANSWER)))["AP"][0] == 1
    with pytest.raises(SharedTaskError, match="cannot be unpacked"):
        campaign.run(task, image_program("q", saved(tar(link("h", outside / "kept", tarfile.LNKTYPE)))))
    assert [(path.name, path.read_text()) for path in outside.iterdir()] == [("kept", "kept")]


def huge(**fields):
    return entry("x", **fields)[0].tobuf(tarfile.GNU_FORMAT) + bytes(1024)


REFUSALS = {
    "another architecture.*'linux/s390x'.*--platform linux/": lambda: saved(architecture="s390x"),
    "another architecture or system, 'windows/": lambda: saved(os="windows"),
    "holds 2 images": lambda: saved(copies=2),
    "no ENTRYPOINT or CMD": lambda: saved(config=None),
    "cannot be read at '0.json' config Cmd": lambda: saved(config={"Cmd": "sh"}),
    "does not have the layers": lambda: saved(rootfs={"diff_ids": []}),
    "docker export": lambda: tar(entry("bin/sh")),
    "'image.tar' is not a whole tar file": lambda: saved()[:100_000],
    "is not a whole tar file .Compressed file ended": lambda: gzip.compress(saved(), 1)[:100_000],
    "is not a whole tar file .Invalid data": lambda: b"BZh9" + bytes(2000),
    "is not a whole tar file .empty": lambda: b"",
    "does not match its digest": lambda: saved(tar(entry("x", b"as built"))).replace(
        b"as built", b"tampered"
    ),
    "leads out of the image": lambda: saved(tar(entry("a/../../x"))),
    "lies too deep": lambda: saved(tar(entry("a/" * 200))),
    "may unpack to 20 GB": lambda: saved(huge(size=10**11)),
    "a header has an impossible size": lambda: saved(huge(size=10**10, type=tarfile.XHDTYPE)),
    "over 1,000 entries": lambda: saved(tar(*(entry(f"etc/{number}") for number in range(1001)))),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_an_image_that_cannot_run_is_refused_and_nothing_is_stored(campaign, task, message):
    with pytest.raises(SharedTaskError, match=message):
        campaign.run(task, image_program("p", REFUSALS[message]()))
    assert not list(Path("runs").rglob("run.json"))


def test_files_are_counted_over_all_layers_with_the_folders_that_they_imply(campaign, task, monkeypatch):
    monkeypatch.setattr(tars, "MOST_FILES", 50)
    with pytest.raises(SharedTaskError, match="and 50 files"):
        campaign.run(task, image_program("p", saved(tar(entry("a/" * 30)), tar(entry("b/" * 30)))))


@settings(max_examples=25)
@given(place=st.integers(1, 6000), noise=st.binary(min_size=1, max_size=8))
def test_a_damaged_archive_gives_a_refusal_or_an_outcome(place, noise):
    need_images()
    archive = bytearray(saved(tar(entry("x")), architecture="s390x").rstrip(b"\0"))
    archive[-place : -place + len(noise) or None] = noise
    with pytest.raises(SharedTaskError):
        Campaign().run(trec_spec("1 0 a 1\n"), image_program("p", bytes(archive) + bytes(2048)))


@pytest.mark.parametrize("backend", ["landlock", "none"])
def test_a_machine_without_bubblewrap_refuses_images(campaign, task, monkeypatch, backend):
    if reason := backends.obstacle(backend):
        lacking(reason)
    monkeypatch.setenv("SHAREDTASK_SANDBOX", backend)
    with pytest.raises(
        SharedTaskError, match=f"need the bubblewrap sandbox, and the sandbox here is {backend}"
    ):
        campaign.run(task, image_program("p", saved()))


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ('image = "python:3.11"', r"program.toml:1: .*no plain file 'python:3.11'.*docker save"),
        ('image = "../image.tar"', "no plain file"),
        ('image = "image.tar"\nrequirements = ["six"]', r"program.toml:2: an image brings its own packages"),
        ("", r"program.toml: the key 'command' is missing"),
    ],
)
def test_a_mistake_in_program_toml_is_named(campaign, task, written, message):
    write("image.tar", b"")
    write(image_program("p", b"") / "program.toml", written)
    with pytest.raises(SharedTaskError, match=message):
        campaign.run(task, "p")


def test_an_image_needs_none_of_the_packages_that_the_spec_asks_for(campaign, task):
    task = trec_spec("1 0 a 1\n", tables='[environment]\nrequirements = ["absent==1"]')
    campaign.run(task, image_program("p", saved(script=ANSWER)))
    assert by_run(campaign.table(task))["local_p"]["AP"] == 1


@pytest.mark.parametrize("pack", [bz2.compress, lambda content: lzma.compress(content, preset=0)])
def test_an_image_may_be_compressed_like_any_file_and_named_as_people_type(campaign, task, pack):
    folder = image_program("p", pack(saved(script=ANSWER)))
    write(folder / "program.toml", "image = '.\\image.tar'\r\n".encode("utf-16"))
    campaign.run(task, folder)
    assert by_run(campaign.table(task))["local_p"]["AP"] == 1


def test_try_says_that_it_takes_no_image():
    refused = cli("try", trec_spec("1 0 a 1\n"), image_program("p", b""), code=2)
    assert "is an image, which runs only in the sandbox" in refused.stderr


def test_a_scorers_broken_image_is_the_organisers_error(campaign):
    image_program("tasks/judge", b"")
    write("tasks/truth.txt", "1\n")
    task = spec("scorer", ["error"], 'truth = "truth.txt"', tables='[protocol]\nscorer = "judge"')
    with pytest.raises(SharedTaskError, match=r"organiser's programs cannot start.*not a whole tar file"):
        campaign.add(task, write("answer", "1\n"))


def test_an_image_may_take_back_its_entry_point_and_work_where_it_likes(campaign):
    need_images()
    trec_spec("1 0 a 1\n", tables="[budget]\ncores = 1\nwall_seconds = 20")
    layer = tar(entry("tmp/app/main.sh", f"echo $PWD; {ANSWER}".encode()))
    for name, folder, arguments in (
        ("lacking", "/not/in/the/layers", ["-c", f"echo $PWD; {ANSWER}"]),
        ("under-tmp", "/tmp/app", ["main.sh"]),
        ("lacking-under-tmp", "/tmp/new", ["/tmp/app/main.sh"]),
    ):
        process = {"Entrypoint": [""], "Cmd": ["sh", *arguments], "WorkingDir": folder}
        campaign.run("t", image_program(name, saved(layer, config=process)), team="a")
        assert stored_run(f"a_{name}")["outcome"] == "ok"
        assert next(Path("runs").glob(f"*/*/a_{name}/cases/*/stdout.log")).read_text() == f"{folder}\n"


@pytest.mark.parametrize("with_dockers_list", [False, True])
def test_this_machines_image_is_found_among_other_platforms_and_attestations(tmp_path, with_dockers_list):
    blobs = {}

    def blob(content, media="application/vnd.oci.image.manifest.v1+json"):
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        name = hashlib.sha256(content).hexdigest()
        blobs[f"blobs/sha256/{name}"] = content
        return {"mediaType": media, "digest": f"sha256:{name}"}

    def image(architecture):
        layer = blob(tar(entry(architecture)))
        settings = {"os": "linux", "architecture": architecture, "rootfs": {"diff_ids": [layer["digest"]]}}
        return {"config": blob(settings, "application/vnd.oci.image.config.v1+json"), "layers": [layer]}

    def member(reference):
        return f"blobs/{reference['digest'].replace(':', '/')}"

    other = image("riscv64")
    attestation = {
        "artifactType": "application/vnd.docker.attestation.manifest.v1+json",
        "config": blob(b"{}", "application/vnd.oci.empty.v1+json"),
    }
    manifests = [blob(each) for each in (other, attestation, image(this_platform().architecture))]
    lists = {"index.json": {"manifests": [blob({"manifests": manifests})]}}
    if with_dockers_list:
        lists["manifest.json"] = [{"Config": member(other["config"]), "Layers": [member(other["layers"][0])]}]
    files = blobs | {name: json.dumps(content).encode() for name, content in lists.items()}
    archive = write("image.tar", tar(*map(entry, files, files.values())))
    (tmp_path / "parts").mkdir()
    assert read_archive(archive, tmp_path / "parts").config.name == this_platform().name


def test_the_cache_keeps_the_latest_images_and_any_that_is_in_use(task, monkeypatch, tmp_path):
    monkeypatch.setenv("SHAREDTASK_CACHE", str(tmp_path / "own-cache"))
    machine.settle(os.environ)

    def image(name):
        archive = write(f"{name}.tar", saved(tar(entry("locked", type=tarfile.DIRTYPE, mode=0)), script=name))
        return unpacked(archive, file_digest(archive), "bubblewrap")

    in_use = image("a")
    old, recent = image("b").root, image("c").root
    monkeypatch.setattr(keeping, "MOST_IDLE_BYTES", keeping.idle_bytes() * 0.75)
    new = image("d").root
    assert [root.exists() for root in (in_use.root, old, recent, new)] == [True, False, True, True]
    assert keeping.idle_bytes() == keeping.trim(0) > 0 == keeping.trim(0)
    assert [root.exists() for root in (in_use.root, recent, new)] == [True, False, False]
    assert image("b").root.exists()
