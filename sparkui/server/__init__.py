"""Between the network and Django.

An event loop does all the waiting for clients, and a thread runs a view only once its request has arrived whole. So a
client that sends or reads slowly holds a socket and a file, but no thread and no connection to the database.
"""
