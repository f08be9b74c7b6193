"""`pyspark.ml`: the algorithms of mllib/algorithms, as stages of a pipeline over DataFrames."""
