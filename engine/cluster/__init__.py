"""How a driver joins a cluster: its link to a supervisor, and what the supervisor does in its name."""
