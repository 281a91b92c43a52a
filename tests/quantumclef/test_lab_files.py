"""QuantumCLEF's run files, with the names and contents that participants really give them."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sharedtask.campaign import Scope
from sharedtask.environment import open_campaign
from sharedtask.intake.incoming import Incoming
from sharedtask.intake.routing import Router
from sharedtask.intake.teams import TeamsInNames
from sharedtask.quantumclef.kinds.selection import parse_selection
from sharedtask.reading.problems import Problems
from support import by_run, cli, messages, quick_spec, write

UUID = "0a1b2c3d-0000-4000-8000-123456789abc"


def routed(name, task="all", dataset=None, team=None, teams=()):
    router = Router(open_campaign(), Scope(task, dataset), TeamsInNames(team, teams))
    return router.route(Incoming(name, name, None))


def selection(text, first=1):
    problems = Problems()
    return parse_selection(text, "feature", first, 46, problems), problems.listed()


@pytest.mark.parametrize(
    ("name", "place", "case", "team", "method"),
    [
        ("1A_MQ2007_SA_GroupA_mi.txt", "task 1A on MQ2007", "all", "GroupA", "SA"),
        ("1a_istella_qpu_Group.A_x.TXT.gz", "task 1A on ISTELLA", "all", "Group.A", "QA"),
        ("1B_100_ICM_QA_GroupA_mi.txt", "task 1B on 100_ICM", "all", "GroupA", "QA"),
        ("VAder_0_SA_GroupA_x.txt", "task instances on Vader", "0", "GroupA", "SA"),
        ("Yelp_1_SA_GroupA_x(reads=50,cap=False).txt", "task instances on Yelp", "1", "GroupA", "SA"),
        ("2_ANTIQUE_25_SA_GroupA_med.txt", "task 2 on ANTIQUE, clusters 25", "all", "GroupA", "SA"),
        ("trec_robust03_GroupA_bm25", "task trec on robust03", "all", "GroupA", None),
    ],
)
def test_a_name_gives_the_task_dataset_case_team_and_method(name, place, case, team, method):
    route = routed(name)
    assert (str(route.track), route.case, route.team, route.method) == (place, case, team, method)
    assert not route.problems


@pytest.mark.parametrize(
    ("name", "task", "cause"),
    [
        ("1A_QPU_GroupA_k9.txt", "all", "gives no dataset"),
        ("10_SA_GroupA_med.txt", "all", "gives no dataset"),
        ("1B_100_ICM_SA_GroupA_x.txt", "1A", "is for task 1B, not 1A"),
        ("1B_GroupA_x.txt", "1A", "is for task 1B, not 1A"),
        ("1A_MQ2007_SA_GroupA_x.txt", "trec", "is for task 1A, not trec"),
        ("1A_MQ2009_SA_GroupA_x.txt", "1A", "'MQ2009' in the name is no part of task 1A"),
        ("Vader_7_SA_GroupA_x.txt", "all", "'7' in the name"),
        ("notes.txt", "all", "gives no task"),
    ],
)
def test_what_a_name_leaves_open_is_not_guessed(name, task, cause):
    route = routed(name, task)
    assert route.track is None and cause in route.problems[-1].message


@pytest.mark.parametrize("name", ["2", "relevance_feedback", "instances_v2", "digits_x"])
def test_a_trec_run_may_happen_to_start_with_a_bundled_id(name):
    assert str(routed(name, "trec", dataset="robust03").track) == "task trec on robust03"


def test_a_flag_gives_the_dataset_and_may_not_contradict_the_name():
    assert str(routed("1A_QPU_GroupA_k9.txt", "1A", dataset="mq2007").track) == "task 1A on MQ2007"
    assert routed("10_SA_GroupA_med.txt", dataset="ANTIQUE").track.variant == "10"
    assert "says dataset MQ2007" in routed("1A_MQ2007_SA_A_x", "1A", dataset="MQ2008").problems[0].message


def test_a_flag_or_the_list_of_teams_settles_an_underscore():
    name = "1B_100_ICM_QA_Group_A_mi_v2.txt"
    assert routed(name).team is None and "where the team ends" in routed(name).problems[0].message
    for route in (routed(name, team="Group_A"), routed(name, teams=["Group", "Group_A"])):
        assert (route.team, route.submission, route.problems) == ("Group_A", "mi_v2", [])


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("3\n9", None),
        ("9\n3\n['SA-20']\n", ["SA-20"]),
        ('3\n9\n["SA-18", "SA-19"]', ["SA-18", "SA-19"]),
        ("3\n9\n['S', 'A', '-', '1', '9']", ["SA-19"]),
        (f"3.0\n\n\t9.000e+00 \n['{UUID}']", [UUID]),
    ],
)
def test_the_known_deviations_select_the_same_features(text, ids):
    answer, problems = selection(text)
    assert (answer.value, answer.problem_ids, problems) == ((3, 9), ids, [])


@pytest.mark.parametrize(
    ("text", "first", "line", "advice"),
    [
        ("0\n5", 1, 1, "add 1 if you counted from 0"),
        ("5\n46", 0, 2, "subtract 1 if you counted from 1"),
        ("Score: 0.41\nFeatures: 3, 9", 1, 1, "looks like a log"),
        ("5\n5,5", 1, 2, "no commas"),
        ("[3, 9]", 1, 1, "no commas or brackets"),
        ("5.5", 1, 1, "whole number"),
        ("1_0", 1, 1, "whole number"),
        ("['SA-1']\n5", 1, 1, "belongs on the last line"),
        ("['SA-1']", 1, None, "selects no feature"),
    ],
)
def test_what_would_change_a_score_is_an_error_with_its_line_and_remedy(text, first, line, advice):
    problem = selection(text, first)[1][0]
    assert (problem.severity, problem.line) == ("error", line) and advice in problem.message


@given(st.lists(st.integers(1, 46), min_size=1), st.sampled_from(["{}", "{}.0", " {}\t", "{:e}"]))
def test_order_repeats_and_spelling_do_not_change_a_selection(features, form):
    assert selection("\n".join(map(form.format, features)))[0].value == tuple(sorted(set(features)))


def test_all_problems_come_in_one_pass_in_line_order(campaign):
    text = "\n".join(["x", "3", "3", *map(str, range(100, 130))])
    said = messages(campaign.validate("1A", write("1A_MQ2007_SA_A_x.txt", text))).splitlines()
    assert [line.split(":")[0] for line in said] == ["1", *map(str, range(3, 34))]


def test_strict_makes_a_warning_an_error_and_validate_stores_nothing():
    file = write("1A_MQ2007_SA_A_x.txt", "3\n3\n['SA-1']").name
    (lenient,) = json.loads(cli("validate", "1A", file, "--json").stdout)
    warning = {"severity": "warning", "line": 2, "message": "feature 3 is also on line 1. It counts once."}
    assert lenient == {"file": file, "valid": True, "problems": [warning]}
    assert f"{file}:2: feature 3" in cli("validate", "1A", file, "--strict", code=1).stdout
    assert not Path("runs").exists()


def test_types_and_times_of_files_are_declared_and_never_zero(campaign):
    task = quick_spec()
    for name, ids in {"SA_A_x": "SA-1", "QA_A_x": UUID, "SA_B_x": "SA-2", "QA_B_x": "SA-3"}.items():
        write(f"in/t_{name}.txt", f"{len(ids)}\n7\n['{ids}']")
    listed = write("problems.csv", f"Problem ID;Type;Time_us\r\nSA-1;S;4000\r\n{UUID.upper()};H;1000\r\n")
    assert "says QA, but problem 'SA-3' was not solved by a QPU" in messages(
        campaign.add(task, "in", problems=listed)
    )
    rows = by_run(campaign.table(task).astype(object).fillna("unknown"))
    assert {name: (row["type"], row["annealing_us"], row["flags"]) for name, row in rows.items()} == {
        "t_SA_A_x": ("S", 4000, "declared"),
        "t_QA_A_x": ("H", 1000, "declared"),
        "t_SA_B_x": ("SA", "unknown", "declared"),
        "t_QA_B_x": ("QA", "unknown", "declared doubtful-type"),
    }
    (twin,) = json.loads(cli("table", task, "--format", "json").stdout)["twins"]
    assert (twin["run"], twin["twin"], twin["time_ratio"], twin["same_qubo"]) == (
        "t_QA_A_x",
        "t_SA_A_x",
        0.25,
        None,
    )
