"""People, teams, tokens, receipts and the organiser's log. Runs and scores are in the store."""

import secrets
from pathlib import Path

from django.conf import settings
from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.utils import timezone


def new_code() -> str:
    return secrets.token_hex(10)


class Team(models.Model):
    # Its runs are stored under this name, so it never changes.
    name = models.CharField(max_length=60)
    folded = models.TextField(unique=True)
    new_name = models.CharField(max_length=60, default="")
    approved = models.BooleanField(default=False)
    declined = models.BooleanField(default=False)
    # The organiser's, for declining or suspending it.
    reason = models.TextField(default="")
    created = models.DateTimeField(default=timezone.now)
    invitation = models.CharField(max_length=20, default=new_code, unique=True)
    last_served = models.DateTimeField(default=timezone.now)

    members: "models.Manager[Person]"
    tokens: "models.Manager[Token]"
    submissions: "models.Manager[Submission]"
    annealing_jobs: "models.Manager[AnnealingJob]"
    grants: "models.Manager[Grant]"

    class Meta:
        ordering = ["folded"]

    @property
    def shown(self) -> str:
        return self.new_name or self.name


class Invitee(models.Model):
    """A student of a class list."""

    team = models.ForeignKey(Team, models.CASCADE)
    email = models.EmailField(unique=True)
    name = models.CharField(max_length=100)


class People(BaseUserManager["Person"]):
    def get_by_natural_key(self, username: str | None) -> "Person":
        return self.get(email=(username or "").lower())


class Person(AbstractBaseUser):
    email = models.EmailField("mail address", unique=True)
    name = models.CharField(max_length=100)
    is_organiser = models.BooleanField(default=False)
    team = models.ForeignKey(Team, models.PROTECT, null=True, related_name="members")
    team_id: int | None
    # Set while the organiser has a link for a new password to pass on.
    forgot_password = models.DateTimeField(null=True)
    accepted_terms = models.DateTimeField(null=True)

    objects = People()
    USERNAME_FIELD = "email"


class Token(models.Model):
    team = models.ForeignKey(Team, models.PROTECT, related_name="tokens")
    sha256 = models.CharField(max_length=64, unique=True)
    label = models.CharField(max_length=100)
    made_by = models.ForeignKey(Person, models.PROTECT, null=True)
    created = models.DateTimeField(default=timezone.now)


class State(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    ACCEPTED = "accepted"
    INVALID = "invalid"
    FAILED = "failed"
    ERROR = "error"


WAITING = (State.QUEUED, State.RUNNING)
UNSUCCESSFUL = (State.INVALID, State.FAILED, State.ERROR)
# Starts the idempotency key of a submission that `programs_from` made. No team's key may have a tab.
CARRIED_KEY = "programs_from\t"
CANCELLED = "The organiser cancelled it. It does not count against your limits."


class Lane(models.TextChoices):
    """Each has workers of its own, so that a long program does not hold up run files."""

    FILES = "files"
    PROGRAMS = "programs"


class Submission(models.Model):
    """A receipt for one table. The rows that have not ended are the queue, and a team's count is of rows."""

    receipt = models.CharField(max_length=20, unique=True, default=new_code)
    # Shared by the rows of an upload for several datasets. It is the receipt that the team was given.
    joint_receipt = models.CharField(max_length=20, default="", db_index=True)
    # In the first of those rows, a problem for each file that entered no table.
    left_out = models.JSONField(default=list)
    team = models.ForeignKey(Team, models.PROTECT, related_name="submissions")
    team_id: int
    received = models.DateTimeField()
    sha256 = models.CharField(max_length=64)
    files = models.JSONField()
    idempotency_key = models.CharField(max_length=200, null=True)
    is_check = models.BooleanField(default=False)
    phase = models.TextField()
    task = models.TextField()
    dataset = models.TextField()
    variant = models.TextField(null=True)
    run_id = models.TextField()
    description = models.TextField(default="")
    # To the organiser's questions, by their keys.
    answers = models.JSONField(default=dict)

    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    lane = models.CharField(max_length=10, choices=Lane, default=Lane.FILES)
    worker = models.TextField(default="")
    due = models.DateTimeField(null=True)
    interruptions = models.PositiveIntegerField(default=0)
    # Why the supervisor is to stop it.
    stop_reason = models.TextField(default="")

    # In the harness's own words, so the team may always read it.
    message = models.TextField(default="")
    problems = models.JSONField(default=list)
    run = models.TextField(null=True)
    # The name of the folder that this revision of the run has in the store.
    revision = models.TextField(null=True)
    saw_hidden_input = models.BooleanField(default=False)
    output_released = models.BooleanField(default=False)
    # It was not accepted, and counts against the team's limits all the same.
    is_charged = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["team", "is_check", "idempotency_key"], name="one_receipt_a_key")
        ]
        indexes = [models.Index(fields=["state", "lane"], name="queue")]

    @property
    def folder(self) -> Path:
        return Path(settings.SETUP.folder, "uploads", self.receipt)

    @property
    def given_receipt(self) -> str:
        return self.joint_receipt or self.receipt

    @property
    def files_folder(self) -> Path:
        return self.folder.with_name(self.given_receipt) / "files"

    @property
    def paths(self) -> list[Path]:
        return [self.files_folder / file["name"] for file in self.files]

    @property
    def has_files(self) -> bool:
        """As they were sent. They go once the store has them, or the organiser clears them."""
        return self.files_folder.is_dir()

    @classmethod
    def with_receipt(cls, receipt: str) -> "models.QuerySet[Submission]":
        """Its one row, or those of a joint receipt."""
        wanted = models.Q(receipt=receipt) | models.Q(joint_receipt=receipt)
        return cls.objects.filter(wanted).order_by("id")

    @property
    def waiting(self) -> bool:
        return self.state in WAITING

    @property
    def is_carried_over(self) -> bool:
        return (self.idempotency_key or "").startswith(CARRIED_KEY)

    def was_sent_again(self) -> bool:
        """Whether a later submission of this id has taken its place, or is about to."""
        return Submission.objects.filter(
            team=self.team_id,
            id__gt=self.pk,
            state__in=(*WAITING, State.ACCEPTED),
            is_check=False,
            phase=self.phase,
            task=self.task,
            dataset=self.dataset,
            variant=self.variant,
            run_id__iexact=self.run_id,
        ).exists()


