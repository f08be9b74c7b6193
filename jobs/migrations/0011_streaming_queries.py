from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0010_data_samples"),
    ]

    operations = [
        migrations.AddField(
            model_name="batch",
            name="late_rows",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="batch",
            name="query",
            field=models.TextField(default=""),
        ),
        migrations.AddField(
            model_name="batch",
            name="query_batch",
            field=models.IntegerField(null=True),
        ),
        migrations.AddField(
            model_name="batch",
            name="state_rows",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="batch",
            name="state_size",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="batch",
            name="watermark",
            field=models.FloatField(null=True),
        ),
    ]
