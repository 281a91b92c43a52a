"""`rerun` gives a program the replies that it once got."""

import itertools
import shutil

from stand_in_model import PLAIN, SHOUTING, answering, shouting_spec
from support import cli, program, snapshot


def rerun(campaign, **options):
    (row,) = campaign.rerun("t", "local_p", **options).itertuples()
    return row.result, row.message


def test_a_result_is_checked_with_no_provider_and_says_so(campaign, provider):
    numbers = itertools.count()
    provider.reply = lambda text: ["RED", "BLUE", "GREEN", "RED"][next(numbers) % 4]
    campaign.run(shouting_spec(), program("p", PLAIN + answering("map(say, ['again'] * 3)")))
    before = snapshot("runs")
    said = cli("rerun", "t", "local_p", SHAREDTASK_LLM_URL="").stdout
    assert ": same." in said and "stored replies were replayed (3 calls)" in said
    assert (len(provider.requests), snapshot("runs")) == (3, before)
    result, message = rerun(campaign, fresh=True)
    assert (result, len(provider.requests)) == ("different", 6)
    assert "asked afresh, for 6 tokens" in message


def test_a_call_that_was_not_recorded_never_reaches_the_provider(campaign, provider):
    campaign.run(shouting_spec(), program("p", PLAIN + "say(os.urandom(8).hex())" + SHOUTING))
    result, message = rerun(campaign)
    assert (result, len(provider.requests)) == ("different", 4)
    assert "a call that the stored run did not make" in message


def test_a_run_that_passed_its_budget_does_so_again(campaign, provider):
    campaign.run(shouting_spec(3), program("p", SHOUTING))
    assert rerun(campaign)[0] == "same"


def test_a_replay_has_the_runs_own_model_and_budget_though_the_spec_has_moved_on(campaign, provider):
    campaign.run(shouting_spec(), program("p", SHOUTING))
    shouting_spec(1, models='["successor"]')
    assert (rerun(campaign)[0], len(provider.requests)) == ("same", 3)


def test_a_lost_record_is_named(campaign, provider):
    campaign.run(shouting_spec(), program("p", SHOUTING))
    shutil.rmtree("runs/.private/calls")
    assert "pass --fresh" in cli("rerun", "t", "local_p", code=2).stderr