class AnnealingJob(models.Model):
    """A request to the annealer. What it was charged, and the id that it was given, are in the store."""

    receipt = models.CharField(max_length=20, unique=True, default=new_code)
    team = models.ForeignKey(Team, models.PROTECT, related_name="annealing_jobs")
    team_id: int
    received = models.DateTimeField(default=timezone.now)
    idempotency_key = models.CharField(max_length=200, null=True)
    task = models.TextField()
    type = models.CharField(max_length=1)
    ask = models.CharField(max_length=10)

    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    message = models.TextField(default="")
    problem_id = models.TextField(null=True)
    label = models.TextField(default="")
    variables = models.PositiveIntegerField(null=True)
    time_us = models.FloatField(null=True)
    charged_us = models.FloatField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "idempotency_key"], name="one_problem_a_key")]
        indexes = [
            models.Index(fields=["state", "team"], name="annealing_queue"),
            models.Index(fields=["team", "received"], name="annealing_rate"),
        ]

    @property
    def problem_path(self) -> Path:
        return Path(settings.SETUP.folder, "problems", f"{self.receipt}.json")

    @property
    def result_path(self) -> Path:
        return self.problem_path.with_suffix(".result.json")


class OwnWithdrawal(models.Model):
    """A run that its own team withdrew. Only such a one may the team bring back."""

    table = models.TextField()
    run = models.TextField()


class Grant(models.Model):
    """More time or more attempts for one team in one phase."""

    team = models.ForeignKey(Team, models.PROTECT, related_name="grants")
    phase = models.TextField()
    closes = models.DateTimeField(null=True)
    attempts = models.PositiveIntegerField(default=0)
    # Its form's, so that sending that twice grants once.
    key = models.CharField(max_length=32, default="")
    created = models.DateTimeField(default=timezone.now)


class Release(models.Model):
    """The organiser's request to release a phase. It is released once the store has its freeze."""

    phase = models.TextField(unique=True)
    by_unit = models.BooleanField(default=False)
    set_aside = models.JSONField(default=list)
    done = models.BooleanField(default=False)
    failure = models.TextField(default="")


class Correction(models.Model):
    """The organiser's request for a correction of a released phase. It goes once the store has its freeze."""

    phase = models.TextField(unique=True)
    reason = models.TextField()
    set_aside = models.JSONField(default=list)
    failure = models.TextField(default="")


class Remedy(models.TextChoices):
    ACCEPT = "accept"
    SCORE = "score"
    CORRECT = "correct"


class Trouble(models.Model):
    """What a worker has found wrong with a table. It goes when the cause does."""

    table = models.TextField()
    text = models.TextField()
    remedy = models.CharField(max_length=10, choices=Remedy, default="")
    # The organiser has asked for the remedy.
    mending = models.BooleanField(default=False)


class InputRequest(models.Model):
    """A team wants a table's public input, which a worker has yet to pack."""

    table = models.TextField(unique=True)
    failure = models.TextField(default="")
    asked = models.DateTimeField(default=timezone.now)


class Notice(models.Model):
    text = models.TextField()
    posted = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-posted"]


class Mail(models.Model):
    """One that is yet to be delivered."""

    address = models.TextField()
    subject = models.TextField()
    text = models.TextField()
    due = models.DateTimeField(default=timezone.now)
    tries = models.PositiveIntegerField(default=0)
    failure = models.TextField(default="")


class Told(models.Model):
    """Something that needs the organisers, and of which they have had a mail."""

    item = models.CharField(max_length=64, unique=True)


class Act(models.Model):
    """One line of the organiser's log."""

    who = models.TextField()
    when = models.DateTimeField(default=timezone.now)
    what = models.TextField()

    class Meta:
        ordering = ["-id"]
