"""Each dependency at work once, in the environments that `make smoke` builds. It is not part of `make test`."""

import io
import re
from pathlib import Path

import openpyxl
import pytest
import requests

from tests.harness.service import Service

ENVIRONMENTS = Path(__file__).parents[1] / ".venv"
PROGRAM = """
import sqlite3, warnings
warnings.filterwarnings("error", message=".*fork.*")
import pandas as pd
from graphframes import GraphFrame
from pyspark.ml.classification import LogisticRegression
from pyspark.ml.feature import HashingTF, Tokenizer
from pyspark.sql import SparkSession, functions as F

spark = SparkSession.builder.config("spark.sql.session.timeZone", "Asia/Tokyo").getOrCreate()
assert spark.sparkContext.range(100, numSlices=3).keyBy(lambda n: n % 2).reduceByKey(max).values().sum() == 197

numbers = spark.range(1000, numPartitions=3).selectExpr("id % 3 AS k", "id", "timestamp_seconds(id) AS at")
numbers.write.partitionBy("k").parquet("numbers")
spark.read.parquet("numbers").createTempView("numbers")
sums = spark.sql("SELECT k, sum(id) AS total, max(hour(at)) AS hour FROM numbers GROUP BY k ORDER BY k").toPandas()
assert list(sums.total) == [166833, 166167, 166500] and set(sums.hour) == {9}
assert numbers.select(F.sum(F.pandas_udf(lambda ids: ids * 2, "long")("id"))).first()[0] == 999000
numbers.select("id").write.jdbc("jdbc:sqlite:numbers.db", "numbers")
assert spark.read.jdbc("jdbc:sqlite:numbers.db", "numbers").count() == 1000

texts = spark.createDataFrame(pd.DataFrame({"text": ["warm fire", "cold ash"] * 5, "label": [1.0, 0.0] * 5}))
counts = HashingTF(inputCol="words", outputCol="features", numFeatures=64)
rows = counts.transform(Tokenizer(inputCol="text", outputCol="words").transform(texts))
assert LogisticRegression(regParam=0.1).fit(rows).transform(rows).where("prediction = label").count() == 10

ring = GraphFrame(spark.range(3), spark.range(3).selectExpr("id AS src", "(id + 1) % 3 AS dst"))
assert [row["count"] for row in ring.triangleCount().collect()] == [1, 1, 1]
print("done")
"""


def workbook(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


@pytest.mark.parametrize("environment", ["lowest", "newest"])
def test_the_service_runs_everything_once(tmp_path, environment):
    kindling = [str(ENVIRONMENTS / environment / "bin/python"), "-P", "-m", "sparkui"]
    with Service(tmp_path / "home", kindling=kindling) as service:
        client = service.client("someone", "--code")
        table = client.upload("table.txt", "1 0\n2 1\n3 0\n4 1\n")
        for app in ("pagerank", "kmeans", "logistic_regression"):
            assert client.result(client.submit(app=app, dataset=table))["converged"]
        client.upload("flocks.xlsx", workbook([["farm", "sheep"], ["Moor", 412], ["Dale", 655]]))
        query = client.submit(app="sql", params={"query": "SELECT sum(sheep) FROM flocks"})
        assert client.result(query)["rows"] == [[1067]]
        script = client.wait(client.submit(code=PROGRAM))
        assert (script["error"], client.log(script["id"])) == (None, "done\n")
        assert client.request("GET", f"submissions/{script['id']}/files").json()["count"] > 3

        with requests.Session() as browser:
            browser.get(re.search(r"http://\S+/sign-in/\S+", service.output)[0])
            pages = ["/", "/run/script", "/run/kmeans", f"/submissions/{query}", "/executors", "/api/v1/openapi.json"]
            for path in [*pages, "/api/v1/docs", "/static/plotly/plotly.min.js"]:
                assert browser.get(service.address + path, allow_redirects=False).status_code == 200, path
        assert "Warning" not in service.output and "Traceback" not in service.output, service.output
