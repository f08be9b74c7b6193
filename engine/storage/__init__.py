"""Where data waits between tasks: blocks and shuffles in Redis, and what spills to disk."""
