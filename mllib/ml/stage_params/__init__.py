"""The parameters of Kindling's own stages, by family.

An estimator and its model inherit one class from here, so that their own files hold only the learning. Such a class
declares each parameter, with its default and its constraint, and then has a constructor, `setParams`, and a getter
and a setter for each. These are written out so that editors and `help()` can see them, and a test keeps them in step.
"""
