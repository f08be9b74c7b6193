import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0002_queries"),
    ]

    operations = [
        migrations.CreateModel(
            name="Batch",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "application_id", "number", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("number", models.IntegerField()),
                ("due", models.FloatField()),
                ("interval", models.FloatField()),
                ("records", models.BigIntegerField()),
                ("delay", models.FloatField()),
                ("seconds", models.FloatField()),
                ("held_back", models.BooleanField()),
                ("first_job", models.IntegerField()),
                ("jobs", models.IntegerField()),
                (
                    "application",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, to="jobs.application"
                    ),
                ),
            ],
        ),
    ]
