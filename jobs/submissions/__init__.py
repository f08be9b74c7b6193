"""A submission's life: `submitting` checks and queues it, and `lifecycle` takes it to its end."""
