"""Graph algorithms on array blocks.

The edges stay on the executors, and the driver holds an array with a value for each vertex. In each step the driver
broadcasts that array, every block of edges computes its part, and the driver puts the parts together.

Vertices are known by their numbers (see graphx.arrays). An algorithm that compares ids compares `Adjacency.places`.
"""
