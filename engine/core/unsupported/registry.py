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
    "The pandas API on Spark": Feature(
        "Use toPandas(), mapInPandas() or applyInPandas().", ["pyspark.sql.DataFrame.pandas_api"]
    ),
    "The second version of the writer": Feature(
        "Use df.write.", ["pyspark.sql.DataFrame.writeTo", "pyspark.sql.DataFrame.mergeInto"]
    ),
    "This method of DeltaTable": Feature(
        "Use CREATE TABLE … USING delta, or write a DataFrame with mergeSchema.",
        [
            "delta.tables.DeltaTable.create",
            "delta.tables.DeltaTable.createIfNotExists",
            "delta.tables.DeltaTable.createOrReplace",
            "delta.tables.DeltaTable.convertToDelta",
            "delta.tables.DeltaOptimizeBuilder.executeZOrderBy",
            "delta.tables.DeltaOptimizeBuilder.where",
            "delta.tables.DeltaMergeBuilder.withSchemaEvolution",
        ],
    ),
    "Spark Connect": Feature("", ["pyspark.sql.SparkSession.Builder.remote"]),
    "A Java function": Feature(
        "There is no JVM.",
        ["pyspark.sql.UDFRegistration.registerJavaFunction", "pyspark.sql.UDFRegistration.registerJavaUDAF"],
    ),
    "Reading Kafka through ZooKeeper": Feature(
        "Use createDirectStream.", ["pyspark.streaming.kafka.KafkaUtils.createStream"]
    ),
    "A streaming listener": Feature(
        "The application's Streaming page has each batch's figures.",
        ["pyspark.streaming.StreamingContext.addStreamingListener"],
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

# What a supported function refuses when it meets it in an argument, a query or the data. Each has its advice, if any.
CASES = {
    # Queries
    "A recursive query or a Python function of rows within a correlated subquery": "",
    "Other SQL, such as GRANT, variables and scripts": "",
    "A function that is a Java class": "There is no JVM. Write it in SQL, or register a Python function.",
    "An exact percentile or mode as an observed metric": "Use percentile_approx.",
    "A UDF over both sides in the condition of a join that is not inner": "",
    "The barrier or profile argument of mapInPandas and mapInArrow": "",
    "Changing a fixed setting": "",
    "Comparing a pandas DataFrame": "Use pandas.testing.assert_frame_equal.",
    # Types
    "The types time, variant, geometry and geography": "",
    "A column of a type that Kindling cannot store": "",
    "An Arrow type that matches no SQL type": "",
    "A collation": "Compare lower() of both sides instead.",
    # Files and databases
    "Another file format, such as Iceberg": "Use csv, json, parquet, orc, avro, xml, text, binaryFile, delta or jdbc.",
    "An Avro union of several types, or a record within itself": "",
    "A Delta table with column mapping or deletion vectors": "",
    "Writing a Delta table that has constraints, generated columns or a change feed": "",
    "Writing a format that can only be read": "",
    "Writing XML in another encoding than UTF-8": "",
    "Changing a fixed option": "",
    "A limit on a stream, other than in complete mode": "Use foreachBatch.",
    "An exact percentile of a stream": "Use percentile_approx.",
    "A continuous or real-time trigger": "With no trigger, each micro-batch starts as soon as there are rows.",
    "Another database": "Use postgresql, mysql or sqlite.",
    "An unknown parameter of a database connection": "docs/sql.md lists those that are.",
    "An sslfactory of your own": "Use sslmode and sslrootcert.",
    "A column of whole numbers with fractions in it": "Give its type in the option customSchema.",
    "Writing a column of a type that the database lacks": "",
    # Hadoop's files
    "Another Hadoop format": "There is no JVM to run it.",
    "Another compression codec": "",
    "A Hadoop setting that Kindling does not read": "",
    "A key or value converter": "Converters are Java classes. Use map() instead.",
    # Machine learning and graphs
    "Saving a model in another format, such as PMML": "",
    "A standard error of a linear model from another solver": "It takes the normal solver, and no L1 penalty.",
    "Hashing terms that are not text or plain numbers": "",
    "Default stop words of a language other than English": "Give your own as stopWords.",
    "Lower-casing stop words in Azerbaijani, Lithuanian or Turkish": "",
    "A graph algorithm on ids that are not text or whole numbers": "Cast them to text or whole numbers.",
    # Setting up
    "Anything in the JVM but log4j's loggers": "There is no JVM. For files, use pathlib or fsspec.",
    "Having findspark edit your shell's or IPython's start-up files": "Run `kindling activate` once instead.",
}

# Spark's settings that could change a result, each with the one value that it may have.
FIXED_SETTINGS = {
    "spark.sql.ansi.doubleQuotedIdentifiers": "false",
    "spark.sql.caseSensitive": "false",
    "spark.sql.decimalOperations.allowPrecisionLoss": "true",
    "spark.sql.parser.escapedStringLiterals": "false",
    "spark.sql.pyspark.inferNestedDictAsStruct.enabled": "false",
    "spark.sql.retainGroupColumns": "true",
    "spark.sql.timestampType": "timestamp_ltz",
}

# The same for the options of readers and writers. None means that no value is allowed.
FIXED_OPTIONS = {
    "allowBackslashEscapingAnyCharacter": "false",
    "allowNonNumericNumbers": "true",
    "allowNumericLeadingZeros": "false",
    "allowSingleQuotes": "true",
    "allowUnquotedControlChars": "false",
    "charToEscapeQuoteEscaping": None,
    "createTableColumnTypes": None,
    "createTableOptions": None,
    "enforceSchema": "true",
    "escapeQuotes": "true",
    "ignoreCorruptFiles": "false",
    "ignoreMissingFiles": "false",
    "inferTimestamp": "false",
    "locale": "en-us",
    "modifiedAfter": None,
    "modifiedBefore": None,
    "positionalFieldMatching": "false",
    "prefersDecimal": "false",
    "pretty": "false",
    "readChangeFeed": "false",
    "rowValidationXSDPath": None,
    "sessionInitStatement": None,
    "singleVariantColumn": None,
    "timestampNTZFormat": None,
    "unescapedQuoteHandling": "stop_at_delimiter",
    "validateName": "true",
    "wildcardColName": None,
}

# Importing one of these, or anything below it, is an error.
MODULES = {
    "pyspark.logger": "Use Python's logging.",
    "pyspark.ml.deepspeed": "",
    "pyspark.ml.image": "",
    "pyspark.ml.torch": "",
    "pyspark.pipelines": "",
    "pyspark.profiler": "",
    "pyspark.resource": "Every task has one slot.",
    "pyspark.sql.avro": 'Files can be read and written with format("avro").',
    "pyspark.sql.connect": "",
    "pyspark.sql.datasource": "",
    "pyspark.sql.plot": "Plot the result of toPandas().",
    "pyspark.sql.protobuf": "",
    "pyspark.streaming.kinesis": "",
    "pyspark.streaming.listener": "The application's Streaming page has each batch's figures.",
}

# The classes and functions of each module. They can be imported, and raise an error when they are used.
NAMES = {
    "pyspark": """
        BarrierTaskContext BarrierTaskInfo BasicProfiler Profiler RDDBarrier
    """,
    "pyspark.errors": """
        PickleException PySparkImportError PySparkNotImplementedError PySparkPicklingError QueryContext
        QueryContextType QueryExecutionException SessionNotSameException SparkUpgradeException
        StreamingPythonRunnerInitializationException UnknownException
    """,
    "pyspark.ml": """
        PredictionModel Predictor TorchDistributor
    """,
    "pyspark.ml.base": """
        PredictionModel Predictor
    """,
    "pyspark.ml.classification": """
        BinaryRandomForestClassificationSummary BinaryRandomForestClassificationTrainingSummary LinearSVCSummary
        LinearSVCTrainingSummary RandomForestClassificationSummary RandomForestClassificationTrainingSummary
    """,
    "pyspark.ml.param.shared": """
        HasBatchSize HasDistanceMeasure HasFeatureSizes HasIntermediateStorageLevel HasLearningRate HasLoss
        HasMomentum HasNumTrainWorkers HasSolver HasValidationIndicatorCol HasVarianceCol
    """,
    "pyspark.ml.regression": """
        LinearRegressionTrainingSummary
    """,
    "pyspark.mllib.linalg.distributed": """
        DistributedMatrix
    """,
    "pyspark.mllib.util": """
        LinearDataGenerator
    """,
    "pyspark.pandas": """
        CategoricalIndex DataFrame DatetimeIndex Index MultiIndex Series concat from_pandas range read_csv read_delta
        read_json read_parquet read_table set_option sql to_datetime
    """,
    "pyspark.serializers": """
        UTF8Deserializer
    """,
    "pyspark.sql": """
        DataFrameWriterV2 Geography Geometry MergeIntoWriter VariantVal is_remote
    """,
    "pyspark.sql.functions": """
        bitmap_and_agg bitmap_bit_position bitmap_bucket_number bitmap_construct_agg bitmap_count bitmap_or_agg bucket
        collate collation count_min_sketch current_path current_time days histogram_numeric hours is_valid_variant
        is_variant_null java_method kll_merge_agg_bigint kll_merge_agg_double kll_merge_agg_float
        kll_sketch_agg_bigint kll_sketch_agg_double kll_sketch_agg_float kll_sketch_get_n_bigint
        kll_sketch_get_n_double kll_sketch_get_n_float kll_sketch_get_quantile_bigint kll_sketch_get_quantile_double
        kll_sketch_get_quantile_float kll_sketch_get_rank_bigint kll_sketch_get_rank_double kll_sketch_get_rank_float
        kll_sketch_merge_bigint kll_sketch_merge_double kll_sketch_merge_float kll_sketch_to_string_bigint
        kll_sketch_to_string_double kll_sketch_to_string_float make_time months parse_json reflect schema_of_variant
        schema_of_variant_agg st_asbinary st_geogfromwkb st_geomfromwkb st_setsrid st_srid theta_difference
        theta_intersection theta_intersection_agg theta_sketch_agg theta_sketch_estimate theta_union theta_union_agg
        time_diff time_from_micros time_from_millis time_from_seconds time_to_micros time_to_millis time_to_seconds
        time_trunc timestamp_nanos to_time to_variant_object try_parse_json try_reflect try_to_time
        try_variant_array_append try_variant_get try_variant_insert try_variant_set tuple_difference_double
        tuple_difference_integer tuple_difference_theta_double tuple_difference_theta_integer
        tuple_intersection_agg_double tuple_intersection_agg_integer tuple_intersection_double
        tuple_intersection_integer tuple_intersection_theta_double tuple_intersection_theta_integer
        tuple_sketch_agg_double tuple_sketch_agg_integer tuple_sketch_estimate_double tuple_sketch_estimate_integer
        tuple_sketch_summary_double tuple_sketch_summary_integer tuple_sketch_theta_double tuple_sketch_theta_integer
        tuple_union_agg_double tuple_union_agg_integer tuple_union_double tuple_union_integer tuple_union_theta_double
        tuple_union_theta_integer unix_nanos variant_array_append variant_delete variant_get variant_insert
        variant_set variant_strip_nulls version years
    """,
    "pyspark.sql.readwriter": """
        DataFrameWriterV2
    """,
    "pyspark.sql.types": """
        Geography GeographyType Geometry GeometryType TimeType VariantType VariantVal
    """,
    "pyspark.streaming": """
        StreamingListener
    """,
    "pyspark.taskcontext": """
        BarrierTaskContext BarrierTaskInfo
    """,
}

# The methods and properties that the main classes lack. Asking for one is an error, so `hasattr` is false.
ABSENT_MEMBERS = {
    "pyspark.Broadcast": """
        dump load load_from_path
    """,
    "pyspark.errors.AnalysisException": """
        getBreakingChangeInfo
    """,
    "pyspark.ml.util.MLWriter": """
        option
    """,
    "pyspark.sql.DataFrame": """
        executionInfo plot
    """,
    "pyspark.sql.DataFrameReader": """
        changes
    """,
    "pyspark.sql.GroupedData": """
        transformWithState transformWithStateInPandas
    """,
    "pyspark.sql.SparkSession": """
        addArtifact addArtifacts addTag clearProgressHandlers clearTags client copyFromLocalToFs dataSource getTags
        interruptAll interruptOperation interruptTag profile registerProgressHandler removeProgressHandler removeTag
    """,
    "pyspark.sql.types.DataType": """
        fromInternal needConversion toInternal
    """,
}
