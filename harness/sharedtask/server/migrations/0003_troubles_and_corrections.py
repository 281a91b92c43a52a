from typing import Any

from django.conf import settings
from django.db import migrations, models

from sharedtask.phases.recorded import update_record


def keep_suspensions(apps: Any, editor: Any) -> None:
    """A suspended team used to be one that was no longer approved."""
    teams, acts = (apps.get_model("server", name).objects for name in ("Team", "Act"))
    for team in teams.filter(approved=False):
        if acts.filter(what=f"Suspended the team {team.name}.").exists():
            update_record(settings.SETUP.campaign, suspended=(team.name, True))
            teams.filter(pk=team.pk).update(approved=True)


class Migration(migrations.Migration):
    dependencies = [
        ("server", "0002_annealing_jobs"),
    ]

    operations = [
        migrations.CreateModel(
            name="Correction",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("phase", models.TextField(unique=True)),
                ("reason", models.TextField()),
                ("set_aside", models.JSONField(default=list)),
                ("failure", models.TextField(default="")),
            ],
        ),
        migrations.CreateModel(
            name="Trouble",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("table", models.TextField()),
                ("text", models.TextField()),
                (
                    "remedy",
                    models.CharField(
                        choices=[("accept", "Accept"), ("score", "Score"), ("correct", "Correct")],
                        default="",
                        max_length=10,
                    ),
                ),
                ("mending", models.BooleanField(default=False)),
            ],
        ),
        migrations.AddField(
            model_name="release",
            name="set_aside",
            field=models.JSONField(default=list),
        ),
        migrations.RunPython(keep_suspensions, migrations.RunPython.noop),
    ]
