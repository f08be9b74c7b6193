"""The errors of each service in a log, with a DataFrame and then in SQL: kindling submit log_report.py server.log"""

import sys

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

spark = SparkSession.builder.appName("log report").getOrCreate()
fields = F.split("value", r"\s+")
events = spark.read.text(sys.argv[1]).select(F.get(fields, 2).alias("level"), F.get(fields, 3).alias("service"))

events.where(F.col("level") == "ERROR").groupBy("service").count().orderBy(F.desc("count"), "service").show()

events.createOrReplaceTempView("events")
spark.sql("""
    SELECT service, round(100 * count_if(level = 'ERROR') / count(*)) AS percent
    FROM events GROUP BY service ORDER BY percent DESC, service LIMIT 1
""").show()
