from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("server", "0005_teams_mail_and_answers")]

    operations = [
        migrations.AddField(
            model_name="submission", name="is_charged", field=models.BooleanField(default=False)
        ),
    ]
