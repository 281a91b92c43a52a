"""The organiser's acts at the terminal. Where the campaign has a site, they go through its database."""

import os
import time
from collections.abc import Sequence
from dataclasses import replace

from sharedtask.actions import release as action
from sharedtask.campaign import CampaignFolders
from sharedtask.errors import SharedTaskError, choose, count
from sharedtask.evaluation.workers import Workers
from sharedtask.phases import edits
from sharedtask.phases.recorded import update_record
from sharedtask.phases.releasing import Review, SiteState
from sharedtask.phases.schedule import Schedule
from sharedtask.server.setup import FOLDER, Setup

WHO = "the terminal"


class Desk:
    def __init__(self, campaign: CampaignFolders, quiet: bool = False) -> None:
        self.campaign = campaign
        self.rules = edits.in_force(campaign) if quiet else edits.rules_of(campaign)
        self.has_site = (campaign.root / FOLDER / "uploads").is_dir()
        if self.has_site:
            self._open_database()

    def _open_database(self) -> None:
        folder = self.campaign.root / FOLDER
        if not (os.environ.get("DATABASE_URL") or (folder / "database.sqlite3").exists()):
            raise SharedTaskError(
                "This campaign's site has its database elsewhere. Set DATABASE_URL as for `serve`."
            )
        if (folder / "setup.json").exists() and not self.rules.recorded.served:
            raise SharedTaskError(f"The site does not use the store {self.campaign.runs}.", remedy="runs")
        from sharedtask.server.processes.starting import open_database

        open_database(replace(Setup.last_used(), runs=str(self.campaign.runs), data=str(self.campaign.data)))

    def _schedule(self) -> Schedule:
        return Schedule(self.campaign, edits.in_force(self.campaign))

    def _log(self, what: str) -> None:
        if self.has_site:
            from sharedtask.server.models import Act

            Act.objects.create(who=WHO, what=what)

    def review(self, workers: Workers, phase: str, set_aside: Sequence[str], correcting: bool) -> Review:
        schedule, site = self._schedule(), SiteState()
        phase = choose("phase", phase, schedule.phases)
        if self.has_site:
            from sharedtask.server.organiser import releases

            site = releases.site_state(phase)
            self._require_workers(releases.waiting_in(phase))
        reviewed = action.review(schedule, workers, phase, site, set_aside)
        if correcting:
            action.require_difference(schedule, phase)
        return reviewed

    def _require_workers(self, waiting: int) -> None:
        from sharedtask.server.locks import is_held

        if waiting and not is_held("serve"):
            raise SharedTaskError(
                f"The phase has {count(waiting, 'submission')} in the queue, and the site is not running. "
                "Start it with `sharedtask serve`, and release the phase then."
            )

    def release(self, workers: Workers, phase: str, by_unit: bool, set_aside: Sequence[str]) -> None:
        if not self.has_site:
            action.release(self._schedule(), workers, phase, SiteState(), set_aside)
            return
        from sharedtask.server.models import Release
        from sharedtask.server.organiser import releases

        releases.ask_for_release(WHO, phase, by_unit, set_aside)
        while waiting := releases.waiting_in(phase):
            self._require_workers(waiting)
            time.sleep(0.2)
        if failure := releases.carry_out(Release.objects.get(phase=phase), workers):
            raise SharedTaskError(failure)

    def correct(self, workers: Workers, phase: str, reason: str, set_aside: Sequence[str]) -> str:
        name = action.correct(self._schedule(), workers, phase, reason, set_aside)
        self._log(f"Published the correction {name}: {reason}")
        if self.has_site:
            from sharedtask.server.organiser.releases import announce_correction

            announce_correction(self.rules.phase(phase).name, reason)
        return name

    def confirm(self, edit: str) -> None:
        self._log(f"Confirmed an edit of campaign.toml. {' '.join(edits.confirm(self.campaign, edit))}")

    def members(self, form: str) -> str:
        if not self.has_site:
            raise SharedTaskError("This campaign has never been served, so no team has registered.")
        from sharedtask.server.organiser.listings import member_list

        return member_list(form)

    def suspend(self, team: str, suspended: bool, reason: str = "") -> str:
        runs = (stored.run for store in self.campaign.store.tracks() for stored in store.runs())
        known = [
            *self.rules.recorded.suspended,
            *(run.team for run in runs if run.team and run.is_submission),
        ]
        if self.has_site:
            from sharedtask.server.models import Team
            from sharedtask.server.organiser.team_acts import TeamActs

            registered = {name: each for each in Team.objects.all() for name in (each.name, each.shown)}
            team = choose("team", team, dict.fromkeys([*registered, *known]))
            if team in registered:
                return TeamActs(WHO).set_suspended(registered[team], suspended, reason)
        team = choose("team", team, dict.fromkeys(known))
        update_record(self.campaign, suspended=(team, suspended))
        done = f"Suspended the team {team}." if suspended else f"Lifted the suspension of the team {team}."
        self._log(done)
        return done
