"""`pyspark.streaming.kafka`, as Kindling provides it."""

from engine.streaming.kafka import KafkaUtils, OffsetRange, TopicAndPartition, utf8_decoder

__all__ = ["KafkaUtils", "OffsetRange", "TopicAndPartition", "utf8_decoder"]
