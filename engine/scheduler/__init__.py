"""Two schedulers: the driver's cuts a job into stages (dag.py), and the cluster's hands out slots (board.py)."""
