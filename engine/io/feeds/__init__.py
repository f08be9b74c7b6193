"""Sockets, Kafka and Redis Streams, as both DStreams and Structured Streaming read them."""
