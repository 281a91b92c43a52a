from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("server", "0003_troubles_and_corrections"),
    ]

    operations = [
        migrations.AddField(
            model_name="submission",
            name="joint_receipt",
            field=models.CharField(db_index=True, default="", max_length=20),
        ),
        migrations.AddField(
            model_name="submission",
            name="left_out",
            field=models.JSONField(default=list),
        ),
    ]
