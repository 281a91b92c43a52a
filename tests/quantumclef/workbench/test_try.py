"""`try`: a participant's own code, outside the sandbox."""

import subprocess
import sys
from pathlib import Path

import pytest

from support import COMMAND, cli, program, quick_spec, spec, write

LAB_CODE = """
import dimod, neal, sharedtask
from qclef import qa_access as qa
sampler = neal.SimulatedAnnealingSampler()
found = qa.submit(sampler, neal.SimulatedAnnealingSampler.sample, dimod.generators.ran_r(1, 5), label="1")
print("whole package:", hasattr(sharedtask, "SharedTaskError"))
with open("t_d_SA_Red_x.txt", "w") as file:
    print(1, 2, [found.info["problem_id"]], sep="\\n", file=file)
"""


def test_a_command_gets_the_input_and_the_annealer_and_its_file_gets_the_practice_score(campaign):
    campaign.export(quick_spec(), "public")
    write("mine.py", LAB_CODE)
    done = cli("try", "public", "--", sys.executable, "mine.py")
    expected = campaign.run("public", program("p", "case.answer([1, 2])"))["nDCG@10"][0]
    assert "whole package: True" in done.stdout and "t_d_SA_Red_x.txt: valid" in done.stdout
    assert f"nDCG@10: {expected:.4f}" in done.stdout and "Practice score" in done.stdout
    assert "local annealer S: 1" in done.stderr


def test_a_breakpoint_reads_the_terminal_and_nothing_is_stored():
    folder = program("p", "chosen = [1]\nbreakpoint()\ncase.answer(chosen)")
    done = subprocess.run(
        [*COMMAND, "try", quick_spec(), folder],
        input="chosen.append(99)\nc\n",
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1 and "(Pdb)" in done.stdout and "feature 99 does not exist" in done.stdout
    assert not Path("runs").exists()


def test_one_case_is_scored_and_the_real_input_is_only_checked(campaign):
    campaign.export(spec("instance-selection", ["macro-F1"], 'embedded = "synthetic"'), "public")
    folder = program("p", "print('case', case.name)\ncase.answer(range(case.parameters['rows']))")
    practice = cli("try", "public", folder, "--case", "3")
    assert "case 3" in practice.stdout and "macro-F1: 0." in practice.stdout
    real = cli("try", "public", folder, "--case", "3", "--real-input", "--output", "kept")
    assert "macro-F1" not in real.stdout and "answer.txt: valid" in real.stdout
    rows = len(Path("public/3/train.jsonl").read_text().splitlines())
    assert len(Path("kept/answer.txt").read_text().split()) == rows
    assert "wrote no answer" in cli("try", "public", "--output", "kept", "--", "true", code=1).stdout


@pytest.mark.parametrize(
    ("arguments", "code", "said"),
    [
        (["--", "no-such-command"], 2, "cannot be started"),
        (["--", "false"], 1, "exited with status 1"),
        ([], 2, "is not a program"),
        (["--case", "7", "--", "true"], 2, "no case '7'"),
    ],
)
def test_what_goes_wrong_is_said(arguments, code, said):
    done = cli("try", quick_spec(), *arguments, code=code)
    assert said in done.stdout + done.stderr


def test_no_qclef_package_is_installed():
    assert subprocess.run([sys.executable, "-c", "import qclef"], capture_output=True).returncode
