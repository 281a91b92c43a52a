"""Programs call a language model from a closed sandbox."""

import json
import logging
from pathlib import Path

import pytest

from sharedtask import SharedTaskError
from stand_in_model import KEY, PLAIN, PRELUDE, SHOUTING, answering, shouting_spec
from support import by_run, cli, local_cluster, program, snapshot, stored_run, table_json, write

EVERY_WAY = """
import asyncio
plain = ask("red").choices[0].message.content
streamed = "".join(chunk.choices[0].delta.content for chunk in ask("blue", stream=True))
assert list(ask("a b", stream=True, stream_options={"include_usage": True}))[-1].usage.prompt_tokens == 2
assert client.completions.create(model="large", prompt="a").choices[0].text == "A"
assert client.embeddings.create(model=model, input="a b c").data[0].embedding == [1, 2]

async def at_once():
    create = openai.AsyncOpenAI().chat.completions.create
    calls = [create(model=model, messages=[{"role": "user", "content": f"green{n}"}]) for n in range(50)]
    return [reply.choices[0].message.content for reply in await asyncio.gather(*calls)]

assert asyncio.run(at_once()) == [f"GREEN{n}" for n in range(50)]
"""


def only_case(name="local_p"):
    (case,) = stored_run(name)["cases"].values()
    return case


def test_the_unmodified_client_works_in_every_way_and_all_is_counted(campaign, provider):
    code = PRELUDE + EVERY_WAY + answering("[plain, streamed, 'GREEN']")
    row = by_run(campaign.run(shouting_spec(200), program("p", code)))["local_p"]
    assert (row["accuracy"], row["tokens"]) == (1, 2 + 2 + 4 + 2 + 3 + 100)
    (calls,) = Path("runs/.private/calls").iterdir()
    assert len(calls.read_text().splitlines()) == only_case()["language_model"]["calls"] == 55


def test_the_key_and_the_address_reach_no_program_store_or_log(campaign, provider, caplog):
    provider.statuses = [400]
    provider.reply = lambda text: f"{KEY} {provider.url}" if text == "tell" else text.upper()
    code = PLAIN + "print(os.environ, post('/completions', prompt='a'), say('tell'))" + SHOUTING
    with caplog.at_level(logging.INFO):
        campaign.run(shouting_spec(), program("p", code))
    everything = b"".join(snapshot("runs").values()).decode(errors="replace") + caplog.text
    assert "too long for [hidden] at [hidden]" in everything
    assert KEY not in everything
    assert provider.url.removeprefix("http://").removesuffix("/v1") not in everything


@pytest.mark.parametrize(("tokens", "outcome"), [(6, "ok"), (5, "over-budget")])
def test_a_case_may_spend_just_its_tokens(provider, tokens, outcome):
    cli("run", shouting_spec(tokens), program("p", SHOUTING), code=int(outcome != "ok"))
    assert only_case()["outcome"] == outcome


def test_calls_at_once_pass_the_budget_by_at_most_those_under_way(campaign, provider):
    code = "from concurrent.futures import ThreadPoolExecutor\nThreadPoolExecutor(40).map(say, ['a'] * 400)"
    campaign.run(shouting_spec(10), program("p", PLAIN + code + SHOUTING))
    case = only_case()
    assert case["outcome"] == "over-budget"
    assert case["language_model"]["calls"] == len(provider.requests) <= 5 + 8


def test_a_passing_fault_is_retried_and_costs_nothing(campaign, provider):
    provider.statuses = [429, 503]
    row = by_run(campaign.run(shouting_spec(), program("p", SHOUTING)))["local_p"]
    assert (row["accuracy"], row["tokens"]) == (1, 6)


@pytest.mark.parametrize(
    ("trouble", "said"),
    [
        ({"statuses": [500] * 3}, "status 500"),
        ({"statuses": [401]}, "SHAREDTASK_LLM_KEY"),
        ({"statuses": [400], "complaint": "Your credit balance is too low"}, "no credit"),
        ({"counts": False}, "no count"),
    ],
)
def test_a_lasting_fault_is_the_organisers_though_the_program_goes_on(campaign, provider, trouble, said):
    vars(provider).update(trouble)
    code = PLAIN + "post('/completions', prompt='a')" + answering("words")
    with pytest.raises(SharedTaskError, match=f"{said}.*no fault of the team's"):
        campaign.run(shouting_spec(), program("p", code))
    assert not list(Path("runs").glob("t/*/*/run.json"))


def test_time_that_runs_out_between_tries_is_the_organisers(campaign, provider, monkeypatch):
    monkeypatch.setattr("sharedtask.gateway.provider.PAUSES", (60,))
    provider.statuses = [429]
    with pytest.raises(SharedTaskError, match="status 429"):
        campaign.run(shouting_spec(budget="wall_seconds = 3"), program("p", SHOUTING))


def test_with_no_provider_only_a_program_that_calls_is_refused(campaign, provider, monkeypatch):
    monkeypatch.delenv("SHAREDTASK_LLM_URL")
    assert by_run(campaign.run(shouting_spec(), program("q", answering("words"))))["local_q"]["tokens"] == 0
    assert "SHAREDTASK_LLM_URL is not set" in cli("run", "t", program("p", SHOUTING), code=2).stderr


def test_landlock_refuses_the_task_and_no_sandbox_does_not(provider):
    task, folder = shouting_spec(), program("p", SHOUTING)
    assert "Install bubblewrap" in cli("run", task, folder, code=2, SHAREDTASK_SANDBOX="landlock").stderr
    cli("run", task, folder, "--no-sandbox")
    assert "used 6 of its 100 tokens" in cli("try", task, folder).stderr


def test_language_models_need_a_budget(campaign):
    task = shouting_spec()
    task.write_text(task.read_text().replace("tokens = 100", ""))
    with pytest.raises(SharedTaskError, match=r"t.toml:\d+: .*needs tokens"):
        campaign.table(task)


def test_a_run_is_not_paid_for_again_unless_the_terms_forbid_it(campaign, provider):
    folder = program("p", SHOUTING)
    for tokens, models, calls in ((100, '["small"]', 3), (6, '["small", "large"]', 3), (6, '["large"]', 6)):
        campaign.run(shouting_spec(tokens, models=models), folder)
        assert len(provider.requests) == calls


def test_tables_and_the_report_show_tokens(campaign, provider):
    campaign.run(shouting_spec(), program("p", SHOUTING))
    campaign.add("t", write("t_Red_file.tsv", "id\tlabel\n1\tRED\n2\tRED\n3\tRED\n"))
    assert [row["tokens"] for row in table_json("t")["rows"]] == [6, None]
    assert "input and output of small" in " ".join(cli("table", "t").stdout.split())
    campaign.report("site")
    assert list(Path("site").rglob("*tokens.svg"))


def test_a_cluster_gives_each_call_its_own_reply(provider):
    code = (
        PLAIN
        + "from concurrent.futures import ThreadPoolExecutor"
        + answering("ThreadPoolExecutor(3).map(say, words)")
    )
    with local_cluster() as cluster:
        cli("run", shouting_spec(), program("p", code), "--scheduler", cluster.scheduler_address)
    assert only_case()["language_model"]["calls"] == 3
    assert json.dumps(table_json("t")["rows"][0]["scores"]["accuracy"]).count("1.0")
