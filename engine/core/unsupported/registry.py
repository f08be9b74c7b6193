"""All that Spark has and Kindling has not. The errors, and docs/unsupported.md, are made from these tables."""

from typing import NamedTuple


class Feature(NamedTuple):
    advice: str
    methods: list[str]  # which are there, and raise an error when they are used


FEATURES = {
    "Barrier execution": Feature(
        "Slots are shared, so a stage's tasks may not all run at once.", ["pyspark.RDD.barrier"]
    ),
    "Choosing resources for a stage": Feature("Every task has one slot.", ["pyspark.RDD.withResources"]),
    "Profiling tasks": Feature("", ["pyspark.SparkContext.dump_profiles", "pyspark.SparkContext.show_profiles"]),
    "Structured Streaming": Feature(
        "Use DStreams, from pyspark.streaming.StreamingContext. docs/streaming.md shows how.",
        [
            "pyspark.sql.DataFrame.writeStream",
            "pyspark.sql.DataFrame.withWatermark",
            "pyspark.sql.DataFrame.dropDuplicatesWithinWatermark",
            "pyspark.sql.SparkSession.readStream",
            "pyspark.sql.SparkSession.streams",
        ],
    ),
    "XML": Feature("", ["pyspark.sql.DataFrameReader.xml", "pyspark.sql.DataFrameWriter.xml"]),
    "Bucketing": Feature(
        "Use partitionBy.",
        [
            "pyspark.sql.DataFrameWriter.bucketBy",
            "pyspark.sql.DataFrameWriter.sortBy",
            "pyspark.sql.DataFrameWriter.clusterBy",
        ],
    ),
    "The pandas API on Spark": Feature(
        "Use toPandas(), mapInPandas() or applyInPandas().", ["pyspark.sql.DataFrame.pandas_api"]
    ),
    "The second version of the writer": Feature(
        "Use df.write.", ["pyspark.sql.DataFrame.writeTo", "pyspark.sql.DataFrame.mergeInto"]
    ),
    "A DataFrame as a subquery": Feature(
        "Write it in SQL.",
        [
            "pyspark.sql.DataFrame.lateralJoin",
            "pyspark.sql.DataFrame.scalar",
            "pyspark.sql.DataFrame.exists",
            "pyspark.sql.DataFrame.asTable",
        ],
    ),
    "This method of DataFrame": Feature(
        "",
        [
            "pyspark.sql.DataFrame.observe",
            "pyspark.sql.DataFrame.transpose",
            "pyspark.sql.DataFrame.sameSemantics",
            "pyspark.sql.DataFrame.semanticHash",
        ],
    ),
    "Spark Connect": Feature("", ["pyspark.sql.SparkSession.Builder.remote"]),
    "A user-defined table function": Feature(
        "Use explode() on a UDF that returns an array.", ["pyspark.sql.SparkSession.udtf"]
    ),
    "A Java function": Feature(
        "There is no JVM.",
        ["pyspark.sql.UDFRegistration.registerJavaFunction", "pyspark.sql.UDFRegistration.registerJavaUDAF"],
    ),
    "This method of GroupedData": Feature(
        "Use applyInPandas.",
        [
            "pyspark.sql.GroupedData.apply",
            "pyspark.sql.GroupedData.applyInArrow",
            "pyspark.sql.GroupedData.cogroup",
            "pyspark.sql.GroupedData.applyInPandasWithState",
        ],
    ),
    "Reading Kafka through ZooKeeper": Feature(
        "Use createDirectStream.", ["pyspark.streaming.kafka.KafkaUtils.createStream"]
    ),
    "A streaming listener": Feature(
        "The application's Streaming page has each batch's figures.",
        ["pyspark.streaming.StreamingContext.addStreamingListener"],
    ),
    "BlockMatrix": Feature(
        "",
        [
            "pyspark.mllib.linalg.distributed.IndexedRowMatrix.toBlockMatrix",
            "pyspark.mllib.linalg.distributed.CoordinateMatrix.toBlockMatrix",
        ],
    ),
    "Pregel on a GraphFrame": Feature(
        "Use graphx.Graph.pregel, or aggregateMessages in a loop.", ["graphframes.GraphFrame.pregel"]
    ),
    "This method of GraphFrame": Feature(
        "",
        [
            "graphframes.GraphFrame.all_paths",
            "graphframes.GraphFrame.detectingCycles",
            "graphframes.GraphFrame.k_core",
            "graphframes.GraphFrame.powerIterationClustering",
        ],
    ),
}

# The classes and functions of each module. They can be imported, and raise an error when they are used.
NAMES = {
    "pyspark.ml.classification": """
        FMClassifier MultilayerPerceptronClassifier
    """,
    "pyspark.ml.clustering": """
        BisectingKMeans GaussianMixture GaussianMixtureModel LDA LDAModel PowerIterationClustering
    """,
    "pyspark.ml.feature": """
        BucketedRandomProjectionLSH DCT FeatureHasher Interaction MinHashLSH RFormula TargetEncoder
        UnivariateFeatureSelector VectorSizeHint Word2Vec Word2VecModel
    """,
    "pyspark.ml.fpm": """
        PrefixSpan
    """,
    "pyspark.ml.regression": """
        AFTSurvivalRegression FMRegressor GeneralizedLinearRegression IsotonicRegression
    """,
    "pyspark.ml.stat": """
        KolmogorovSmirnovTest
    """,
    "pyspark.mllib.classification": """
        StreamingLogisticRegressionWithSGD
    """,
    "pyspark.mllib.clustering": """
        BisectingKMeans GaussianMixture GaussianMixtureModel LDA LDAModel PowerIterationClustering StreamingKMeans
    """,
    "pyspark.mllib.feature": """
        Word2Vec Word2VecModel
    """,
    "pyspark.mllib.fpm": """
        PrefixSpan
    """,
    "pyspark.mllib.linalg.distributed": """
        BlockMatrix
    """,
    "pyspark.mllib.regression": """
        IsotonicRegression IsotonicRegressionModel StreamingLinearRegressionWithSGD
    """,
    "pyspark.mllib.util": """
        LinearDataGenerator
    """,
    "pyspark.sql.functions": """
        aes_decrypt aes_encrypt array_insert collate convert_timezone current_database current_user from_csv
        from_xml hash histogram_numeric input_file_name make_interval mask parse_json parse_url regexp_instr
        schema_of_csv sentences session_window shuffle to_char to_csv to_number to_xml try_avg try_sum udtf
        window_time xpath xxhash64
    """,
}
