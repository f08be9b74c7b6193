"""What Kindling's processes say to each other. Each message is a NamedTuple, and travels as JSON (envelope.py).

    supervisor.py   a driver's calls to its supervisor, and the answers
    children.py     what a supervisor tells a process that it has just started
    tasks.py        the exchange between a slot and a runner
    inbox.py        what reaches a driver through Redis

A message from a driver or a runner may have been made by users' code. Its annotations then say only what is expected,
and whoever receives it checks each value before using it.
"""
